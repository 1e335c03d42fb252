#!/usr/bin/python3
"""The public REST API, with a fake baker."""
import io
import json
import random
import socket
import unittest
import zipfile
from datetime import datetime, timezone

from harness import (BOUNDARY, Answer, FarmTest, artifact, encode_form, hashes, sha256, stage,
                     wait_until)

ECHO = {"outputs": [artifact("echo.json")]}
SCENE = ("scene", "level.json", json.dumps(ECHO))


def echo(farm, parts):
    """What the import was given."""
    answer = farm.post_form(parts)
    assert answer.status == 201, answer.body
    return json.loads(farm.artifact(farm.wait(answer.json["id"])["id"], "echo.json"))


class Access(FarmTest):
    def test_a_token_must_come_as_a_bearer(self):
        farm = self.farm(0)
        for header in (None, "Bearer ", "Basic " + farm.token):
            answer = farm.request("GET", "/jobs", headers={"Authorization": header})
            self.assert_problem(answer, 401, "token")
            self.assertEqual(answer.headers["WWW-Authenticate"], "Bearer")

    def test_the_token_is_private_and_stored_only_as_a_hash(self):
        farm = self.farm(0)
        self.assertEqual((farm.data / "admin.token").stat().st_mode & 0o777, 0o600)
        stored = b"".join(path.read_bytes() for path in farm.data.glob("bakefarm.db*"))
        self.assertNotIn(farm.token.encode(), stored)
        self.assertIn(sha256(farm.token.encode()).encode(), stored)

    def test_deleting_the_token_file_replaces_the_token(self):
        farm = self.farm(0)
        old = farm.token
        farm.end(farm.server)
        (farm.data / "admin.token").unlink()
        farm.start_server()
        farm.get("/jobs")
        self.assert_problem(
            farm.request("GET", "/jobs", headers={"Authorization": f"Bearer {old}"}), 401)

    def test_the_dashboard_needs_no_token_and_is_confined(self):
        connection = self.farm(0).connect()
        self.addCleanup(connection.close)
        connection.request("GET", "/")
        page = Answer(connection.getresponse())
        self.assertEqual((page.status, page.headers.get_content_type()), (200, "text/html"))
        self.assertIn("default-src 'none';", page.headers["Content-Security-Policy"])
        self.assertEqual(page.headers["X-Content-Type-Options"], "nosniff")
        connection.request("GET", "/../admin.token")
        self.assert_problem(Answer(connection.getresponse()), 404)

    def test_unknown_routes_methods_and_jobs(self):
        farm = self.farm(0)
        self.assert_problem(farm.request("GET", "/job"), 404, "/job")
        answer = farm.request("PUT", "/jobs")
        self.assert_problem(answer, 405, "PUT")
        self.assertEqual(answer.headers["Allow"], "POST, GET")
        for route in ("GET ", "GET ?wait=5", "DELETE ", "POST /cancel", "GET /events",
                      "GET /artifacts/a", "GET /artifacts.zip"):
            method, rest = route.split(" ")
            self.assert_problem(farm.request(method, "/jobs/x'%ff" + rest), 404, "no job x'?")


class Submitting(FarmTest):
    def test_a_new_job(self):
        farm = self.farm(0)
        answer = farm.post_form([("scene", "maps/scène 灯.glb", b"x")])
        job = answer.json
        self.assertEqual((answer.status, answer.headers["Location"]),
                         (201, "jobs/" + job.pop("id")))
        age = datetime.now(timezone.utc) - datetime.strptime(job.pop("created_at"),
                                                             "%Y-%m-%dT%H:%M:%S.%f%z")
        self.assertLess(abs(age.total_seconds()), 600)
        self.assertEqual(job.pop("timings")["stages"], [])
        self.assertEqual(job, {
            "name": "scène 灯.glb", "state": "queued", "warnings": [], "missing_files": [],
            "progress": {"fraction": 0, "message": "Waiting for a worker", "eta_seconds": None},
            "labels": {}, "submitter": "admin", "previews": [],
            "priority": 0, "paused": False, "waiting": "No worker is connected",
            "error": None, "artifacts": []})
        name = "'); DROP TABLE jobs; <b>"
        self.assertEqual(farm.job(farm.submit(ECHO, name=name))["name"], name)

    def test_files_arrive_whole_and_in_order(self):
        data = random.Random(1).randbytes(3_000_000) + f"\r\n--{BOUNDARY[:-1]}".encode()
        scene = json.dumps({"plan": [stage("echo", 1, ["upload"], **ECHO)]}).encode()
        seen = echo(self.farm(), [
            ("file", "tex/grön wall.png", data), ("scene", "level.json", scene),
            ("file", "empty", b""),
            ("file", "", b""), ("lightmap", "a%22b.exr", b"1"), ("lights", "[]"),
            ("file", "tex/grön wall.png", data), ("sky.image", "sky.hdr", b"2")])
        self.assertEqual([item[2:] for item in seen["inputs"]], [
            ["file/tex/grön wall.png", sha256(data)],
            ["scene/level.json", sha256(scene)], ["file/empty", sha256(b"")],
            ['lightmap/a"b.exr', sha256(b"1")], ["lights/lights.json", sha256(b"[]")],
            ["sky/sky.hdr", sha256(b"2")]])
        self.assertEqual(seen["settings"]["sky"]["image"], "sky.hdr")
        self.assertFalse(seen["has_token"])

    def test_a_form_may_be_cut_into_packets_anywhere(self):
        farm = self.farm()
        parts = [("file", "a", b""), ("file", "b", b"bb"), SCENE, ("seed", 3), ("file", "c", b"c")]
        body, whole, choice = encode_form(parts), echo(farm, parts), random.Random(2)
        for _ in range(10):
            cuts = [0, *sorted(choice.sample(range(1, len(body)), 120)), len(body)]
            answer = farm.request(
                "POST", "/jobs", (body[start:end] for start, end in zip(cuts, cuts[1:])),
                {"Content-Type": f'multipart/form-data; boundary="{BOUNDARY}"'})
            job = farm.wait(answer.json["id"])
            self.assertEqual(json.loads(farm.artifact(job["id"], "echo.json")), whole)

    def test_dotted_keys_override_settings_in_any_order(self):
        given = b'\xef\xbb\xbf{"seed": 1,\r\n "lightmap": {"size": 64, "margin": 3}}'
        settings = echo(self.farm(), [("lightmap.size", 128), SCENE,
                                      ("settings", "job.json", given)])["settings"]
        self.assertEqual((settings["seed"], settings["lightmap"]["size"],
                          settings["lightmap"]["margin"], settings["quality"]),
                         (1, 128, 3, "standard"))

    def test_bad_forms_are_refused_and_leave_nothing(self):
        farm = self.farm(0)
        large = ("file", "large", bytes(2_000_000))
        for parts, status, *words in [
            ([("quality", "draft")], 400, "scene is missing"),
            ([("scene", "level.glb")], 400, "scene", "@FILE"),
            ([SCENE, ("scene", "other.glb", b"x")], 400, "scene is given twice"),
            ([("lightmap.sise", 64), SCENE, large], 400, "lightmap.sise", "lightmap.size"),
            ([SCENE, ("bounces", 65)], 400, "bounces", "64"),
            ([SCENE, ("settings", '{"seed": ')], 400, "settings", "line 1"),
            ([SCENE, ("settings", '{"qualty": 1}')], 400, "qualty", "quality"),
            ([SCENE, ("settings", "[]")], 400, "settings"),
            ([SCENE, ("file", "a", b"1"), ("file", "a", b"2")], 400, "two different files", "a"),
            ([SCENE, ("file", "gr\udcf6n", b"1")], 400, "file", "UTF-8"),
            ([SCENE, ("file", "x" * 1025, b"1")], 400, "file", "1024"),
            ([SCENE, ("name", "a\x1b[2J")], 400, "name", "control"),
            ([SCENE, ("name", b"a\0b")], 400, "name"),
            ([SCENE, ("texture", *large[1:])], 413, "texture"),
            ([SCENE] + [("seed", 1)] * 10000, 413, "10000"),
            (encode_form([SCENE, large])[:-1000], 400, "cut off"),
            (b"not a form", 400),
        ]:
            with self.subTest(words):
                self.assert_problem(farm.post_form(parts), status, *words)
        self.assert_problem(farm.request("POST", "/jobs", {"scene": 1}), 400, "multipart")
        self.assert_problem(farm.request("POST", "/jobs", headers={"Content-Length": 17 << 30}),
                            413, "16 GiB")
        self.assertEqual((farm.get("/jobs").json["jobs"], farm.blobs()), ([], set()))
        wait_until(lambda: not list((farm.data / "tmp").iterdir()), "partial files are gone")

    def test_an_abandoned_upload_leaves_nothing(self):
        farm = self.farm(0)
        body = encode_form([SCENE, ("file", "large", bytes(1_000_000))])
        connection = farm.send("POST", "/jobs", body[:-1000], {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": len(body)})
        scratch = farm.data / "tmp"
        wait_until(lambda: sum(path.stat().st_size for path in scratch.iterdir()) > 900_000,
                   "the upload is on the disk")
        farm.get("/jobs")
        connection.sock.shutdown(socket.SHUT_RDWR)
        connection.close()
        wait_until(lambda: not list(scratch.iterdir()), "partial files are gone")
        self.assertEqual(farm.get("/jobs").json["jobs"], [])

    def test_the_settings_table_is_served(self):
        rows = {row["key"]: row for row in self.farm(0).get("/settings").json["settings"]}
        self.assertEqual(rows["lightmap.size"]["default"], 2048)


class Reading(FarmTest):
    def test_pages_are_newest_first_and_outlast_deletion(self):
        farm = self.farm(0)
        ids = [farm.submit(ECHO) for _ in range(5)][::-1]
        first = farm.get("/jobs?limit=3").json
        farm.request("DELETE", f"/jobs/{ids[2]}")
        second = farm.get(f"/jobs?limit=2&cursor={first['next']}").json
        self.assertEqual([job["id"] for job in first["jobs"] + second["jobs"]], ids)
        self.assertIsNone(second["next"])
        for query in ("limit=0", "limit=501", "limit=nan", "cursor=x"):
            self.assert_problem(farm.request("GET", "/jobs?" + query), 400, query.split("=")[0])

    def test_wait_ends_with_its_time_or_with_the_job(self):
        farm, gate = self.farm(), self.gate()
        job = farm.submit({"gate": gate.path})
        gate.wait_for(1)
        self.assertEqual(farm.get(f"/jobs/{job}?wait=0.1").json["state"], "running")
        self.assert_problem(farm.request("GET", f"/jobs/{job}?wait=601"), 400, "wait", "600")
        waiting = farm.send("GET", f"/jobs/{job}?wait=600")
        self.addCleanup(waiting.close)
        gate.open()
        self.assertEqual(Answer(waiting.getresponse()).json["state"], "succeeded")

    def test_events_show_every_stage_whenever_they_are_read(self):
        farm = self.farm(0)
        job = farm.submit({"plan": [
            stage("cells", 4, units=16384, activity="Baking cell", share=0.5),
            stage("none", 0, ["cells"]), stage("write", 1, ["none"], **ECHO)]})
        early = farm.events(job)
        self.assertEqual(next(early)["state"], "queued")
        farm.start_worker()
        final = farm.wait(job)
        for events in (list(early), list(farm.events(job))):
            self.assertEqual(events[-1], final)
            self.assertEqual({event["state"] for event in events[:-1]}, {"running"})
            fractions = [event["progress"]["fraction"] for event in events]
            self.assertEqual((fractions, fractions[-1]), (sorted(fractions), 1))
            messages = iter(event["progress"]["message"] for event in events)
            for message in ("Importing scene", "Baking cell 65536 / 65536", "Doing none",
                            "Doing write", "Done"):
                self.assertIn(message, messages)
        self.assertEqual([item["name"] for item in final["timings"]["stages"]],
                         ["import", "cells", "none", "write"])

    def test_progress_counts_within_a_chunk(self):
        farm, gate = self.farm(), self.gate()
        job = farm.submit({"missing_files": ["a.png"], "plan": [
            stage("cells", 2, units=100, activity="Baking cell", share=0.8, gate=gate.path)]})
        gate.open(0)
        seen = next(event for event in farm.events(job)
                    if event["progress"]["message"] == "Baking cell 150 / 200")
        self.assertAlmostEqual(seen["progress"]["fraction"], 0.01 + 0.8 * 0.75)
        self.assertGreaterEqual(seen["progress"]["eta_seconds"], 0)
        self.assertEqual((seen["state"], seen["missing_files"]), ("running", ["a.png"]))

    def test_warnings_are_in_the_order_of_the_plan_not_of_time(self):
        farm, gate = self.farm(2), self.gate()
        job = farm.submit({"warnings": ["z", "a"], "plan": [
            stage("slow", 1, gate=gate.path, warnings=["slow", "both", "z"]),
            stage("quick", 2, warnings=["quick {chunk}", "both"])]})
        gate.wait_for(1)
        wait_until(lambda: "quick 1" in farm.job(job)["warnings"], "a quick chunk has warned")
        gate.open()
        self.assertEqual(farm.wait(job)["warnings"],
                         ["z", "a", "slow", "both", "quick 0", "quick 1"])

    def test_artifacts_singly_and_as_a_zip(self):
        farm = self.farm()
        script = {"outputs": [artifact("b é%.png", size=300_000), artifact("a", size=0),
                              {"name": "private"}]}
        job = farm.bake(script)
        files = {name: farm.artifact(job["id"], name) for name in hashes(job)}
        self.assertEqual(job["artifacts"], [
            {"name": name, "size": len(files[name]), "sha256": sha256(files[name])}
            for name in ("a", "b é%.png")])
        packed = farm.get(f"/jobs/{job['id']}/artifacts.zip").body
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            self.assertEqual({name: archive.read(name) for name in archive.namelist()}, files)
            self.assertEqual({item.date_time[0] for item in archive.infolist()}, {1980})
        self.assertEqual(farm.get(f"/jobs/{farm.bake(script)['id']}/artifacts.zip").body, packed)
        for name in ("private", "..%2Fadmin.token", hashes(job)["a"]):
            self.assert_problem(farm.request("GET", f"/jobs/{job['id']}/artifacts/{name}"), 404)
        failed = farm.bake({"error": {"code": "bad_input", "message": "mesh Wall is bad"}})
        self.assertEqual(failed["error"], {"code": "bad_input", "message": "mesh Wall is bad"})
        self.assert_problem(farm.request("GET", f"/jobs/{failed['id']}/artifacts.zip"), 409)


class Ending(FarmTest):
    def test_cancel_ends_the_stream_and_is_repeatable(self):
        farm = self.farm(0)
        job = farm.submit(ECHO)
        events = farm.events(job)
        for _ in range(2):
            self.assertEqual(farm.request("POST", f"/jobs/{job}/cancel").json["state"], "cancelled")
        self.assertEqual(list(events)[-1]["state"], "cancelled")
        farm.start_worker()
        done = farm.bake(ECHO)["id"]
        self.assert_problem(farm.request("POST", f"/jobs/{done}/cancel"), 409, "succeeded")
        self.assertEqual(farm.job(job)["timings"]["stages"], [])

    def test_blobs_go_with_their_last_owner(self):
        farm = self.farm()
        script = {"outputs": [{"name": "scratch"}], "plan": [stage("write", 1, ["import"], **ECHO)]}
        first, second = farm.bake(script), farm.bake(script)
        kept = {sha256(json.dumps(script).encode()), hashes(first)["echo.json"]}
        wait_until(lambda: farm.blobs() == kept, "the intermediates are gone")
        self.assertEqual(farm.request("DELETE", f"/jobs/{first['id']}").status, 204)
        self.assert_problem(farm.request("GET", f"/jobs/{first['id']}"), 404)
        self.assertEqual(sha256(farm.artifact(second["id"], "echo.json")),
                         hashes(second)["echo.json"])
        farm.request("DELETE", f"/jobs/{second['id']}")
        self.assertEqual(farm.blobs(), set())

    def test_deleting_a_running_job_ends_its_stream(self):
        farm, gate = self.farm(), self.gate()
        job = farm.submit({"outputs": [{"name": "a"}], "plan": [stage("wait", gate=gate.path)]})
        gate.wait_for(1)
        events = farm.events(job)
        next(events)
        farm.request("DELETE", f"/jobs/{job}")
        self.assertEqual(({event["state"] for event in events}, farm.blobs()), ({"running"}, set()))
        self.assertEqual(farm.bake(ECHO)["state"], "succeeded")

    def test_the_server_stops_with_streams_and_waits_open(self):
        farm = self.farm(0)
        job = farm.submit(ECHO)
        waiting = farm.send("GET", f"/jobs/{job}?wait=600")
        self.addCleanup(waiting.close)
        streams = [farm.events(job) for _ in range(20)]
        self.assertEqual({next(stream)["state"] for stream in streams}, {"queued"})
        self.assertEqual(farm.end(farm.server), 0)


if __name__ == "__main__":
    unittest.main()
