TESTS += tests/deploy/test_deploy.py
EXTRA_DIST += tests/deploy/routes tests/deploy/services tests/deploy/smoke \
	tests/deploy/test_deploy.py
