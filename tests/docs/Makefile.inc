DOCS_TESTS = tests/docs/test_commands.py tests/docs/test_options.py
TESTS += $(DOCS_TESTS)
EXTRA_DIST += $(DOCS_TESTS) examples/ci
