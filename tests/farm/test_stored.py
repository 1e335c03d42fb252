#!/usr/bin/python3
"""The data folders that each version has written, as keep_stored.py saved them, still serve."""
import json
import shutil
import unittest
from pathlib import Path

from harness import FarmTest, hashes, sha256


class Stored(FarmTest):
    real_baker = True

    def check(self, archive):
        farm = self.farm()
        farm.end(farm.server)
        shutil.rmtree(farm.data)
        shutil.unpack_archive(archive, farm.folder)
        farm.start_server()
        succeeded, failed, queued = json.loads((farm.folder / "jobs.json").read_text())
        for kept in (succeeded, failed):
            job = farm.job(kept["id"])
            for key in ("name", "state", "created_at", "labels", "warnings", "error", "artifacts"):
                self.assertEqual(job[key], kept[key])
        self.assertIn("lightmap_0.exr", hashes(succeeded))
        for name, digest in hashes(succeeded).items():
            self.assertEqual(sha256(farm.artifact(succeeded["id"], name)), digest)
        self.assertIn(("arena", "viewer"), [(token["project"], token["role"])
                                            for token in farm.get("/tokens").json["tokens"]])
        self.assertIn("lightmap_0.exr", hashes(farm.wait(queued["id"])))

    def test_jobs_artifacts_tokens_and_the_queue_are_kept(self):
        archives = sorted(Path(__file__).with_name("stored").glob("*.tar.gz"))
        self.assertTrue(archives)
        for archive in archives:
            with self.subTest(archive.name):
                self.check(archive)


if __name__ == "__main__":
    unittest.main()
