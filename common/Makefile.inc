noinst_LIBRARIES += libcommon.a
libcommon_a_SOURCES = \
	common/error.c common/error.h \
	common/memory.c common/memory.h \
	common/setting_value.c common/setting_value.h \
	common/settings.c common/settings.h \
	common/settings_table.c common/settings_table.h \
	common/text.c common/text.h
COMMON_LIBS = libcommon.a $(JANSSON_LIBS) $(UNISTRING_LIBS) -lm
