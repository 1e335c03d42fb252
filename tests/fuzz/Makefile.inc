# `make fuzz` runs each of these for FUZZ_SECONDS. They need clang, so they link a copy of the
# product's code of their own, which no other target builds.
FUZZERS = tests/fuzz/fuzz_files tests/fuzz/fuzz_game tests/fuzz/fuzz_json tests/fuzz/fuzz_league \
	tests/fuzz/fuzz_flat tests/fuzz/fuzz_scene
FUZZ_SECONDS = 600
FUZZ_SANITIZE = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -g -O1
EXTRA_PROGRAMS += $(FUZZERS)
EXTRA_LIBRARIES = libfuzz.a
CLEANFILES += $(FUZZERS) libfuzz.a
EXTRA_DIST += tests/fuzz/seeds

libfuzz_a_SOURCES = $(libbaker_a_SOURCES) $(libcommon_a_SOURCES) \
	tests/fuzz/fuzz.c tests/fuzz/fuzz.h
libfuzz_a_CPPFLAGS = $(AM_CPPFLAGS)
FUZZ_LIBS = $(filter-out libbaker.a libcommon.a,$(BAKER_LIBS))
tests_fuzz_fuzz_files_LDADD = libfuzz.a $(FUZZ_LIBS)
tests_fuzz_fuzz_files_DEPENDENCIES = libfuzz.a
tests_fuzz_fuzz_game_SOURCES = tests/fuzz/fuzz_game.c $(INSPECT_SOURCES)
tests_fuzz_fuzz_game_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_fuzz_game_LDADD = libfuzz.a $(FUZZ_LIBS) $(NETTLE_LIBS)
tests_fuzz_fuzz_game_DEPENDENCIES = libfuzz.a
tests_fuzz_fuzz_flat_LDADD = libfuzz.a $(FUZZ_LIBS)
tests_fuzz_fuzz_flat_DEPENDENCIES = libfuzz.a
tests_fuzz_fuzz_json_SOURCES = tests/fuzz/fuzz_json.c server/plan.c common/digest.c
tests_fuzz_fuzz_json_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_fuzz_json_LDADD = libfuzz.a $(FUZZ_LIBS) $(NETTLE_LIBS)
tests_fuzz_fuzz_json_DEPENDENCIES = libfuzz.a
tests_fuzz_fuzz_league_LDADD = libfuzz.a $(FUZZ_LIBS)
tests_fuzz_fuzz_league_DEPENDENCIES = libfuzz.a
tests_fuzz_fuzz_scene_LDADD = libfuzz.a $(FUZZ_LIBS)
tests_fuzz_fuzz_scene_DEPENDENCIES = libfuzz.a

.PHONY: fuzz
fuzz: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) CC=clang CXX=clang++ CCLD=clang++ CFLAGS= CXXFLAGS= WERROR= \
		SANITIZE='$(FUZZ_SANITIZE)' $(FUZZERS)
	set -e; for fuzzer in $(FUZZERS); do \
		mkdir -p $$fuzzer.corpus; \
		./$$fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=60 -rss_limit_mb=4096 \
			-artifact_prefix=$$fuzzer- $$fuzzer.corpus $(srcdir)/tests/fuzz/seeds/$${fuzzer##*_}; \
	done
