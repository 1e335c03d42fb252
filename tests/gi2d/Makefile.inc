GI2D_TESTS = \
	tests/gi2d/test_input \
	tests/gi2d/test_light \
	tests/gi2d/test_random
check_PROGRAMS += $(GI2D_TESTS)
TESTS += $(GI2D_TESTS)

check_LIBRARIES += libtests_gi2d.a
libtests_gi2d_a_SOURCES = tests/gi2d/flat.c tests/gi2d/flat.h
GI2D_TEST_LIBS = libtests_gi2d.a $(BAKE_TEST_LIBS)
tests_gi2d_test_input_LDADD = $(GI2D_TEST_LIBS)
tests_gi2d_test_light_LDADD = $(GI2D_TEST_LIBS)
tests_gi2d_test_random_LDADD = $(GI2D_TEST_LIBS)
