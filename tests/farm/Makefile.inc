FARM_TESTS = \
	tests/farm/test_api.py
TESTS += $(FARM_TESTS)
EXTRA_DIST += $(FARM_TESTS) tests/farm/fake_baker.py tests/farm/harness.py
