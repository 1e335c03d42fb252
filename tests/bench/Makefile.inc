BENCH_FILES = \
	tests/bench/air.py tests/bench/air_files.py \
	tests/bench/bench.py \
	tests/bench/blender.py tests/bench/blender_trip.py \
	tests/bench/compare.py \
	tests/bench/cycles_bake.py \
	tests/bench/derive_scene.py \
	tests/bench/farm.py \
	tests/bench/figures.py \
	tests/bench/gi2d.py \
	tests/bench/floors.py \
	tests/bench/growth.py \
	tests/bench/hall.py \
	tests/bench/more_scenes.py \
	tests/bench/league.py \
	tests/bench/plot.py \
	tests/bench/scaling.py
TESTS += tests/bench/test_bench.py
EXTRA_DIST += $(BENCH_FILES) tests/bench/test_bench.py

# One at a time, whatever -j says, and on past a missed target.
.PHONY: bench
bench: all
	$(MAKE) -j1 -k bench-cycles bench-air bench-gi2d bench-league

# `make bench-NAME BENCH_FLAGS=--help` lists the options. Debian's Python is the one with its modules.
.PHONY: bench-cycles
bench-cycles: all
	/usr/bin/python3 $(srcdir)/tests/bench/bench.py --bakefarm $(abs_builddir)/bakefarm \
		--output bench.json $(BENCH_FLAGS)

# It needs room for 4 GiB under TMPDIR.
EXTRA_DIST += tests/bench/upload.py
.PHONY: bench-upload
bench-upload: all
	BAKEFARM_BUILD=$(abs_builddir) PYTHONPATH=$(abs_srcdir)/tests/farm \
		/usr/bin/python3 -B $(srcdir)/tests/bench/upload.py $(UPLOAD_FLAGS)

check_PROGRAMS += tests/bench/crowd
tests_bench_crowd_SOURCES = tests/bench/crowd.c
tests_bench_crowd_LDADD = $(FARM_LIBS)

.PHONY: bench-farm
bench-farm: all tests/bench/crowd bench-upload
	BAKEFARM_BUILD=$(abs_builddir) PYTHONPATH=$(abs_srcdir)/tests/farm \
		/usr/bin/python3 -B $(srcdir)/tests/bench/farm.py $(BENCH_FLAGS)

.PHONY: bench-air
bench-air: all
	/usr/bin/python3 $(srcdir)/tests/bench/air.py --bakefarm $(abs_builddir)/bakefarm $(BENCH_FLAGS)

.PHONY: bench-growth
bench-growth: all
	BAKEFARM_BUILD=$(abs_builddir) PYTHONPATH=$(abs_srcdir)/tests/farm \
		/usr/bin/python3 -B $(srcdir)/tests/bench/growth.py $(BENCH_FLAGS)

.PHONY: bench-league
bench-league: all
	/usr/bin/python3 -B $(srcdir)/tests/bench/league.py --bakefarm $(abs_builddir)/bakefarm \
		$(BENCH_FLAGS)

.PHONY: bench-gi2d
bench-gi2d: all
	/usr/bin/python3 -B $(srcdir)/tests/bench/gi2d.py --bakefarm $(abs_builddir)/bakefarm $(BENCH_FLAGS)

.PHONY: bench-blender
bench-blender: all
	/usr/bin/python3 $(srcdir)/tests/bench/blender.py --programs $(abs_builddir) \
		--addon $(ADDON_ZIP) $(BENCH_FLAGS)
