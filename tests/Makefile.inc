AM_CPPFLAGS += $(CHECK_CFLAGS)
AM_TESTS_ENVIRONMENT = export BAKEFARM_BUILD=$(abs_top_builddir) BAKEFARM_SOURCE=$(abs_top_srcdir);

# Holds main() for every Check program, and what several of them share.
check_LIBRARIES += libtests.a
libtests_a_SOURCES = tests/support/suite.c tests/support/suite.h
TEST_LIBS = libtests.a $(CHECK_LIBS)

EXTRA_DIST += tests/look/render.py

include tests/common/Makefile.inc
include tests/input/Makefile.inc
include tests/scene/Makefile.inc
include tests/atlas/Makefile.inc
include tests/bake/Makefile.inc
include tests/gi2d/Makefile.inc
include tests/farm/Makefile.inc
include tests/league/Makefile.inc
include tests/web/Makefile.inc
include tests/targets/Makefile.inc
include tests/blender/Makefile.inc
include tests/bench/Makefile.inc
include tests/deploy/Makefile.inc
include tests/docs/Makefile.inc
include tests/fuzz/Makefile.inc
