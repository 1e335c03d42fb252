#!/usr/bin/python3
"""Finding jobs, and running a farm: events, downloads, logs, metrics, retention and backup."""
import io
import json
import random
import re
import shutil
import subprocess
import tarfile
import unittest
import zipfile
from urllib.parse import urlencode

from harness import TIMEOUT, Answer, artifact, hashes, sha256, stage, wait_until
from test_client import ClientTest

ECHO = {"outputs": [artifact("echo.json")]}
FAILING = {"error": {"code": "bad_input", "message": "mesh Wall\nis bad"}}
BRANCHES = ["main", "m*", "ma[i]n", "a=b, {c}\\", '","map":"1']


def ids_of(farm, query=""):
    return [job["id"] for job in farm.get("/jobs?" + query).json["jobs"]]


class Finding(ClientTest):
    def test_filters_and_pages_agree_with_a_plain_search(self):
        farm, choice, jobs = self.farm(0), random.Random(3), []
        farm.grant("submitter", "rival").submit(ECHO, ("label", "branch=main"), name="Straße 1")
        for _ in range(30):
            labels = {key: choice.choice(values) for key, values in (
                ("branch", BRANCHES), ("map", ["1", "2", ""])) if choice.random() < 0.8}
            job = farm.submit(ECHO, *(("label", "=".join(pair)) for pair in labels.items()),
                              name=choice.choice(["Straße 1", "GRÖN 100%", "grön_2"]))
            if choice.random() < 0.5:
                farm.request("POST", f"/jobs/{job}/cancel")
            jobs.insert(0, farm.job(job))
            self.assertEqual(jobs[0]["labels"], labels)
        searches = {"": "", "STRASSE": "Straße", "gro\u0308n": "(?i)grön", "%": "%", "n_": "n_"}
        for _ in range(150):
            search = choice.choice(list(searches))
            states = choice.choice(["queued", "cancelled", "queued,cancelled,failed"])
            labels = choice.sample([("branch", choice.choice(BRANCHES)),
                                    ("map", choice.choice(["1", "", "9"]))], choice.randint(0, 2))
            query = urlencode([("search", search), ("state", states), ("limit", 4),
                               *(("label", "=".join(pair)) for pair in labels)])
            found, cursor = [], 10 ** 9
            while cursor:
                page = farm.get(f"/jobs?{query}&cursor={cursor}").json
                found, cursor = found + [job["id"] for job in page["jobs"]], page["next"]
            self.assertEqual(found, [
                job["id"] for job in jobs if re.search(searches[search], job["name"])
                and job["state"] in states and set(labels) <= job["labels"].items()], query)
        for query in ("state=done", "state=queued,", "label=main", "label=a=1&label=a=2"):
            self.assert_problem(farm.request("GET", "/jobs?" + query), 400, query[:5])

    def test_the_newest_success_of_a_label(self):
        farm = self.join()
        farm.bake(ECHO, ("label", "branch=main"))
        self.bake(ECHO, "--label", "branch=main", "--set", "seed=5", "--priority", "7")
        wanted = ids_of(farm)[0]
        farm.bake(FAILING, ("label", "branch=main"))
        other = farm.bake(ECHO, ("label", "branch=test"))["id"]
        job = farm.get("/jobs/latest?label=branch=main").json
        self.assertEqual((job["id"], job["priority"], farm.job("latest")["id"]), (wanted, 7, other))
        self.assert_problem(farm.request("GET", "/jobs/latest?label=branch=none"), 404, "labels")
        self.assert_problem(farm.request("DELETE", "/jobs/latest"), 404)
        shutil.rmtree(self.out)
        self.command("fetch", "latest", "--label", "branch=main", "-o", self.out)
        self.assertEqual(self.echo()["settings"]["seed"], 5)
        self.command("jobs", "--label", "branch=main", "--state", "failed", "--search", "LEVEL")
        self.assertRegex(self.printed, r"NAME\n\w+ +failed .*\n$")

    def test_one_stream_follows_all_of_a_projects_jobs(self):
        farm, gate = self.farm(), self.gate()
        feed, unread = farm.feed(), farm.feed()
        self.addCleanup(unread.close)
        farm.grant("submitter", "rival").bake(ECHO)
        slow = farm.submit({"plan": [stage("cells", units=10, gate=gate.path)]})
        seen = {}

        def read_until(condition):
            for event in feed:
                seen[event["id"]] = event
                if condition(event):
                    return
            self.fail("the stream ended")
        read_until(lambda event: event["progress"]["message"] == "Doing cells 5 / 10")
        doomed = farm.submit(ECHO)
        farm.request("DELETE", f"/jobs/{doomed}")
        read_until(lambda event: event == {"id": doomed})
        gate.open()
        read_until(lambda event: event["state"] == "succeeded")
        self.assertEqual(seen, {slow: farm.job(slow), doomed: {"id": doomed}})
        self.assertEqual(farm.end(farm.server), 0)

    def test_previews_outlast_the_job_and_are_no_results(self):
        farm = self.farm()
        job = farm.bake({"outputs": [{"name": "preview/a.png"}, {"name": "scratch"}]})
        picture = farm.get(f"/jobs/{job['id']}/previews/a.png")
        self.assertEqual((job["artifacts"], job["previews"]), ([], [
            {"name": "a.png", "size": len(picture.body), "sha256": sha256(picture.body)}]))

    def test_ranges_and_tags(self):
        farm = self.farm()
        job = farm.bake({"outputs": [artifact("a é", size=6_000_000), artifact("b", size=0)]})["id"]
        for name in ("artifacts/a%20%C3%A9", "artifacts.zip"):
            def get(**headers):
                return farm.request("GET", f"/jobs/{job}/{name}", headers={
                    key.replace("_", "-"): value for key, value in headers.items()})
            whole = get()
            size, tag = len(whole.body), whole.headers["ETag"]
            self.assertEqual(whole.headers["Content-Length"], str(size))
            for asked, first, last in [("0-0", 0, 0), ("10-99", 10, 99), ("-7", size - 7, size - 1),
                                       ("5000000-9999999", 5_000_000, size - 1),
                                       (f"{size - 1}-", size - 1, size - 1)]:
                part = get(Range=f"bytes={asked}", If_Range=tag)
                self.assertEqual((part.status, part.headers["Content-Range"], part.body),
                                 (206, f"bytes {first}-{last}/{size}", whole.body[first:last + 1]))
            for headers in ({"Range": "bytes=5-1"}, {"Range": "bytes=0-1,5-6"},
                            {"Range": "bytes=-"}, {"If_None_Match": '"old"'},
                            {"Range": "bytes=1-", "If_Range": '"old"'}):
                answer = get(**headers)
                self.assertEqual((answer.status, len(answer.body)), (200, size))
            self.assertEqual(get(If_None_Match=f'"old", W/{tag}').status, 304)
            past = get(Range=f"bytes={size}-")
            self.assertEqual((past.status, past.headers["Content-Range"]), (416, f"bytes */{size}"))
        self.assertIsNone(zipfile.ZipFile(io.BytesIO(whole.body)).testzip())


class Watching(ClientTest):
    def get_outside_the_api(self, farm, path, **headers):
        connection = farm.connect()
        self.addCleanup(connection.close)
        connection.request("GET", path, headers=headers)
        return Answer(connection.getresponse())

    def test_health_and_metrics(self):
        farm, gate = self.farm(), self.gate()
        self.assertEqual(self.get_outside_the_api(farm, "/healthz").json, {"status": "ok"})
        farm.bake(FAILING)
        farm.request("GET", "/jobs/none")
        farm.submit({"gate": gate.path})
        gate.wait_for(1)
        farm.submit(ECHO)
        text = self.get_outside_the_api(farm, "/metrics",
                                        Authorization=f"Bearer {farm.token}").body.decode()
        self.assertRegex(text, r"^(# TYPE (\w+) (gauge|counter)\n(\2(\{.*\})? [\d.e+]+\n)+)+$")
        values = dict(line.removeprefix("bakefarm_").split() for line in text.splitlines()
                      if line[0] != "#")
        for name in ("jobs_queued", "jobs_running", "jobs_failed", "chunks_queued", "workers",
                     'http_responses_total{code="4xx"}'):
            self.assertEqual(values[name], "1", name)
        self.assertGreater(float(values["process_resident_memory_bytes"]), 1e6)

    def test_the_commands_that_steer(self):
        farm = self.join()
        worker = wait_until(lambda: farm.get("/workers").json["workers"], "it joins")[0]["id"]
        self.command("worker", "drain", worker)
        self.command("worker", "list")
        self.assertRegex(self.printed, rf"\n{worker} .* drained ")
        job = farm.submit(ECHO)
        for command in ("cancel", "retry", "pause"):
            self.command(command, job)
        self.command("worker", "resume", worker)
        self.assertEqual((farm.job(job)["state"], farm.job(job)["paused"]), ("queued", True))
        self.command("resume", job)
        self.assertEqual(farm.wait(job)["state"], "succeeded")

    def test_logs(self):
        farm = self.join()
        job = farm.bake({"plan": [stage("cells", 2), stage("end", 1, ["cells"], **FAILING)]})["id"]
        self.command("log", job)
        self.assertRegex(self.printed, "(?s)" + ".*".join([
            'submitted by admin as "level.json"', "stage import finished",
            "stage cells started, with 2 chunks", r"Z failed: mesh Wall\?is bad\n$"]))
        farm.request("GET", "/jobs/a%0Aforged")
        farm.end(farm.server)
        log = farm.log.read_text()
        self.assertIn(f"job {job} project=default failed: mesh", log)
        self.assertIn("client=127.0.0.1 project=default token=admin status=201 POST /api/v1/jobs\n",
                      log)
        self.assertRegex(log, r"status=404 GET /api/v1/jobs/a\?forged")
        self.assertNotIn(farm.token, log)

    def check(self, value, schema, schemas):
        """The part of JSON Schema that the document uses, with no key allowed that it lacks."""
        if "$ref" in schema:
            return self.check(value, schemas[schema["$ref"].split("/")[-1]], schemas)
        if "anyOf" in schema:
            return (value == schema["anyOf"][1].get("const")
                    or self.check(value, schema["anyOf"][0], schemas))
        self.assertIsInstance(value, {"object": dict, "array": list, "string": str, "integer": int,
                                      "number": (int, float), "boolean": bool}[schema["type"]])
        self.assertIn(value, schema.get("enum", [value]))
        for item in value if "items" in schema else ():
            self.check(item, schema["items"], schemas)
        for key in value if "properties" in schema else ():
            self.check(value[key], schema["properties"][key], schemas)

    def test_the_openapi_document_describes_the_answers(self):
        farm = self.farm()
        document = farm.get("/openapi.json").json
        schemas = document["components"]["schemas"]
        named = re.findall(r'/schemas/(\w+)"', json.dumps(document))
        self.assertLessEqual(set(named), set(schemas))
        farm.bake(FAILING)
        job = farm.bake(ECHO, ("label", "a=b"))
        self.assertEqual(set(job), set(schemas["Job"]["properties"]))
        self.assertEqual(schemas["Submission"]["properties"]["lightmap.size"]["default"], 2048)
        for path, operations in document["paths"].items():
            answer = operations.get("get", {}).get("responses", {}).get("200", {})
            if "application/json" in answer.get("content", {}) and path.startswith("/api"):
                with self.subTest(path):
                    self.check(farm.get(path.removeprefix("/api/v1").format(job=job["id"])).json,
                               answer["content"]["application/json"]["schema"], schemas)


class Keeping(ClientTest):
    def test_retention_by_count_and_by_age(self):
        farm = self.farm()
        rival = farm.grant("submitter", "rival")
        spared = rival.bake(ECHO)["id"]
        jobs = [farm.bake(ECHO, seed=seed) for seed in (1, 2, 3, 4)]
        running = farm.submit({"gate": self.gate().path})
        farm.request("PATCH", "/projects/default", {"keep_jobs": 2, "keep_days": 1})
        wait_until(lambda: hashes(jobs[1])["echo.json"] not in farm.blobs(), "old results are gone")
        self.assertEqual(ids_of(farm), [running, jobs[3]["id"], jobs[2]["id"]])
        farm.request("PATCH", "/projects/default", {"keep_days": 1e-9})
        wait_until(lambda: ids_of(farm) == [running], "all ended jobs are gone")
        self.assertEqual(ids_of(rival), [spared])

    def restore(self, backup, folder, status=0):
        done = subprocess.run([self.programs / "bakefarm-server", "--data", folder, "--restore",
                               backup], capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Sanitizer", done.stderr)
        return done.stderr

    def replace_data(self, farm, backup):
        farm.end(farm.server)
        shutil.rmtree(farm.data)
        self.restore(backup, farm.data)
        farm.start_server()

    def test_a_restored_backup_serves_every_old_artifact(self):
        farm, gate = self.farm(1, "--cache", "1G"), self.gate()
        self.env.update(BAKEFARM_SERVER=farm.url, BAKEFARM_TOKEN=farm.token)
        owners = [farm.grant("submitter", project) for project in ("studio", "rival")]
        script = {"outputs": [artifact("a", size=200_000), {"name": "scratch"}],
                  "plan": [stage("write", 2, ["import"], outputs=[artifact("b{chunk}")])]}
        jobs = [(owner, owner.bake(script, seed=seed)) for owner in owners for seed in (1, 2)]
        running = farm.submit({"outputs": [{"name": "scratch"}], "plan": [
            stage("slow", 1, ["import"], gate=gate.path, **ECHO)]})
        gate.wait_for(1)
        self.command("backup", "-o", "farm.tar")
        self.assertEqual((self.folder / "farm.tar").stat().st_mode & 0o777, 0o600)
        gate.open()
        finished = hashes(farm.wait(running))
        self.replace_data(farm, self.folder / "farm.tar")
        for owner, job in jobs:
            self.assertEqual(owner.job(job["id"]), job)
            for name, expected in hashes(job).items():
                self.assertEqual(sha256(owner.artifact(job["id"], name)), expected)
        self.assertEqual(hashes(farm.wait(running)), finished)
        self.assertNotIn(b"damaged", farm.get(f"/jobs/{running}/log").body)
        again = owners[0].bake(script, seed=1)
        self.assertEqual(hashes(again), hashes(jobs[0][1]))
        self.assertFalse(any(item["reused"] for item in again["timings"]["stages"]))

    def test_a_job_that_is_deleted_during_a_backup_is_whole_in_it(self):
        farm = self.farm()
        job = farm.bake({"outputs": [artifact(key, size=5_000_000 + ord(key)) for key in "abcd"]})
        connection = farm.send("GET", "/backup")
        self.addCleanup(connection.close)
        answer = connection.getresponse()
        farm.request("DELETE", f"/jobs/{job['id']}")
        (self.folder / "farm.tar").write_bytes(answer.read())
        wait_until(lambda: not farm.blobs() and not list(farm.data.glob("tmp/backup-*")),
                   "the blobs go after all")
        self.replace_data(farm, self.folder / "farm.tar")
        self.assertEqual({name: sha256(farm.artifact(job["id"], name)) for name in "abcd"},
                         hashes(job))
        farm.request("DELETE", f"/jobs/{job['id']}")
        self.assertEqual(farm.blobs(), set())

    def test_a_bad_backup_is_named_and_overwrites_nothing(self):
        farm, path, folder = self.farm(), self.folder / "farm.tar", self.folder / "restored"
        job = farm.bake({"outputs": [artifact("a", size=5000)]})
        whole = farm.get("/backup").body
        with tarfile.open(fileobj=io.BytesIO(whole)) as archive:
            blob = archive.getmember("blobs/" + hashes(job)["a"])
            database = archive.getmember("bakefarm.db")
        path.write_bytes(whole)
        self.assertIn("new or empty", self.restore(path, farm.data, 1))
        for content in (whole[:database.offset], whole[:database.offset_data + 9], b"", b"x" * 999):
            path.write_bytes(content)
            self.assertIn(f"cannot restore {path}", self.restore(path, folder, 1))
            self.assertEqual(list(folder.iterdir()), [])
        path.write_bytes(whole[:blob.offset_data] + b"!" + whole[blob.offset_data + 1:])
        self.assertIn(hashes(job)["a"], self.restore(path, folder, 1))
        self.assertEqual((len(list(folder.glob("blobs/*"))), (folder / "bakefarm.db").exists()),
                         (1, True))


if __name__ == "__main__":
    unittest.main()
