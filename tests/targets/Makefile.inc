TARGET_TESTS = tests/targets/test_godot.mjs tests/targets/test_threejs.mjs
TESTS += $(TARGET_TESTS)
EXTRA_DIST += $(TARGET_TESTS) \
	tests/targets/imported.gd \
	tests/targets/llightmap_level.tscn \
	tests/targets/look.gd \
	tests/targets/unwrapped.gd \
	tests/targets/yard.mjs
