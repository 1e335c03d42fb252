INPUT_TESTS = \
	tests/input/test_convert \
	tests/input/test_files \
	tests/input/test_images \
	tests/input/test_lighting \
	tests/input/test_real_files
check_PROGRAMS += $(INPUT_TESTS)
TESTS += $(INPUT_TESTS)

check_LIBRARIES += libtests_input.a
libtests_input_a_SOURCES = tests/input/job.c tests/input/job.h tests/input/view.c tests/input/view.h
INPUT_TEST_LIBS = libtests_input.a $(TEST_LIBS) $(BAKER_LIBS)
tests_input_test_convert_LDADD = $(INPUT_TEST_LIBS)
tests_input_test_files_LDADD = $(INPUT_TEST_LIBS)
tests_input_test_images_LDADD = $(INPUT_TEST_LIBS)
tests_input_test_lighting_LDADD = $(INPUT_TEST_LIBS)
tests_input_test_real_files_LDADD = $(INPUT_TEST_LIBS)

EXTRA_DIST += \
	tests/input/data/README.md \
	tests/input/data/dwab.exr tests/input/data/extremes.exr \
	tests/input/data/grey.exr tests/input/data/window.exr \
	tests/input/data/floor.dae tests/input/data/floor.fbx
