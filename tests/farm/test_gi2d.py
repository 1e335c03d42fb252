#!/usr/bin/python3
"""2D scenes on a real farm."""
import json
import struct
import unittest
import zipfile
import zlib

from harness import SOURCE, CommandTest, hashes

CRYPT = SOURCE / "examples/crypt.json"
LEVEL = {"bounds": [0, 0, 32, 32], "masks": {"occluders": "art/walls.png"},
         "lights": [{"position": [4, 4], "falloff": [1, 1, 0.01]}]}


def png(rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return (b"\x89PNG\r\n\x1a\n"
            + chunk(b"IHDR" + struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0))
            + chunk(b"IDAT" + zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
            + chunk(b"IEND"))


class Flat(CommandTest):
    def test_one_worker_and_three_give_the_same_bytes(self):
        jobs = []
        for count in (1, 3):
            farm = self.farm(0)
            for _ in range(count):
                farm.start_worker(threads=count)
            jobs.append(farm.bake(CRYPT, quality="draft", **{"gi2d.size": "2100,270"}))
        self.assertEqual(hashes(jobs[0]), hashes(jobs[1]))
        self.assertEqual(set(hashes(jobs[0])), {"gi2d.exr", "gi2d.png", "gi2d_preview.png",
                                                "gi2d_distance.exr", "manifest.json"})
        self.assertGreater(max(stage["chunks"] for stage in jobs[0]["timings"]["stages"]), 2)

    def test_masks_are_found_beside_the_scene_and_in_a_zip(self):
        folder, mask = self.new_folder(), png([[0, 255], [0, 0]])
        (folder / "level.json").write_text(json.dumps(LEVEL))
        self.assertIn("walls.png", self.command("bake", folder / "level.json", "-o",
                                                self.new_folder(), status=1).stderr)
        (folder / "Art").mkdir()
        (folder / "Art/Walls.PNG").write_bytes(mask)
        with zipfile.ZipFile(folder / "level.zip", "w") as archive:
            archive.writestr("notes.json", "{}")
            archive.writestr("a/Level.JSON",
                             "\ufeff" + json.dumps(LEVEL, indent=1).replace("\n", "\r\n"))
            archive.writestr("a/art/walls.png", mask)
        loose = self.bake(folder / "level.json")
        self.assertEqual(loose, self.bake(folder / "level.zip"))
        manifest = json.loads(loose["manifest.json"])
        self.assertEqual(manifest["settings"]["outputs"], ["gi2d"])
        self.assertEqual(manifest["gi2d"]["layers"][0]["occluders"], 1)

    def test_a_check_counts_what_the_scene_holds(self):
        self.assertIn("layer 0: 16 occluders, 5 lights", self.command("check", CRYPT).stdout)


if __name__ == "__main__":
    unittest.main()
