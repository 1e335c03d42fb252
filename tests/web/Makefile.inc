TESTS += tests/web/test_dashboard.mjs
EXTRA_DIST += tests/web/support.mjs tests/web/test_dashboard.mjs
