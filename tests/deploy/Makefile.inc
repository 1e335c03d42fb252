TESTS += tests/deploy/test_deploy.py
EXTRA_DIST += tests/deploy/test_deploy.py
