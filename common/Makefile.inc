noinst_LIBRARIES += libcommon.a
libcommon_a_SOURCES = \
	common/error.c common/error.h \
	common/memory.c common/memory.h \
	common/setting_value.c common/setting_value.h \
	common/settings.c common/settings.h \
	common/settings_table.c common/settings_table.h \
	common/text.c common/text.h
COMMON_LIBS = libcommon.a $(JANSSON_LIBS) $(UNISTRING_LIBS) -lm

# What the server, the agent and the client share, and the baker does not need.
noinst_LIBRARIES += libfarm.a
AM_CPPFLAGS += $(CURL_CFLAGS) $(NETTLE_CFLAGS)
libfarm_a_SOURCES = \
	common/buffer.c common/buffer.h \
	common/call.c common/call.h \
	common/clock.h \
	common/digest.c common/digest.h \
	common/field.h \
	common/folder.c common/folder.h \
	common/options.c common/options.h \
	common/process.c common/process.h \
	common/protocol.h \
	common/spool.c common/spool.h
FARM_LIBS = libfarm.a $(COMMON_LIBS) $(NETTLE_LIBS)
