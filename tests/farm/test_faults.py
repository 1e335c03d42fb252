#!/usr/bin/python3
"""Damaged files, full disks, cut networks and orderly exits, with real workers and a fake baker."""
import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import unittest

from chaos import pipeline, start_crowd
from harness import (FarmTest, artifact, descendants, environment, hashes, is_running, sha256,
                     stage, wait_until)

MESH_BYTES = 1_500_000
SMALL_DISK = "BAKEFARM_TEST_DISK"


def find_blob(folder, size):
    return next(path for path in folder.iterdir() if path.stat().st_size == size)


def spoil(folder, size=MESH_BYTES):
    """Change a byte of the blob of this size, in place, as a bad disk would."""
    with find_blob(folder, size).open("r+b") as file:
        file.write(b"!")


def remove(folder, size=MESH_BYTES):
    find_blob(folder, size).unlink()


class Damage(FarmTest):
    def test_a_blob_lost_or_spoiled_under_a_running_job_is_made_again(self):
        for local, harm in ((0, spoil), (1, spoil), (1, remove)):
            with self.subTest(local=local, harm=harm):
                farm, gate = self.farm(local), self.gate()
                script = pipeline()
                script["plan"].insert(0, stage("pause", gate=gate.path))
                script["plan"][1]["needs"].append({"stage": "pause"})
                worker = None if local else farm.start_worker()
                job = farm.submit(script)
                gate.wait_for(1)
                # The next worker holds nothing of the first one's.
                farm.end(worker or farm.server, signal.SIGINT)
                harm(farm.data / "blobs")
                gate.open()
                farm.start_server() if local else farm.start_worker()
                self.assertEqual(hashes(farm.wait(job)), hashes(farm.bake(script)))
                self.assertIn(b"mesh is damaged", farm.get(f"/jobs/{job}/log").body)
                self.assertEqual(farm.get("/farm").json["chunks_failed_total"], 0)

    def mended(self, farm, job, name):
        def fetch():
            answer = farm.request("GET", f"/jobs/{job['id']}/artifacts/{name}")
            return answer.status != 503 and answer
        return wait_until(fetch, "it is no longer being made")

    def test_a_spoiled_result_is_never_served_and_is_made_again(self):
        farm, size = self.farm(0, "--cache", "1G"), 5_000_000
        worker = farm.start_worker()
        script = {"outputs": [artifact("map", size=size), artifact("sound")]}
        older, job = farm.bake(script), farm.bake(script)
        farm.request("DELETE", f"/jobs/{older['id']}")
        for harm, path, headers in ((spoil, "artifacts/map", {}), (spoil, "artifacts.zip", {}),
                                    (spoil, "artifacts/map", {"Range": "bytes=0-9"}),
                                    (remove, "artifacts/map", {})):
            with self.subTest(harm=harm, path=path, headers=headers):
                farm.end(worker)
                harm(farm.data / "blobs", size)
                for _ in range(2):
                    self.assert_problem(farm.request("GET", f"/jobs/latest/{path}", None, headers),
                                        503, "map is damaged", "making it again")
                self.assertEqual(len(farm.get("/jobs").json["jobs"]), 2)
                self.assertEqual(sha256(farm.artifact("latest", "sound")), hashes(job)["sound"])
                worker = farm.start_worker()
                self.assertEqual(sha256(self.mended(farm, job, "map").body), hashes(job)["map"])
                self.assertEqual(farm.get("/jobs").json["jobs"], [job])

    def test_a_result_that_cannot_be_made_again_costs_the_job_no_other(self):
        farm = self.farm()
        script = {"outputs": [artifact("map", size=5000), artifact("sound"),
                              {"name": "preview/a.png", "size": 6000}]}
        job = farm.bake(script)
        spoil(farm.data / "blobs", 6000)
        self.assert_problem(farm.request("GET", f"/jobs/{job['id']}/previews/a.png"), 500, "lost")
        self.assertEqual(farm.get("/jobs").json["jobs"], [{**job, "previews": []}])
        for size in (5000, len(json.dumps(script))):
            spoil(farm.data / "blobs", size)
        self.assert_problem(self.mended(farm, job, "map"), 500, "could not make it", "level.json")
        self.assertEqual(sha256(farm.artifact(job["id"], "sound")), hashes(job)["sound"])
        farm.bake(script)
        self.assertEqual(sha256(farm.artifact(job["id"], "map")), hashes(job)["map"])

    def test_a_running_job_takes_nothing_from_another_version_of_the_baker(self):
        farm, gate = self.farm(1, "--cache", "1G"), self.gate()
        job = farm.submit(pipeline(gate=gate.path))
        gate.wait_for(1)
        farm.workers = 0
        for change, state in (("", "done"), ("+older", "open")):
            farm.end(farm.server, signal.SIGINT)
            with contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as store, store:
                store.execute("UPDATE cache SET baker = baker || ?", (change,))
            farm.start_server()
            self.assertEqual(farm.get(f"/jobs/{job}/stages").json["stages"][0]["state"], state)
        gate.open()
        farm.start_worker()
        hashes(farm.wait(job))

    def test_a_spoiled_upload_is_mended_by_sending_it_again(self):
        farm = self.farm(0)
        job = farm.submit({"a": 1})
        spoil(farm.data / "blobs", len('{"a": 1}'))
        farm.start_worker()
        self.assert_failed(farm.wait(job), "scene/level.json", "submit it again")
        self.assertEqual(farm.bake({"a": 1})["state"], "succeeded")
        farm.post(f"/jobs/{job}/retry")
        self.assertEqual(farm.wait(job)["state"], "succeeded")

    def test_a_workers_cache_is_checked_and_bounded(self):
        farm = self.farm(0)
        farm.start_worker(1, "--cache", "2M")
        script, texture = {"outputs": [artifact("inputs")]}, ("file", "a.png", bytes(900_000))
        calm = hashes(farm.bake(script, texture))
        cache, = farm.temporary.glob("*/cache")
        wait_until(lambda: not list(farm.temporary.glob("*/job/*")), "the job's files are gone")
        spoil(cache, 900_000)
        self.assertEqual(hashes(farm.bake(script, texture)), calm)
        self.assertIn("a.png is damaged", farm.log.read_text())
        for index in (1, 2, 3):
            hashes(farm.bake(script, texture, ("file", "b.png", bytes(900_000 + index))))
            sizes = [path.stat().st_size for path in cache.iterdir()]
            self.assertLess(sum(sizes), 2 << 20)
            self.assertIn(900_000, sizes)


class Relay:
    """Passes connections on to a farm, or while it is cut lets nothing through and closes none."""

    def __init__(self, port):
        self.port, self.joined, self.sockets = port, threading.Event(), []
        self.joined.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                pair = [near, socket.create_connection(("127.0.0.1", self.port))]
                self.sockets += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and self.joined.wait():
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def reset(self):
        sockets, self.sockets = self.sockets, []
        for end in sockets:
            with end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.reset()


class Workers(FarmTest):
    def test_a_worker_outlasts_reset_connections_and_a_cut_network(self):
        farm, gate = self.farm(0, "--lease", 2), self.gate()
        relay = Relay(farm.port)
        self.addCleanup(relay.close)
        farm.start_worker(1, "--name", "far", url=relay.url)
        script = pipeline(2, gate=gate.path)
        job = farm.submit(script)
        gate.wait_for(1)
        relay.reset()
        wait_until(lambda: relay.sockets, "the worker is back")
        relay.joined.clear()
        wait_until(lambda: farm.roster()["far"]["state"] == "lost", "the worker is lost")
        self.assertEqual(farm.job(job)["waiting"], "No worker is connected")
        self.assertEqual(len(gate.arrivals()), 1)
        gate.open()
        relay.joined.set()
        self.assertEqual(hashes(farm.wait(job)), hashes(farm.bake(script)))

    def test_sigterm_lets_a_worker_finish_its_chunk_and_start_no_other(self):
        farm, gate = self.farm(0, "--lease", 3600), self.gate()
        worker = farm.start_worker(1, "--name", "a")
        job = farm.submit(pipeline(gate=gate.path))
        gate.wait_for(1)
        worker.terminate()
        wait_until(lambda: farm.roster()["a"]["state"] == "draining", "it drains")
        gate.open()
        self.assertEqual(worker.wait(), 0)
        self.assertEqual(farm.get(f"/jobs/{job}/stages").json["stages"][1]["states"], "dqqq")
        self.assertEqual((farm.roster(), len(gate.arrivals())), ({}, 1))

    def test_a_second_signal_stops_it_at_once(self):
        farm, gate = self.farm(0, "--lease", 3600), self.gate()
        worker = farm.start_worker(1, "--name", "a")
        farm.submit({"gate": gate.path})
        gate.wait_for(1)
        worker.terminate()
        wait_until(lambda: farm.roster()["a"]["state"] == "draining", "it drains")
        self.assertEqual(farm.end(worker), 0)
        self.assertEqual(farm.get("/farm").json["chunks_queued"], 1)

    def test_sigterm_lets_the_servers_own_worker_finish_its_chunk(self):
        farm, gate = self.farm(), self.gate()
        job = farm.submit({"gate": gate.path})
        gate.wait_for(1)
        farm.server.terminate()
        wait_until(lambda: [view["state"] for view in farm.roster().values()] == ["draining"],
                   "it drains")
        gate.open()
        self.assertEqual(farm.server.wait(), 0)
        farm.workers = 0
        farm.start_server()
        self.assertEqual(farm.job(job)["state"], "succeeded")

    def test_a_worker_exits_when_it_has_been_idle_and_not_before(self):
        farm, gate = self.farm(0), self.gate()
        job = farm.submit({"gate": gate.path})
        worker = farm.start_worker(1, "--exit-when-idle", 1)
        gate.wait_for(1)
        self.assertRaises(subprocess.TimeoutExpired, worker.wait, 1.2)
        gate.open()
        self.assertEqual((worker.wait(), farm.roster()), (0, {}))
        self.assertEqual(farm.job(job)["state"], "succeeded")

    def test_a_baker_of_another_version_gets_no_chunk(self):
        farm = self.farm(0)
        job = farm.submit({})
        worker = farm.start_worker(FAKE_VERSION="0.0.1+old")
        worker.wait()
        self.assertEqual(farm.end(worker), 1)
        self.assertIn("bakefarm-baker is version 0.0.1+old", farm.log.read_text())
        self.assertEqual(farm.job(job)["state"], "queued")

    def test_real_workers_tell_their_features_and_a_broken_one_is_set_aside(self):
        farm = self.farm(0)
        farm.start_worker(1, "--name", "broken", FAKE_FAULT="no memory", FAKE_FEATURES="oidn")
        farm.start_worker(1, "--name", "good")
        self.assertEqual(farm.roster(2)["broken"]["features"], ["oidn"])
        hashes(farm.bake(pipeline(12, seconds=0.02)))
        self.assertEqual(farm.roster()["broken"]["state"], "set_aside")

    def test_a_server_that_stood_still_loses_no_worker(self):
        farm, gate = self.farm(0, "--lease", 1), self.gate()
        worker = farm.start_worker()
        job = farm.submit({"gate": gate.path})
        gate.wait_for(1)
        baker, = descendants(worker.pid)
        farm.server.send_signal(signal.SIGSTOP)
        self.assertRaises(subprocess.TimeoutExpired, worker.wait, 1.3)
        farm.server.send_signal(signal.SIGCONT)
        farm.get(f"/jobs/{job}?wait=0.3")
        self.assertTrue(is_running(baker))
        self.assertEqual(farm.get("/farm").json["chunks_lost_total"], 0)


class Crashes(FarmTest):
    def test_a_server_killed_while_it_groups_commits_finishes_every_chunk_once(self):
        farm = self.farm(0)
        jobs = [farm.submit({"job": index}) for index in range(2)]
        with start_crowd(farm, 40, 10, 120, 600, stderr=subprocess.DEVNULL):
            wait_until(lambda: farm.get("/farm").json["chunks_done_total"] > 300, "it is busy")
            farm.kill(farm.server)
        farm.start_server()
        with start_crowd(farm, 40, 10, 120, 600) as crowd:
            states = [farm.wait(job)["state"] for job in jobs]
            crowd.kill()
        self.assertEqual(states, ["succeeded"] * 2)
        self.assertEqual(farm.get("/farm").json["chunks_done_total"], 2 * 601)

    def test_a_job_is_on_the_disk_before_it_is_acknowledged(self):
        farm, trace = self.farm(0), self.folder / "trace"
        if not shutil.which("strace"):
            self.skipTest("strace is missing")
        with subprocess.Popen(["strace", "-f", "-y", "-o", trace, "-p", str(farm.server.pid), "-e",
                               "trace=fsync,fdatasync,sendmsg,sendto"],
                              stderr=subprocess.PIPE) as tracer:
            if b"attached" not in tracer.stderr.readline():
                self.skipTest("this system allows no tracing")
            farm.submit({})
            tracer.terminate()
        self.assertRegex(trace.read_text(),
                         r"(?s)sync\(\d+<\S+/tmp/\.bakefarm-.*sync\(\d+<\S+/blobs>"
                         r".*sync\(\d+<\S+-wal>.*HTTP/1.1 201")


class FullDisk(FarmTest):
    def test_it_refuses_work_damages_nothing_and_recovers(self):
        if SMALL_DISK not in os.environ:
            return self.run_on_small_disk()
        farm, gate = self.farm(0), self.gate()
        farm.end(farm.server)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=80m", "none", farm.data], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", farm.data])
        farm.start_server()
        farm.start_worker()
        old, doomed = farm.bake(pipeline()), farm.bake({"outputs": [artifact("a")]})
        script = pipeline(gate=gate.path)
        job = farm.submit(script)
        gate.wait_for(1)

        filler = farm.data / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        gate.open()
        self.assert_problem(farm.post_form([("scene", "a.json", b"{}")]), 507, "disk is full")
        wait_until(lambda: "keeping the chunk" in farm.log.read_text(), "a result is refused")
        wait_until(lambda: farm.job(job)["waiting"] == "The server's disk is full", "it says why")
        self.assertEqual(farm.request("DELETE", f"/jobs/{doomed['id']}").status, 204)
        farm.kill(farm.server)
        farm.start_server()
        self.assertEqual(sha256(farm.artifact(old["id"], "result")), hashes(old)["result"])

        filler.unlink()
        self.assertEqual(hashes(farm.wait(job)), hashes(farm.bake(script)))
        self.assertEqual(farm.get("/farm").json["chunks_failed_total"], 0)

    def run_on_small_disk(self):
        """Runs this test again where it may mount one, which no other process sees."""
        unshare = ["unshare", "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", self.folder],
                          capture_output=True).returncode:
            self.skipTest("this system allows no private mount")
        done = subprocess.run([*unshare, sys.executable, __file__, "FullDisk"], text=True,
                              env=environment(**{SMALL_DISK: 1}), capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)


if __name__ == "__main__":
    unittest.main()
