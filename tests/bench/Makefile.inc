BENCH_FILES = \
	tests/bench/bench.py \
	tests/bench/compare.py \
	tests/bench/cycles_bake.py \
	tests/bench/floors.py
TESTS += tests/bench/test_bench.py
EXTRA_DIST += $(BENCH_FILES) tests/bench/test_bench.py

# `make bench BENCH_FLAGS=--help` lists the options. Debian's Python is the one with its modules.
.PHONY: bench
bench: all
	/usr/bin/python3 $(srcdir)/tests/bench/bench.py --bakefarm $(abs_builddir)/bakefarm \
		--output bench.json $(BENCH_FLAGS)
