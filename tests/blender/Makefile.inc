BLENDER_TESTS = tests/blender/test_blender.py tests/blender/test_without_blender.py
TESTS += $(BLENDER_TESTS)
EXTRA_DIST += $(BLENDER_TESTS) \
	tests/blender/in_league.py \
	tests/blender/in_light.py \
	tests/blender/in_scene.py \
	tests/blender/in_window.py \
	tests/blender/studio.py
