BAKE_TESTS = \
	tests/bake/test_air \
	tests/bake/test_checks \
	tests/bake/test_energy \
	tests/bake/test_oidn \
	tests/bake/test_placement \
	tests/bake/test_repeats \
	tests/bake/test_shadows \
	tests/bake/test_shortcuts \
	tests/bake/test_targets \
	tests/bake/test_upload
check_PROGRAMS += $(BAKE_TESTS)
TESTS += $(BAKE_TESTS)

check_LIBRARIES += libtests_bake.a
libtests_bake_a_SOURCES = \
	tests/bake/baked.c tests/bake/baked.h \
	tests/bake/level.c tests/bake/level.h \
	tests/bake/run.c tests/bake/run.h
BAKE_TEST_LIBS = libtests_bake.a $(TEST_LIBS) $(BAKER_LIBS)
tests_bake_test_air_SOURCES = tests/bake/test_air.c tests/bake/air/air.h \
	tests/bake/air/grid.c tests/bake/air/maps.c tests/bake/air/mask.c tests/bake/air/probes.c \
	tests/bake/air/volume.c
tests_bake_test_air_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_checks_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_energy_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_oidn_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_placement_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_repeats_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_shadows_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_shortcuts_LDADD = $(BAKE_TEST_LIBS)
tests_bake_test_targets_LDADD = libtests_scene.a $(BAKE_TEST_LIBS)
tests_bake_test_upload_LDADD = $(BAKE_TEST_LIBS)
