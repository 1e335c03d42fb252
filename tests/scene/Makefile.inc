SCENE_TESTS = \
	tests/scene/test_export \
	tests/scene/test_geometry \
	tests/scene/test_lamps \
	tests/scene/test_materials \
	tests/scene/test_mutations \
	tests/scene/test_refusals \
	tests/scene/test_samples \
	tests/scene/test_validity
check_PROGRAMS += $(SCENE_TESTS)
TESTS += $(SCENE_TESTS)

check_LIBRARIES += libtests_scene.a
libtests_scene_a_SOURCES = \
	tests/scene/fixture.c tests/scene/fixture.h tests/scene/source.c \
	tests/scene/validator.c tests/scene/validator.h
SCENE_TEST_LIBS = libtests_scene.a $(INPUT_TEST_LIBS)
tests_scene_test_export_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_geometry_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_lamps_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_materials_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_mutations_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_refusals_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_samples_LDADD = $(SCENE_TEST_LIBS)
tests_scene_test_validity_LDADD = $(SCENE_TEST_LIBS)

EXTRA_DIST += tests/scene/data/README.md tests/scene/data/quad.drc tests/scene/validate.mjs
