#!/usr/bin/python3
"""Third-party scenes, through the command line. BAKEFARM_SCENES names their folder."""
import json
import os
import sys
import unittest
from pathlib import Path

from harness import CommandTest

SCENES = Path(os.environ.get("BAKEFARM_SCENES", "")) / "scenes"
EXTENSIONS = {".gltf", ".glb", ".obj", ".fbx", ".dae", ".ply"}
SETTINGS = {"sky.color": 1, "quality": "draft", "bounces": 0, "lightmap.size": 128}
CHECKS = ["not the metre", "no sky", "named like glass", "inside a solid", "from behind"]
# What is really wrong with them. The rest must get none of the checks' warnings.
MISTAKES = {
    "CornellBox.glb": ["not the metre"],
    "pandora.obj": ["not the metre"],
    "maya_uv_sets_7500_ascii.fbx": ["not the metre"],
    "maya_uv_sets_7500_binary.fbx": ["not the metre"],
    "dream_apartment.glb": ["named like glass"],
    "dream_apartment_meshopt.glb": ["named like glass"],
    "four_rooms.glb": ["named like glass"],
    "truck_town.gltf": ["inside a solid"],
}


class Scenes(CommandTest):
    def bake_all(self, group):
        scenes = sorted(path for path in (SCENES / group).rglob("*") if path.suffix in EXTENSIONS)
        self.assertTrue(scenes)
        for scene in scenes:
            with self.subTest(str(scene.relative_to(SCENES))):
                results = self.bake(scene, **SETTINGS)
                manifest = json.loads(results["manifest.json"])
                self.assertLessEqual({"lightmap_0.exr", "scene.glb"}, set(results))
                # A sky of 1 reaches them all, so the automatic exposure is of that order.
                self.assertLess(manifest["exposure"], 100)
                warnings = " ".join(manifest["warnings"])
                self.assertEqual([words for words in CHECKS if words in warnings],
                                 MISTAKES.get(scene.name, []), warnings)

    def test_levels(self):
        self.bake_all("levels")

    def test_formats(self):
        self.bake_all("formats")


if __name__ == "__main__":
    if not os.environ.get("BAKEFARM_SCENES"):
        print("BAKEFARM_SCENES is not set")
        sys.exit(77)
    unittest.main()
