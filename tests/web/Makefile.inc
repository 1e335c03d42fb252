WEB_TESTS = tests/web/test_assets.mjs tests/web/test_dashboard.mjs tests/web/test_viewer.mjs
TESTS += $(WEB_TESTS)
EXTRA_DIST += $(WEB_TESTS) tests/web/support.mjs tests/web/visit.mjs tests/web/yard.mjs
# The browser's tests would take long under the sanitizers, and show nothing new.
AM_TESTS_ENVIRONMENT += export BAKEFARM_SANITIZED='$(SANITIZE)';

EXTRA_DIST += tests/bench/dashboard.mjs tests/look/dashboard.mjs
.PHONY: bench-web
bench-web: all
	BAKEFARM_BUILD=$(abs_builddir) node $(srcdir)/tests/bench/dashboard.mjs $(BENCH_FLAGS)
