#!/usr/bin/python3
"""bakefarm check, with the real baker."""
import json
import unittest

from harness import SOURCE, CommandTest, hashes

ROOM = SOURCE / "examples/room.glb"


class Check(CommandTest):
    def test_a_sound_scene_gets_its_figures_and_no_file(self):
        done = self.command("check", ROOM, "--settings", ROOM.with_suffix(".json"))
        self.assertRegex(done.stdout, r"\npages: 1 of 1024 x 1024\ntexels per metre: [\d.]+\n"
                                      r"(atlas: +[\d.]+ % for \".+\n){5}"
                                      r"memory: about \d+ MB on each worker\nwarnings: 0\n$")
        self.assertNotRegex(done.stderr, "warning|Baking|Bouncing")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_mistake_is_printed_and_written_on_request(self):
        done = self.command("check", ROOM, "--set", "outputs=probes", "-o", "out")
        self.assertRegex(done.stderr, "warning: .* no sky")
        self.assertIn("warnings: 1\n", done.stdout)
        self.assertNotIn("pages", done.stdout)
        manifest, = (self.folder / "out").iterdir()
        self.assertIn("no sky", json.loads(manifest.read_text())["warnings"][0])

    def test_what_would_fail_the_bake_fails_the_check(self):
        done = self.command("check", ROOM, "--set", "lightmap.texels_per_meter=5000", status=1)
        self.assertIn("pages of 2048 x 2048", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_the_api_has_it_as_a_setting(self):
        job = self.farm().bake(ROOM, check_only="true")
        self.assertEqual(list(hashes(job)), ["manifest.json"])
        self.assertEqual({stage["name"] for stage in job["timings"]["stages"]},
                         {"import", "lights", "atlas", "patches", "checks", "manifest"})
        self.assertIn("no sky", job["warnings"][0])


if __name__ == "__main__":
    unittest.main()
