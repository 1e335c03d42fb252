FARM_TESTS = \
	tests/farm/test_access.py \
	tests/farm/test_api.py \
	tests/farm/test_bakes.py \
	tests/farm/test_build.py \
	tests/farm/test_check.py \
	tests/farm/test_client.py \
	tests/farm/test_clusters.py \
	tests/farm/test_diff.py \
	tests/farm/test_faults.py \
	tests/farm/test_inspect.py \
	tests/farm/test_gi2d.py \
	tests/farm/test_leases.py \
	tests/farm/test_operations.py \
	tests/farm/test_limits.py \
	tests/farm/test_reuse.py \
	tests/farm/test_saved_files.py \
	tests/farm/test_scenes.py \
	tests/farm/test_scheduling.py \
	tests/farm/test_stored.py \
	tests/farm/test_uploads.py \
	tests/farm/test_workers.py
TESTS += $(FARM_TESTS)
EXTRA_DIST += tests/farm/read_probes.gd
EXTRA_DIST += $(FARM_TESTS) tests/farm/chaos.py tests/farm/fake_baker.py tests/farm/harness.py
EXTRA_DIST += tests/farm/keep_stored.py tests/farm/stored tests/farm/tiny_level.py

# Keeps a data folder of this version, which test_stored.py opens from then on.
.PHONY: stored-fixture
stored-fixture: all
	BAKEFARM_BUILD=$(abs_top_builddir) $(srcdir)/tests/farm/keep_stored.py
