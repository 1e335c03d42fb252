# One flat build. Each folder lists its own files in its Makefile.inc.

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(JANSSON_CFLAGS)
# No contraction: a fused multiply-add would make results depend on the compiler's choices.
SHARED_FLAGS = -Wall -Wextra -Wshadow $(WERROR) $(SANITIZE) -pthread \
	-ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize
AM_CFLAGS = -std=c11 $(SHARED_FLAGS)
AM_CXXFLAGS = -std=c++17 $(SHARED_FLAGS)
AM_LDFLAGS = -Wl,--as-needed

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs examples

# Folders are distributed whole, but not what running their scripts left in them.
dist-hook:
	find $(distdir) -name __pycache__ -prune -exec chmod -R u+w {} + -exec rm -r {} +

include common/Makefile.inc
include worker/Makefile.inc

include server/Makefile.inc
include client/Makefile.inc

include web/Makefile.inc
include deploy/Makefile.inc

include tests/Makefile.inc
