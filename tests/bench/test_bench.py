#!/usr/bin/python3
"""The benchmark's verdicts and, with Blender, its driver."""
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from floors import Measure, Row, mean_row, verdicts


def row(scene, quality, seconds=1, error=0.01, bias=0, cycles=30):
    return Row(scene, quality, Measure(seconds, error, bias), cycles, 0.06, 0.02)


def words(*rows):
    return [verdict for verdict, _ in verdicts(list(rows))]


class Floors(unittest.TestCase):
    def test_speed_is_judged_by_its_geometric_mean(self):
        rows = [row("a", "standard", cycles=2), row("b", "standard", cycles=32)]
        self.assertAlmostEqual(mean_row(rows).speed, 8)
        self.assertEqual(words(*rows), ["MISSED", "holds", "holds"])
        self.assertEqual(words(row("a", "final", cycles=None)), ["untimed", "holds", "holds"])

    def test_each_quality_has_its_own_error_floor(self):
        for quality, limit in ("draft", 0.06), ("standard", 0.02), ("final", 0.017):
            self.assertEqual(words(row("a", quality, error=limit * 0.99))[1], "holds")
            self.assertEqual(words(row("a", quality, error=limit * 1.01))[1], "MISSED")

    def test_one_bad_scene_misses_a_floor_and_is_named(self):
        rows = [row("a", "draft"), row("b", "draft", error=float("nan"), bias=-0.021)]
        for verdict, text in verdicts(rows)[1:]:
            self.assertEqual(verdict, "MISSED")
            self.assertTrue(text.endswith("not on b"), text)


@unittest.skipUnless(os.environ.get("BAKEFARM_FULL") and os.environ.get("BAKEFARM_SCENES"),
                     "needs deploy/test --full and BAKEFARM_SCENES")
class Driver(unittest.TestCase):
    def test_cycles_has_its_published_error_and_draft_has_less(self):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "bench.json")
            subprocess.run([sys.executable, Path(__file__).with_name("bench.py"),
                            "--bakefarm", Path(os.environ["BAKEFARM_BUILD"], "bakefarm"),
                            "--scenes", "living_room", "--qualities", "draft", "--runs", "1",
                            "--output", output])
            (result,) = json.loads(output.read_text())["rows"]
        published = json.loads(Path(os.environ["BAKEFARM_SCENES"], "bench/cycles.json").read_text())
        self.assertAlmostEqual(result["raw_error"] / published["living_room"]["raw"], 1, delta=0.1)
        self.assertLess(result["ours"]["error"], result["raw_error"])


if __name__ == "__main__":
    unittest.main()
