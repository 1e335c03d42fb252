#!/usr/bin/python3
"""Scheduling, and faults of workers, bakers and the server, with a fake baker."""
import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import unittest

from chaos import kill_at_random, pipeline
from harness import (FarmTest, artifact, descendants, environment, hashes, is_running, stage,
                     wait_until)


def inputs_of(farm, job, name):
    return [item[:3] for item in json.loads(farm.artifact(job["id"], name))["inputs"]]


class Scheduling(FarmTest):
    def test_chunks_get_the_inputs_that_they_need_in_order(self):
        for local in (1, 0):
            farm = self.farm(local)
            if not local:
                farm.start_worker()
            job = farm.bake({"outputs": [{"name": "b"}, {"name": "skip"}, {"name": "a"}], "plan": [
                stage("texels", 3, outputs=[{"name": "t"}, {"name": "empty", "size": 0}]),
                stage("later", plan=[stage("page", 2, [
                    {"stage": "texels", "outputs": ["t"], "chunks": [[0, 2], [2, 3]]},
                    {"stage": "import", "outputs": ["a", "b"]}, "upload"],
                    outputs=[artifact("page{chunk}")], exact=0.1 + 0.2)])]})
            shared = [["import", 0, "b"], ["import", 0, "a"], ["upload", 0, "scene/level.json"]]
            self.assertEqual(inputs_of(farm, job, "page0"),
                             [["texels", 0, "t"], ["texels", 1, "t"], *shared])
            self.assertEqual(inputs_of(farm, job, "page1"), [["texels", 2, "t"], *shared])
            self.assertEqual(json.loads(farm.artifact(job["id"], "page0"))["params"]["exact"],
                             0.1 + 0.2)

    def test_no_worker_holds_a_chunk_back_from_an_idle_one(self):
        farm, warm_up, gate = self.farm(0), self.gate(), self.gate()
        # Each worker has polled once it has reached the first gate.
        for count in (1, 2, 3):
            farm.start_worker()
            farm.submit({"gate": warm_up.path})
            warm_up.wait_for(count)
        warm_up.open()
        job = farm.submit(pipeline(3, gate=gate.path))
        self.assertEqual(len({pid for _, pid in gate.wait_for(3)}), 3)
        gate.open()
        self.assertEqual(farm.wait(job)["state"], "succeeded")

    def test_a_baker_serves_one_whole_job_and_jobs_go_in_turn(self):
        farm, gates = self.farm(0), [self.gate(), self.gate()]
        jobs = [farm.submit({**pipeline(gate=gate.path), "gate": gate.path}) for gate in gates]
        gates[0].open()
        worker = farm.start_worker()
        gates[1].wait_for(1)
        self.assertEqual(farm.job(jobs[0])["state"], "succeeded")
        gates[1].open()
        farm.wait(jobs[1])
        first, second = ({pid for _, pid in gate.arrivals()} for gate in gates)
        self.assertEqual((len(first), len(second), len(first | second)), (1, 1, 2))
        spare, = wait_until(lambda: set(descendants(worker.pid)) - second, "a spare is ready")
        wait_until(lambda: sorted(os.listdir(f"/proc/{spare}/fd")) == ["0", "1", "2"],
                   "it holds none of the agent's sockets")

    def test_a_worker_does_not_download_what_it_has_made(self):
        farm, pause = self.farm(0), self.gate()
        farm.start_worker()
        job = farm.submit({"outputs": [{"name": "mesh"}], "plan": [
            stage("pause", gate=pause.path), stage("read", 1, ["pause", "import"])]})
        pause.wait_for(1)
        for path in (farm.data / "blobs").iterdir():
            path.unlink()
        pause.open()
        self.assertEqual(farm.wait(job)["state"], "succeeded")

    def test_bad_plans_and_results_fail_their_job_only(self):
        farm = self.farm()
        ranged = {"stage": "import", "chunks": [[0, 2]]}
        for script, *words in [
            ({"plan": [stage("a", needs=["b"]), stage("b", needs=["a"])]}, '"a"', "no earlier"),
            ({"plan": [stage("a", needs=["a"])]}, "no earlier"),
            ({"plan": [stage("import")]}, "taken"),
            ({"plan": [stage("A b")]}, "not allowed"),
            ({"plan": [stage("a", -1)]}, "counts"),
            ({"plan": [stage("a", 250_000)]}, "250000 chunks"),
            ({"plan": [stage(f"s{i}", share=0) for i in range(1023)]}, "1024 stages"),
            ({"plan": [stage("a", share=1)]}, "shares"),
            ({"plan": [stage("a", needs=[ranged])]}, "range"),
            ({"plan": {}}, "array"),
            ({"plan": [stage("a", 2, plan=[stage("b{chunk}")])]}, "one chunk"),
            ({"outputs": [artifact("../a")]}, "cannot name"),
            ({"plan": [stage("a", 2, outputs=[artifact("same")])]}, "two artifacts", "same"),
            ({"outputs": [artifact("a", path=str(farm.data / "admin.token"))]}, "outside"),
            ({"warnings": [1]}, "warnings"),
            ({"say": "Hello"}, "no JSON"),
        ]:
            with self.subTest(words):
                self.assert_failed(farm.bake(script), *words)
        self.assertEqual(farm.bake(pipeline())["state"], "succeeded")


class Faults(FarmTest):
    def setUp(self):
        super().setUp()
        self.held = self.gate()
        self.script = pipeline(gate=self.held.path)

    def assert_as_if_calm(self, farm, job):
        self.held.open()
        self.assertEqual(hashes(farm.wait(job)), hashes(farm.bake(self.script)))

    def test_a_chunk_may_crash_twice_but_not_three_times(self):
        farm = self.farm()
        twice = farm.bake(pipeline(1, crashes={"count": 2, "folder": self.gate().path}))
        self.assertEqual(twice["state"], "succeeded")
        always = farm.bake(pipeline(1, crashes={"count": 9, "folder": self.held.path}))
        self.assert_failed(always, "chunk 0 of stage bake", "3 times", "signal 10")
        self.assertEqual(len(self.held.arrivals()), 3)

    def test_only_errors_that_may_pass_are_tried_again(self):
        farm = self.farm()
        error = {"code": "not_found", "message": "a.bin is missing"}
        job = farm.bake({"missing_files": ["a.bin"], "error": error})
        self.assertEqual((job["error"], job["missing_files"]), (error, ["a.bin"]))
        self.assert_failed(farm.bake({"error": {"code": "io", "message": "the disk is full"}}),
                           "3 times", "the disk is full")

    def test_cancel_kills_the_baker(self):
        farm = self.farm(1, "--lease", 3600)
        job = farm.submit(self.script)
        (_, baker), = self.held.wait_for(1)
        farm.request("POST", f"/jobs/{job}/cancel")
        wait_until(lambda: not is_running(baker), "the baker is gone")
        self.assertEqual(farm.bake(pipeline())["state"], "succeeded")
        self.assertEqual(len(self.held.arrivals()), 1)

    def test_killed_workers_fail_no_job_and_leave_nothing(self):
        farm = self.farm(0, "--lease", 2)
        job = farm.submit(self.script)
        for count in range(1, 5):
            worker = farm.start_worker()
            bakers = [pid for _, pid in self.held.wait_for(count)]
            farm.kill(worker)
            wait_until(lambda: not any(map(is_running, bakers)), "the baker is gone")
        worker = farm.start_worker()
        self.assert_as_if_calm(farm, job)
        self.assertEqual(farm.end(worker), 0)
        self.assertEqual(list(farm.temporary.iterdir()), [])

    def test_a_frozen_workers_chunk_runs_elsewhere_and_its_late_result_is_harmless(self):
        farm = self.farm(0, "--lease", 1)
        frozen = farm.start_worker()
        job = farm.submit(self.script)
        self.held.wait_for(1)
        frozen.send_signal(signal.SIGSTOP)
        self.held.open()
        other = farm.start_worker()
        done = farm.wait(job)
        frozen.send_signal(signal.SIGCONT)
        farm.end(other)
        self.assert_as_if_calm(farm, job)
        self.assertEqual(farm.job(job), done)

    def test_a_worker_carries_its_chunk_over_a_restart(self):
        farm = self.farm(0)
        farm.start_worker()
        job = farm.submit(self.script)
        self.held.wait_for(1)
        for how in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
            farm.end(farm.server, how)
            farm.start_server()
        farm.kill(farm.server)
        self.held.open()
        self.held.wait_for(2)
        farm.start_server()
        farm.wait(job)
        self.assertEqual(len({pid for _, pid in self.held.arrivals()}), 1)
        self.assert_as_if_calm(farm, job)

    def test_local_workers_end_with_the_server_and_are_replaced(self):
        farm = self.farm(2, "--lease", 3600)
        job = farm.submit(self.script)
        self.held.wait_for(2)
        family = descendants(farm.server.pid)
        farm.kill(farm.server)
        wait_until(lambda: not any(map(is_running, family)), "workers and bakers are gone")
        farm.start_server()
        self.assert_as_if_calm(farm, job)

    def test_random_kills_lose_no_job_and_change_no_result(self):
        farm = self.farm(0, "--lease", 1)
        jobs, _ = kill_at_random(farm, 20, seed=7)
        calm = hashes(farm.bake(pipeline(8)))
        self.assertEqual([hashes(farm.wait(job)) for job in jobs], [calm] * len(jobs))

    def test_a_loss_of_power_costs_only_time(self):
        farm = self.farm()
        job = farm.submit(self.script)
        self.held.wait_for(1)
        farm.kill(farm.server)
        mesh, = (path for path in farm.data.glob("blobs/*") if path.stat().st_size == 1_500_000)
        mesh.write_bytes(bytes(1_500_000))
        orphan = farm.data / "blobs" / ("0" * 64)
        orphan.touch()
        farm.start_server()
        self.assert_as_if_calm(farm, job)
        wait_until(lambda: not orphan.exists(), "the blob that nothing owns is gone")

    def test_a_damaged_download_is_never_baked(self):
        farm = self.farm(0)
        job = farm.submit(self.script)
        blob, = (farm.data / "blobs").iterdir()
        blob.write_text("{}")
        farm.start_worker()
        self.assert_failed(farm.wait(job), "scene/level.json", "damaged")


class Starting(FarmTest):
    def refusal(self, program, *arguments, status=1, **env):
        done = subprocess.run([self.programs / program, *map(str, arguments)], text=True,
                              capture_output=True, timeout=60, env=environment(**env))
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def refuse_server(self, data, listen="127.0.0.1:0"):
        return self.refusal("bakefarm-server", "--data", data, "--listen", listen)

    def test_a_folder_and_a_port_serve_one_server(self):
        farm = self.farm()
        self.assertIn("another server", self.refuse_server(farm.data))
        self.assertIn("cannot listen", self.refuse_server(self.folder, f"127.0.0.1:{farm.port}"))
        self.assertIn("HOST:PORT", self.refuse_server(self.folder, "127.0.0.1:65536"))
        self.assertEqual(farm.bake(pipeline())["state"], "succeeded")

    def test_a_newer_folder_is_refused_untouched(self):
        farm = self.farm(0)
        farm.end(farm.server)
        with contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as database:
            database.execute("PRAGMA user_version = 1000")
        (farm.data / "tmp/kept").touch()

        def state():
            return {path: path.stat().st_mtime_ns for path in [farm.data, *farm.data.rglob("*")]}
        before = state()
        self.assertIn("newer", self.refuse_server(farm.data))
        self.assertEqual(state(), before)

    def test_someone_elses_folders_are_not_emptied(self):
        (self.folder / "tmp").mkdir()
        (self.folder / "tmp/notes").touch()
        self.assertIn("another data folder", self.refuse_server(self.folder))
        self.assertTrue((self.folder / "tmp/notes").exists())

    def test_a_worker_says_why_it_cannot_join(self):
        url = self.farm(0).url
        self.assertIn("token", self.refusal("bakefarm-worker", "--server", url, BAKEFARM_TOKEN="x"))
        self.assertIn("BAKEFARM_TOKEN", self.refusal("bakefarm-worker", "--server", url, status=2))
        self.assertIn("--threads", self.refusal("bakefarm-worker", "--threads", 0, status=2))


if __name__ == "__main__":
    unittest.main()
