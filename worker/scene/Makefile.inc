libbaker_a_SOURCES += \
	worker/scene/scene.c worker/scene/scene.h
