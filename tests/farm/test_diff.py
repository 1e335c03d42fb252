#!/usr/bin/python3
"""bakefarm diff, on images whose error is known."""
import json
import unittest

from PIL import Image

from harness import CommandTest

SIZE = 7


class Diff(CommandTest):
    def image(self, name, light, size=SIZE):
        """A Radiance file of grey texels in 128ths, in a black frame."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        values = [light(x) if 0 < x < size - 1 and 0 < y < size - 1 else 0
                  for y in range(size) for x in range(size)]
        path.write_bytes(f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {size} +X {size}\n".encode()
                         + b"".join(bytes([v, v, v, 129 if v else 0]) for v in values))

    def diff(self, *arguments, status=0):
        report = json.loads(self.command("diff", *arguments, "--json", status=status).stdout)
        self.files = report["files"]
        return {file["name"]: file["state"] for file in self.files}

    def test_the_error_the_bias_and_the_heat_map(self):
        self.image("a.hdr", lambda x: 128)
        self.image("b.hdr", lambda x: 192 if x == 3 else 128)
        self.assertEqual(self.diff("a.hdr", "b.hdr", "-o", "heat.png", status=3), {"b.hdr": "far"})
        # One of the three inner columns is half as bright again.
        self.assertAlmostEqual(self.files[0]["error"], 0.5 / 1.1 / 3, delta=0.001)
        self.assertAlmostEqual(self.files[0]["bias"], 0.5 / 3, delta=0.001)
        with Image.open(self.folder / "heat.png") as heat:
            self.assertEqual([heat.getpixel((x, 3)) for x in (0, 2, 3)],
                             [(0, 0, 0), (40, 40, 40), (255, 255, 255)])
        self.assertRegex(self.command("diff", "a.hdr", "b.hdr", "--tolerance", "16").stdout,
                         r"^b.hdr: close, error 15\.\d\d%, bias \+16\.\d\d%\n$")

    def test_a_leak_into_the_dark_counts(self):
        self.image("dark.hdr", lambda x: 0)
        self.image("half.hdr", lambda x: 128 if x < 4 else 0)
        self.image("lit.hdr", lambda x: 128)
        for first in ("dark.hdr", "half.hdr"):
            self.diff(first, "lit.hdr", status=3)
        self.diff("dark.hdr", "dark.hdr", "--tolerance", "0")

    def test_folders(self):
        for side, light in (("a", 128), ("b", 129)):
            self.image(f"{side}/0.hdr", lambda x: light)
            self.image(f"{side}/1.hdr", lambda x: 128)
            for name in ("scene.probe", ".hidden"):
                (self.folder / side / name).write_text(side)
        self.assertEqual(self.diff("a", "b", "-o", "b"),
                         {"0.hdr": "close", "1.hdr": "same", "scene.probe": "changed"})
        self.assertTrue((self.folder / "b/0.hdr.diff.png").exists())
        self.assertEqual(len(self.diff("a", "b", "--strict", status=3)), 3)
        self.image("b/0.hdr", lambda x: 128, size=5)
        (self.folder / "b/1.hdr").rename(self.folder / "b/2.hdr")
        self.assertEqual(self.diff("a", "b", status=3), {
            "0.hdr": "resized", "1.hdr": "removed", "2.hdr": "added", "scene.probe": "changed"})
        for path in self.folder.glob("*/*.hdr"):
            path.unlink()
        self.assertEqual(self.diff("a", "b", status=3), {"scene.probe": "changed"})

    def test_mistakes_are_named(self):
        self.image("a.png", lambda x: 128)
        (self.folder / "bad.exr").write_text("text")
        (self.folder / "empty").mkdir()
        for line, words in [("a.png none", "none"), ("a.png empty", "two folders"),
                            ("empty empty", "no results"), ("bad.exr a.png", "bad.exr"),
                            ("a.png a.png -o ./a.png", "neither")]:
            self.assertIn(words, self.command("diff", *line.split(), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
