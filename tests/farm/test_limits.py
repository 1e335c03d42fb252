#!/usr/bin/python3
"""What a worker allows its baker: files, memory and time."""
import base64
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, TIMEOUT, FarmTest, artifact, descendants, hashes, wait_until
from test_bakes import QUAD_BYTES, quad

QUICK = {"quality": "draft", "lightmap.samples": 1}


class RealBaker(FarmTest):
    real_baker = True

    def floor(self, side):
        path = self.folder / "floor.gltf"
        path.write_bytes(quad("data:;base64," + base64.b64encode(QUAD_BYTES).decode(),
                              nodes=[{"name": "Floor", "mesh": 0, "scale": [side, 1, side]}]))
        return path

    def small_farm(self):
        farm = self.farm(0)
        farm.start_worker(2, "--memory", "2G")
        return farm

    def assert_refused(self, farm, job, pattern):
        self.assert_failed(job)
        self.assertRegex(job["error"]["message"], pattern)
        # The checks and the survey need no atlas, so they may start before it is refused.
        self.assertLessEqual({stage["name"] for stage in job["timings"]["stages"]},
                             {"import", "lights", "atlas", "checks", "survey"})
        hashes(farm.bake(self.floor(10), **QUICK, **{"lightmap.size": 32}))

    def test_a_page_too_large_for_the_worker_is_refused_before_tracing(self):
        farm = self.small_farm()
        job = farm.bake(self.floor(10), **QUICK, **{"lightmap.size": 16384})
        self.assertEqual(job["error"]["code"], "too_large")
        self.assert_refused(farm, job, r"needs [4-9]\.\d GB of memory.* allows 2\.1 GB")

    def test_so_is_a_floor_of_ten_kilometres(self):
        farm = self.small_farm()
        job = farm.bake(self.floor(10_000), **QUICK, **{"lightmap.texels_per_meter": 16})
        self.assert_refused(farm, job, r"\d{4} pages of 2048 x 2048")

    @unittest.skipUnless(os.environ.get("BAKEFARM_FULL"), "long")
    def test_a_page_of_8192_fits(self):
        job = self.small_farm().bake(self.floor(10), **QUICK, **{"lightmap.size": 8192})
        self.assertIn("lightmap_0.exr", hashes(job))

    def test_every_thread_is_confined_and_has_no_secret(self):
        farm = self.farm(0)
        worker = farm.start_worker(3, CLOUD_KEY="hidden")
        job = farm.submit(self.floor(10), **{"lightmap.samples": 60000})
        wait_until(lambda: "texel" in farm.job(job)["progress"]["message"], "it is tracing")
        baker, = (Path(f"/proc/{pid}") for pid in descendants(worker.pid))
        states = [(thread / "status").read_text() for thread in (baker / "task").iterdir()]
        self.assertGreaterEqual(len(states), 3)
        for state in states:
            self.assertRegex(state, r"NoNewPrivs:\s+1\nSeccomp:\s+2")
        self.assertNotRegex((baker / "environ").read_text(), f"hidden|{re.escape(farm.token)}")
        farm.request("POST", f"/jobs/{job}/cancel")

    def test_an_input_that_leads_out_of_the_job_is_not_read(self):
        outputs = self.folder / "job/outputs"
        outputs.mkdir(parents=True)
        (outputs.parent / "inside").write_text("{}")
        (self.folder / "secret").write_text("{}")
        (outputs.parent / "outside").symlink_to(self.folder / "secret")
        tasks = [{"kind": "none", "chunk": 0, "chunks": 1, "settings": {}, "folder": str(outputs),
                  "inputs": [{"stage": "a", "name": "b", "path": str(outputs.parent / name)}]}
                 for name in ("inside", "outside")]
        done = subprocess.run([BUILD / "bakefarm-baker", "--threads", "1"], text=True, check=True,
                              input="".join(json.dumps(task) + "\n" for task in tasks),
                              stdout=subprocess.PIPE, timeout=TIMEOUT)
        inside, outside = (json.loads(line)["result"]["error"]["message"]
                           for line in done.stdout.splitlines()[-2:])
        self.assertIn("no stage of kind", inside)
        self.assertIn("cannot read an input", outside)


class Runaways(FarmTest):
    def assert_stopped(self, options, script, *words):
        farm = self.farm(0)
        farm.start_worker(1, *options)
        self.assert_failed(farm.bake({"gate": self.gate().path, **script}), *words)
        hashes(farm.bake({"outputs": [artifact("next")]}))

    def test_a_baker_that_outgrows_its_memory_is_killed(self):
        self.assert_stopped(("--memory", "30M"), {"hoard": 40 << 20}, "more than the 31 MB")

    def test_and_one_that_never_finishes(self):
        self.assert_stopped(("--chunk-seconds", 1), {}, "more than the 1 s")


if __name__ == "__main__":
    unittest.main()
