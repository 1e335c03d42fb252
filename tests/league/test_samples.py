#!/usr/bin/python3
"""Maps that MapgeoAddon wrote. BAKEFARM_SCENES names their folder."""
import os
import sys
import unittest
from pathlib import Path

import game
from yard import MapTest

MAPS = Path(os.environ.get("BAKEFARM_SCENES", "")) / "scenes" / "league"


class Samples(MapTest):
    def test_triangles_stay_and_instances_get_their_own_texels(self):
        paths = sorted(MAPS.glob("*.mapgeo"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                data = path.read_bytes()
                mod = self.bake_map(data, outputs="lightmap", bounces=0,
                                    **{"lightmap.size": 1024 if len(data) > 10000 else 64})
                self.assert_same_map(game.read_mapgeo(data), mod.map)
                self.assert_own_texels(mod)

    def test_walls_of_other_layers_are_not_there(self):
        for path in MAPS.glob("yard*.mapgeo"):
            with self.subTest(path.name):
                self.assert_walls_ignore_each_other(path.read_bytes())

    def test_shading_is_as_predicted(self):
        self.assert_shading((MAPS / "yard_v18.mapgeo").read_bytes())


if __name__ == "__main__":
    if not os.environ.get("BAKEFARM_SCENES"):
        print("BAKEFARM_SCENES is not set")
        sys.exit(77)
    unittest.main()
