check_PROGRAMS += tests/common/test_settings tests/common/test_pool
TESTS += tests/common/test_settings tests/common/test_pool
tests_common_test_settings_LDADD = $(TEST_LIBS) $(COMMON_LIBS)
tests_common_test_pool_LDADD = $(TEST_LIBS) $(BAKER_LIBS)

check_PROGRAMS += tests/common/test_confine tests/common/test_machine
TESTS += tests/common/test_confine tests/common/test_machine
tests_common_test_confine_LDADD = $(TEST_LIBS) libfarm.a $(BAKER_LIBS)
tests_common_test_machine_LDADD = $(TEST_LIBS) $(FARM_LIBS)

# Rewrites the table in docs/settings.md.
.PHONY: settings-doc
settings-doc: tests/common/test_settings
	BAKEFARM_SOURCE=$(abs_top_srcdir) BAKEFARM_REWRITE=1 tests/common/test_settings
