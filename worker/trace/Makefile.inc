libbaker_a_SOURCES += \
	worker/trace/trace.c worker/trace/trace.h
BAKER_LIBS += $(EMBREE_LIBS)
