#!/usr/bin/python3
"""Sending a file once: uploads that resume, stored files, earlier jobs' files and retries."""
import contextlib
import json
import os
import random
import select
import socket
import sqlite3
import threading
import unittest

from harness import BOUNDARY, Answer, artifact, encode_form, hashes, sha256, wait_until
from test_client import ClientTest

ECHO = {"outputs": [artifact("echo.json")]}
SCENE = ("scene", "level.json", json.dumps(ECHO))
DATA = random.Random(1).randbytes(300_001)


def offset_of(farm, data):
    """None if the farm has all of it."""
    missing = farm.request("POST", "/uploads", {
        "files": [{"sha256": sha256(data), "size": len(data)}]}).json["missing"]
    return missing[0]["offset"] if missing else None


def path_of(data, offset=0):
    return f"/uploads/{sha256(data)}?size={len(data)}&offset={offset}"


def put(farm, data, start=0, end=None):
    return farm.request("PUT", path_of(data, start), data[start:end])


def stored(data, name="a", role="file"):
    return "stored", json.dumps({"role": role, "name": name, "sha256": sha256(data)})


def files_of(farm, job):
    return [(item["role"], item["name"], item["sha256"])
            for item in farm.get(f"/jobs/{job}/files").json["files"]]


class Resuming(ClientTest):
    def test_pieces_of_any_size_outlast_a_crash_of_the_server(self):
        farm, choice, there = self.farm(), random.Random(2), 0
        for step, end in enumerate(sorted(choice.sample(range(1, len(DATA)), 12))):
            self.assertEqual(put(farm, DATA, choice.randint(0, there), end).json["offset"], end)
            if step == 5:
                farm.kill(farm.server)
                farm.start_server()
            there = offset_of(farm, DATA)
            self.assertEqual(there, end)
        self.assert_problem(put(farm, DATA, there + 1), 409, str(there))
        self.assert_problem(farm.post_form([SCENE, stored(DATA)]), 404, "file/a")
        self.assertEqual(put(farm, DATA, there).json["offset"], len(DATA))
        self.assertIsNone(offset_of(farm, DATA))
        job = farm.bake(ECHO, stored(DATA))["id"]
        self.assertEqual(farm.get(f"/jobs/{job}/files/{sha256(DATA)}").body, DATA)
        farm.request("DELETE", f"/jobs/{job}")
        self.assertEqual((farm.blobs(), os.listdir(farm.data / "uploads")), (set(), []))

    def test_a_retry_takes_over_while_the_cut_connection_is_still_open(self):
        farm = self.farm(0)
        stalled = farm.send("PUT", path_of(DATA), DATA[:1000], {"Content-Length": len(DATA)})
        self.addCleanup(stalled.close)
        wait_until(lambda: offset_of(farm, DATA) == 1000, "the first bytes have come")
        self.assertEqual(put(farm, DATA, 1000).json["offset"], len(DATA))
        stalled.send(bytes(len(DATA) - 1000))
        self.assertEqual(Answer(stalled.getresponse()).status, 200)
        self.assertEqual((farm.data / "blobs" / sha256(DATA)).read_bytes(), DATA)

    def test_wrong_bytes_are_dropped_and_empty_files_pass(self):
        farm = self.farm(0)
        self.assert_problem(farm.request("PUT", path_of(DATA), bytes(len(DATA))), 422, "SHA-256")
        self.assertEqual((offset_of(farm, DATA), farm.blobs()), (0, set()))
        self.assert_problem(farm.request("PUT", path_of(DATA), DATA + b"x"), 400, "past the size")
        self.assertEqual((put(farm, b"").status, offset_of(farm, b"")), (200, None))

    def test_a_hash_grants_nothing_across_projects(self):
        farm = self.farm()
        rival, partial = farm.grant("submitter", "rival"), DATA[::-1]
        job = farm.bake(ECHO, ("file", "a", DATA))
        put(farm, partial, 0, 1000)
        result = farm.artifact(job["id"], "echo.json")
        for data in (DATA, result, partial):
            self.assertEqual(offset_of(rival, data), 0)
            self.assert_problem(rival.post_form([SCENE, stored(data)]), 404)
            self.assert_problem(rival.request("DELETE", f"/uploads/{sha256(data)}"), 404)
            self.assert_problem(rival.request("PUT", path_of(data), bytes(len(data))), 422)
            self.assert_problem(put(rival, data, len(data)), 409)
        self.assert_problem(rival.post_form([("from_job", job["id"])]), 404, "from_job")
        self.assert_problem(
            rival.request("GET", f"/jobs/{rival.submit(ECHO)}/files/{sha256(DATA)}"), 404)
        self.assertEqual((offset_of(farm, result), offset_of(farm, partial)), (None, 1000))
        self.assertEqual(farm.get(f"/jobs/{job['id']}/files/{sha256(DATA)}").body, DATA)

    def test_a_lost_file_is_asked_for_again(self):
        farm = self.farm(0)
        job = farm.submit(ECHO, ("file", "a", DATA))
        (farm.data / "blobs" / sha256(DATA)).unlink()
        self.assertEqual(offset_of(farm, DATA), 0)
        put(farm, DATA)
        self.assertEqual(farm.get(f"/jobs/{job}/files/{sha256(DATA)}").body, DATA)

    def test_uploads_that_no_job_takes_go_after_a_day(self):
        farm = self.farm(0)
        put(farm, DATA), put(farm, DATA[::-1], 0, 1000)
        farm.end(farm.server)
        with contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as database, database:
            database.execute("UPDATE uploads SET touched_at = touched_at - 86401")
        for path in (farm.data / "uploads").iterdir():
            os.utime(path, (0, 0))
        farm.start_server()
        put(farm, b"new")
        wait_until(lambda: farm.blobs() == {sha256(b"new")}, "the old blob is gone")
        self.assertEqual(os.listdir(farm.data / "uploads"), [])
        self.assertEqual(farm.get("/projects").json["projects"][0]["bytes"], 3)


class Resubmitting(ClientTest):
    def test_an_earlier_jobs_files_and_settings(self):
        farm = self.farm(0)
        first = farm.submit(ECHO, ("lights", "old", b"1"), ("file", "a", b"2"), ("file", "b", b"3"),
                            ("label", "branch=main"), name="Level", seed=3, bounces=2)
        scene, old, a, b = files_of(farm, first)
        self.assertEqual([item[1] for item in (scene, old, a, b)], ["level.json", "old", "a", "b"])

        def again(*parts):
            job = farm.post_form([("from_job", first), *parts]).json
            settings = farm.get(f"/jobs/{job['id']}/settings").json
            self.assertEqual((job["labels"], settings["resolved"]["quality"]), ({}, "standard"))
            return job["name"], settings["given"], files_of(farm, job["id"])
        self.assertEqual(again(("seed", 4)),
                         ("Level", {"seed": 4, "bounces": 2}, [scene, old, a, b]))
        self.assertEqual(
            again(("settings", "{}"), ("lights", "new", b"4"), ("file", "a", b"5")),
            ("Level", {}, [scene, ("file", "a", sha256(b"5")), b, ("lights", "new", sha256(b"4"))]))
        self.assertEqual(again(("scene", "two.glb", b"6"))[::2],
                         ("two.glb", [old, a, b, ("scene", "two.glb", sha256(b"6"))]))
        listed = farm.get(f"/jobs/{first}/files").json["files"]
        copy = farm.post_form([("stored", json.dumps(listed[:3]))]).json["id"]
        farm.request("DELETE", f"/jobs/{first}")
        self.assertEqual(files_of(farm, copy), [scene, old, a])
        farm.start_worker()
        self.assertEqual(farm.wait(copy)["state"], "succeeded")

    def test_an_idempotency_key_gives_one_job(self):
        farm = self.farm(0)

        def post(who, *parts):
            return who.request("POST", "/jobs", encode_form([SCENE, *parts]), {
                "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
                "Idempotency-Key": "build 7"})
        first = post(farm, ("file", "a", DATA))
        farm.request("PATCH", "/projects/default", {"max_queued": 1})
        farm.kill(farm.server)
        farm.start_server()
        for part in (("file", "a", DATA), stored(DATA)):
            again = post(farm, part)
            self.assertEqual((again.status, again.json["id"], again.headers["Idempotent-Replayed"]),
                             (201, first.json["id"], "true"))
        self.assert_problem(post(farm, stored(DATA), ("seed", 1)), 422, "build 7")
        self.assertNotEqual(post(farm.grant("submitter", "rival")).json["id"], first.json["id"])
        self.assertEqual(len(farm.get("/jobs").json["jobs"]), 1)


class FlakyLink(threading.Thread):
    """Relays one connection at a time to the farm. It cuts the first that carries each of
    `triggers`, changes a byte of the first `garbles` results, and counts the bytes."""
    garbles = 0

    def __init__(self, port, triggers):
        super().__init__(daemon=True)
        self.port, self.triggers, self.carried = port, triggers, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.start()

    def relay(self, near, far):
        while True:
            source = select.select([near, far], [], [])[0][0]
            data = source.recv(1 << 16)
            if cut := [trigger for trigger in self.triggers if trigger in data]:
                self.triggers.remove(cut[0])
            if cut or not data:
                return
            if self.garbles and source is far and b'"has_token"' in data:
                data, self.garbles = data.replace(b'"has_token"', b'"had_token"'), self.garbles - 1
            self.carried += len(data)
            (far if source is near else near).sendall(self.tamper(data))

    def tamper(self, data):
        return data

    def run(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as near, contextlib.suppress(ConnectionError), \
                        socket.create_connection(("127.0.0.1", self.port)) as far:
                    self.relay(near, far)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Client(ClientTest):
    def link(self, farm, *triggers):
        link = FlakyLink(farm.port, list(triggers))
        self.addCleanup(link.close)
        self.env["BAKEFARM_SERVER"] = f"http://127.0.0.1:{link.listener.getsockname()[1]}"
        return link

    def test_a_cut_upload_and_a_lost_answer_cost_little_and_make_one_job(self):
        farm, data = self.join(), bytes(4_000_000) + b"cut here" * 2 + bytes(2_000_000)
        link = self.link(farm, b"cut here", b"201 Created")
        (self.folder / "large").write_bytes(data)
        self.bake(ECHO, "large")
        self.assertEqual((link.triggers, self.echo()["inputs"][1][3]), ([], sha256(data)))
        self.assertLess(link.carried, len(data) + 2_000_000)
        self.assertEqual(len(farm.get("/jobs").json["jobs"]), 1)
        link.carried = 0
        self.bake(ECHO, "large")
        self.assertLess(link.carried, 100_000)

    def test_a_result_that_is_garbled_on_its_way_is_fetched_again(self):
        farm = self.join()
        job, link = farm.bake({"outputs": [artifact("a")]}), self.link(farm)
        link.garbles = 5
        self.command("fetch", job["id"], "-o", self.out, status=1)
        self.assertIn("a: the data is damaged", self.logged)
        self.assertEqual(list(self.out.iterdir()), [])
        self.command("fetch", job["id"], "-o", self.out)
        self.assertEqual(sha256((self.out / "a").read_bytes()), hashes(job)["a"])

    def test_a_cut_download_resumes(self):
        farm = self.join()
        job = farm.bake({"outputs": [artifact("a")]})
        data = bytes(2_000_000) + b"cut here" * 2 + bytes(1000)
        farm.end(farm.server)
        (farm.data / "blobs" / sha256(data)).write_bytes(data)
        with contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as database, database:
            database.execute("UPDATE outputs SET sha256 = ?, size = ? WHERE name = 'a'",
                             [sha256(data), len(data)])
        farm.start_server()
        link = self.link(farm, b"cut here")
        self.command("fetch", job["id"], "-o", self.out)
        self.assertEqual((link.triggers, (self.out / "a").read_bytes()), ([], data))
        self.assertLess(link.carried, len(data) + 100_000)

    def test_files_that_turn_out_to_be_missing_do_not_send_the_scene_again(self):
        farm = self.join()
        link = self.link(farm)
        self.write("maps/a.png")
        self.bake({**ECHO, "wants": ["a.png"], "padding": "x" * 1_000_000})
        self.assertEqual(self.uploads(), ["scene/level.json", "file/a.png"])
        self.assertLess(link.carried, 1_200_000)


if __name__ == "__main__":
    unittest.main()
