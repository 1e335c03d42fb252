AM_CPPFLAGS += $(SECCOMP_CFLAGS)
BAKER_LIBS += $(SECCOMP_LIBS)
libbaker_a_SOURCES += \
	worker/task/confine.c worker/task/confine.h \
	worker/task/plan.c worker/task/plan.h \
	worker/task/system_calls.c worker/task/system_calls.h \
	worker/task/task.c worker/task/task.h

bin_PROGRAMS += bakefarm-baker
bakefarm_baker_SOURCES = \
	worker/task/blob_files.c worker/task/blob_files.h \
	worker/task/decode.c worker/task/decode.h \
	worker/task/main.c
bakefarm_baker_LDADD = libfarm.a $(BAKER_LIBS)
