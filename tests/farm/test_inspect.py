#!/usr/bin/python3
"""bakefarm inspect and sample, and a .probe file in Godot."""
import json
import math
import os
import random
import re
import shutil
import struct
import subprocess
import unittest
import zlib

from harness import SOURCE, TIMEOUT, CommandTest

ONE_CELL = bytes.fromhex("03000000 20000000 01000000 01000000 00606a46 00606a46 0000803e 0000003f"
                         "0000ffff 3c3c3cff c8c8c8ff 282828ff 3c3c3cff 3c3c3cff")

# Two probes 2 m apart. The first lists a lamp, and the second that and a sun.
TWO_PROBES = (b"Prob" + struct.pack("<4H6fH", 100, 2, 1, 1, -4, 0, 0, 2, 2, 2, 2)
              + struct.pack("<B12f", 0, -3, 2, 0, 0, -1, 0, 1, math.inf, 1, 0.5, -0.0, 0)
              + struct.pack("<B12f", 2, 0, 0, 0, 0, -1, 0, 1, 1e-42, 0, 0, 2, 0.1)
              + bytes([1, 0, 2, 0, 1]) + bytes([127, 0, 0, 3, 0, 254, 0, 127, 127]))


def random_grid(seed):
    """With bytes before and after its cells, which the game skips."""
    numbers = random.Random(seed)
    width, height, gap = (numbers.randint(1, 5) for _ in range(3))
    header = struct.pack("<4I4f", 3, 32 + gap, width, height,
                         *(1 + numbers.random() * 999 for _ in range(4)))
    return header + numbers.randbytes(gap + 24 * width * height + seed)


def two_rooms():
    """An OBJ of a box that faces inward, and a wall across it at x = 0."""
    lines = []
    for half, turn in (4, -1), (0.1, 1):
        lines += [f"v {x} {y} {z}" for x in (-half, half) for y in (0, 2) for z in (-2, 2)]
        lines += ["f " + " ".join(str(int(corner) - 8) for corner in face[::turn])
                  for face in ("0132", "4675", "0451", "2376", "0264", "1573")]
    return "\n".join(lines) + "\n"


class Inspect(CommandTest):
    def put(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def sample(self, *arguments):
        return json.loads(self.command("sample", *arguments).stdout)

    def assert_close(self, got, wanted):
        self.assertLess(math.dist(got, wanted), 1e-4, f"{got} is not {wanted}")

    def test_json_converts_back_to_the_same_bytes(self):
        for name, data in [("a.dat", ONE_CELL), ("B b.DAT", random_grid(1)),
                           ("c.dat", random_grid(2)), ("é.probe", TWO_PROBES),
                           ("e.probe", TWO_PROBES + b"more")]:
            with self.subTest(name):
                text = self.command("inspect", self.put(name, data), "--json").stdout
                self.command("inspect", name, "-o", "out.json")
                self.assertEqual((self.folder / "out.json").read_text(), text)
                self.put("saved.json", ("\ufeff" + text.replace("\n", "\r\n")).encode())
                self.command("inspect", "saved.json", "-o", "back" + name)
                self.assertEqual((self.folder / ("back" + name)).read_bytes(), data)

    def test_a_grid_is_shown_and_sampled_as_the_game_reads_it(self):
        name = self.put("LightGrid.dat", ONE_CELL)
        grid = json.loads(self.command("inspect", name, "--json").stdout)
        self.assertEqual((grid["extent"], grid["cells"][0][0]), ([15000] * 2, [255, 0, 0, 255]))
        self.assertIn("side +y: mean bytes 200.0 200.0 200.0", self.command("inspect", name).stdout)
        found = self.sample(name, "-5", "0", "1e9")
        self.assertEqual((found["cell"], found["fullbright"]), ([0, 0], 0.5))
        self.assert_close(found["sides"]["+x"], [1, 0, 0])
        self.assert_close(found["sides"]["-y"], [40 / 255] * 3)
        wide = struct.pack("<4I4f", 3, 32, 4, 2, 8, 10, 1, 0) + bytes(range(24 * 8))
        found = self.sample(self.put("wide.dat", wide), "5.9", "77", "5")
        self.assertEqual(found["cell"], [2, 1])
        self.assert_close(found["sides"]["+x"], [4 * byte / 255 for byte in (146, 145, 144)])

    def test_probes_are_sampled_as_the_runtime_does(self):
        name = self.put("level.probe", TWO_PROBES)
        self.assertIn("0: omni at -3 2 0; colour 1.00 0.50 -0.00; listed by 2 probes",
                      self.command("inspect", name).stdout)
        found = self.sample(name, "-3", "0", "0")
        lamp, sun = 1 / 5, 0.5 / 226
        share = sun / (lamp + sun)
        self.assert_close(found["light_indirect"], [0.5, 1, 0])
        self.assert_close(found["light_pos"], [-3, 2 + 13 * share, 0])
        self.assert_close(found["light_color"], [1 - share, 0.5 * (1 - share), 2 * share])
        self.assert_close(self.sample(name, "50", "-9", "9")["light_indirect"], [0, 2, 0])

    def test_a_picture_has_a_panel_for_each_side_or_layer(self):
        for name, data, cells in ("a.dat", ONE_CELL, (5, 3)), ("a.probe", TWO_PROBES, (2, 1)):
            self.command("inspect", self.put(name, data), "-o", "picture.PNG")
            png = (self.folder / "picture.PNG").read_bytes()
            self.assertEqual(struct.unpack_from(">2I", png, 16), (48 * cells[0], 48 * cells[1]))
            first_row = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:], 4)
            self.assertEqual(first_row[1:], b"\xff\0\0")

    def test_a_damaged_file_gets_a_message_and_nothing_is_written(self):
        text = self.command("inspect", self.put("a.probe", TWO_PROBES), "--json").stdout
        cases = [("a.dat", ONE_CELL[:size], "cut off") for size in (0, 20, 55)]
        cases += [("a.probe", TWO_PROBES[:size], "cut off") for size in (2, 30, 100, 139, -1)]
        cases += [("a.dat", b"\2" + ONE_CELL[1:], "wrong version .*: 2"),
                  ("a.dat", ONE_CELL[:16] + b"\xff" * 40, "extent along X"),
                  ("a.probe", b"Prob\x63" + TWO_PROBES[5:], "wrong version .*: 99"),
                  ("a.probe", ONE_CELL, "no .probe file"),
                  ("a.json", text.replace("254", "256").encode(), r'probes\[1\]: "indirect"'),
                  ("a.json", text.replace("[0,1]", "[0,2]").encode(), "lists light 2"),
                  ("a.json", b"{}", '"format"')]
        for name, data, message in cases:
            with self.subTest(name=name, size=len(data)):
                done = self.command("inspect", self.put(name, data), "-o", "out.png", status=1)
                self.assertRegex(done.stderr, f"{name}: .*{message}")
                self.assertFalse((self.folder / "out.png").exists())
        self.assertIn("lost.dat",
                      self.command("sample", "lost.dat", "0", "0", "0", status=1).stderr)
        self.assertIn("Y must be a number",
                      self.command("sample", "a.dat", "0", "1,5", "0", status=1).stderr)

    def bake_two_rooms(self):
        lamp = {"type": "point", "position": [-2, 1.5, 0], "intensity": 10}
        self.put("lights.json", json.dumps({"lights": [lamp]}).encode())
        files = self.bake(self.put("rooms.obj", two_rooms().encode()), "--lights", "lights.json",
                          "--set", "probes.density=16", "--set", "sky.color=5", outputs="probes",
                          quality="draft")
        return self.put("level.probe", files["scene.probe"])

    def test_a_baked_lamp_is_found_in_its_room_alone(self):
        name = self.bake_two_rooms()
        self.assert_close(self.sample(name, "-2", "1", "1")["light_pos"], [-2, 1.5, 0])
        dark = self.sample(name, "2", "1", "1")
        self.assertEqual(dark["light_color"] + dark["light_indirect"], [0] * 6)

    @unittest.skipUnless(os.environ.get("BAKEFARM_FULL") and shutil.which("godot3-server"),
                         "needs BAKEFARM_FULL=1 and godot3-server")
    def test_godot_finds_a_rooms_lamp_and_none_next_door(self):
        self.bake_two_rooms()
        self.put("project.godot", b"config_version=4\n")
        shutil.copy(SOURCE / "tests/farm/read_probes.gd", self.folder)
        done = subprocess.run(["godot3-server", "--path", self.folder, "-s", "read_probes.gd"],
                              env={**os.environ, "HOME": str(self.folder)}, capture_output=True,
                              text=True, timeout=TIMEOUT)
        self.assertRegex(done.stdout, "found ", done.stderr)
        found = json.loads(re.search("found (.*)", done.stdout)[1])
        self.assertEqual((found["magic"], found["version"], found["left"]), ("Prob", 100, 0))
        self.assertEqual(found["lit"]["lights"], [{"type": 0, "position": [-2, 1.5, 0]}])
        self.assertGreater(min(found["lit"]["indirect"]), 20)
        self.assertEqual(found["sealed"], {"lights": [], "indirect": [0, 0, 0]})


if __name__ == "__main__":
    unittest.main()
