ATLAS_TESTS = \
	tests/atlas/test_kept \
	tests/atlas/test_layout \
	tests/atlas/test_levels \
	tests/atlas/test_properties \
	tests/atlas/test_unwrap
check_PROGRAMS += $(ATLAS_TESTS)
TESTS += $(ATLAS_TESTS)

check_LIBRARIES += libtests_atlas.a
libtests_atlas_a_SOURCES = \
	tests/atlas/audit.c tests/atlas/audit.h \
	tests/atlas/fixture.h \
	tests/atlas/maker.c tests/atlas/maker.h
ATLAS_TEST_LIBS = libtests_atlas.a $(INPUT_TEST_LIBS)
tests_atlas_test_kept_LDADD = $(ATLAS_TEST_LIBS)
tests_atlas_test_layout_LDADD = $(ATLAS_TEST_LIBS)
tests_atlas_test_levels_LDADD = $(ATLAS_TEST_LIBS)
tests_atlas_test_properties_LDADD = $(ATLAS_TEST_LIBS)
tests_atlas_test_unwrap_LDADD = $(ATLAS_TEST_LIBS)
