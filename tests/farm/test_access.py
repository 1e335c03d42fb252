#!/usr/bin/python3
"""Who may do what, and what the server refuses: tokens, projects, TLS, a proxy and limits."""
import contextlib
import http.client
import json
import os
import random
import select
import shutil
import socket
import subprocess
import unittest
import urllib.request
from urllib.parse import urljoin

from harness import (BOUNDARY, SOURCE, TIMEOUT, Answer, artifact, encode_form, hashes, sha256,
                     wait_until)
from test_client import ClientTest

ECHO = {"outputs": [artifact("echo.json"), {"name": "preview/echo.json"}]}
SCENE = ("scene", "level.json", json.dumps(ECHO))


def list_routes(farm):
    """Each route's method, path and roles, from the OpenAPI document."""
    return [(method.upper(), path, set(operation["x-roles"]))
            for path, operations in farm.get("/openapi.json").json["paths"].items()
            for method, operation in operations.items()]


def call(farm, method, path, token):
    """Return the status, and the body unless it is a stream that would not end."""
    with contextlib.closing(farm.connect()) as connection:
        connection.request(method, path, headers={"Authorization": f"Bearer {token}"} if token
                           else {})
        answer = connection.getresponse()
        endless = answer.headers["Content-Type"] == "text/event-stream"
        return answer.status, b"" if endless else answer.read()


class Roles(ClientTest):
    def test_the_table_gives_no_role_too_much(self):
        for method, path, roles in list_routes(self.farm(0)):
            with self.subTest(f"{method} {path}"):
                part = path.removeprefix("/api/v1").split("/")[1]
                self.assertEqual(not roles, part in ("healthz", "openapi.json"))
                self.assertEqual("worker" in roles, part in ("work", "leases", "whoami", "metrics"))
                if part in ("work", "leases"):
                    self.assertEqual(roles, {"worker", "operator"})
                if part == "backup" or (part == "workers" and method != "GET"):
                    self.assertEqual(roles, {"operator"})
                if part == "tokens" or (part == "projects" and method != "GET"):
                    self.assertLessEqual(roles, {"admin", "operator"})
                if method != "GET":
                    self.assertNotIn("viewer", roles)

    def test_every_route_with_every_role_no_token_and_another_projects(self):
        farm = self.farm()
        people = ("viewer", "submitter", "admin")
        owner = farm.grant("submitter", "studio", "owner")
        callers = [(role, project, farm.grant(role, project).token)
                   for project in ("studio", "rival") for role in people]
        callers += [("operator", "default", farm.token),
                    ("worker", "default", farm.grant("worker").token)]
        revoked = farm.grant("admin", "studio", "gone").token
        farm.request("DELETE", "/tokens/gone?project=studio")
        strangers = (None, revoked, farm.token[:-1], sha256(farm.token.encode()))
        job = owner.bake(ECHO, name="Secret level")
        owner.submit({"gate": self.gate().path}, name="Secret level")
        values = {"job": job["id"], "name": "echo.json", "sha256": sha256(SCENE[2].encode()),
                  "project": "studio", "lease": "none", "worker": "none"}

        for method, pattern, roles in list_routes(farm):
            path = pattern.format_map(values)
            for token in strangers:
                self.assertEqual(call(farm, method, path, token)[0], 401 if roles else 200, path)
            for role, project, token in callers if roles else ():
                with self.subTest(f"{role} of {project}: {method} {pattern}"):
                    changes_own = "{job}" in pattern and method != "GET" and project == "studio"
                    status, body = call(farm, method, pattern.format_map(
                        {**values, "job": owner.submit(ECHO)}) if changes_own else path, token)
                    if role not in roles:
                        self.assertEqual(status, 403, body)
                    elif "{job}" in pattern and project != "studio":
                        self.assertEqual(status, 404, body)
                    elif "{job}" in pattern:
                        self.assertIn(status, (200,) if method == "GET" else (200, 204, 400, 409))
                    else:
                        self.assertIn(status, (200, 204, 400, 404, 409), body)
                    if project != "studio" and not pattern.endswith("/backup"):
                        self.assertNotIn(b"Secret level", body)
                    if project == "rival" and status < 400:
                        self.assertNotIn(b"studio", body)
        self.assertEqual(owner.job(job["id"]), job)

    def test_an_admin_manages_only_its_own_project(self):
        farm = self.farm(0)
        admin, rival = farm.grant("admin", "studio"), farm.grant("viewer", "rival")
        made = admin.request("POST", "/tokens", {"name": "ci", "role": "submitter"}).json
        self.assertEqual((made["project"], made["role"]), ("studio", "submitter"))
        self.assertEqual([item["name"] for item in admin.get("/tokens").json["tokens"]],
                         ["admin-1", "ci"])
        self.assertNotIn(made["token"].encode(), farm.get("/tokens").body + farm.log.read_bytes()
                         + b"".join(path.read_bytes() for path in farm.data.glob("bakefarm.db*")))
        for project in ("rival", "default", "unheard-of"):
            self.assert_problem(admin.request("POST", "/tokens", {
                "name": "spy", "role": "admin", "project": project}), 403, project)
            self.assert_problem(admin.request("DELETE", f"/tokens/viewer-1?project={project}"), 403)
            self.assert_problem(admin.request("PATCH", f"/projects/{project}", {"keep_jobs": 1}),
                                403)
        self.assert_problem(admin.request("POST", "/tokens", {"name": "w", "role": "worker"}), 403)
        self.assert_problem(admin.request("PATCH", "/projects/studio", {"max_bytes": None}), 403)
        self.assertEqual(rival.get("/whoami").json["project"], "rival")
        self.assertEqual([item["name"] for item in farm.get("/projects").json["projects"]],
                         ["default", "rival", "studio"])

    def test_bad_tokens_and_limits_are_refused(self):
        farm = self.farm(0)
        for wish, status, word in [
                ({"name": "admin", "role": "viewer"}, 409, "admin"), ({"name": "a"}, 400, "role"),
                ({"name": "a", "role": "operator"}, 400, "operator"),
                ({"name": "a b", "role": "viewer"}, 400, "name"),
                ({"name": "a", "role": "viewer", "project": "x/y"}, 400, "project"),
                ({"name": "a", "role": "viewer", "projet": "x"}, 400, "projet"),
                ({"name": "a", "role": "worker", "project": "x"}, 403, "default")]:
            self.assert_problem(farm.request("POST", "/tokens", wish), status, word)
        self.assertEqual(len(farm.get("/projects").json["projects"]), 1)
        self.assert_problem(farm.request("DELETE", "/tokens/admin"), 409, "admin.token")
        for key, value in [("keep_jobs", 0), ("keep_jobs", 1.5), ("keep_days", "1"), ("keep", 1)]:
            self.assert_problem(farm.request("PATCH", "/projects/default", {key: value}), 400, key)

    def test_revoking_a_token_ends_its_streams(self):
        farm = self.farm(0)
        viewer, job = farm.grant("viewer", name="guest"), farm.submit(ECHO)
        feed, events = viewer.feed(), viewer.events(job)
        next(events)
        farm.request("DELETE", "/tokens/guest")
        farm.request("POST", f"/jobs/{job}/cancel")
        self.assertEqual(list(feed), [])
        self.assertNotIn("cancelled", [event["state"] for event in events])

    def test_revoking_a_token_refuses_its_requests_under_way(self):
        farm = self.farm(0)
        guest, form = farm.grant("submitter", name="guest"), encode_form([("scene", "a", b"{}")])
        job = farm.submit(ECHO)
        waiting = guest.send("GET", f"/jobs/{job}?wait=100")
        sending = guest.send("POST", "/jobs", form[:-5], {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": str(len(form))})
        wait_until(lambda: list((farm.data / "tmp").glob(".bakefarm-*")), "the form is let in")
        farm.request("DELETE", "/tokens/guest")
        sending.send(form[-5:])
        farm.post(f"/jobs/{job}/cancel")
        for connection in (sending, waiting):
            self.addCleanup(connection.close)
            self.assertEqual(connection.getresponse().status, 401)

    def test_a_crowded_query_is_answered(self):
        farm = self.farm(0)
        for query in ("a&" * 101, "a&" * 600, "a&" * 7000, "a=" + "b" * 20_000):
            self.assert_problem(farm.request("GET", "/jobs?" + query), 400, "100 arguments")
        farm.get("/jobs?" + "a&" * 98 + "b=" + "c" * 8000)

    def test_the_commands(self):
        farm = self.join(0)
        self.command("token", "add", "node", "worker")
        farm.start("bakefarm-worker", "--server", farm.url,
                   env={"BAKEFARM_TOKEN": self.printed.strip()})
        self.command("token", "add", "ci", "submitter", "--project", "studio")
        token = self.printed.strip()
        self.command("project", "set", "studio", "max_bytes=2G", "keep_days=1.5", "max_queued=none")
        self.command("project", "list")
        self.assertRegex(self.printed, r"\nstudio +0 +2147483648 +- +1.5 +- +1\n")
        self.command("token", "list")
        self.assertRegex(self.printed, r"\nstudio +ci +submitter ")
        self.env["BAKEFARM_TOKEN"] = token
        self.command("whoami")
        self.assertEqual(self.printed, "name: ci\nrole: submitter\nproject: studio\n")
        self.bake(ECHO)
        self.command("token", "list", status=1)
        self.env["BAKEFARM_TOKEN"] = farm.token
        self.command("token", "revoke", "ci", "--project", "studio")
        self.env["BAKEFARM_TOKEN"] = token
        self.command("jobs", status=1)
        self.assertIn("does not know this token", self.logged)
        self.command("token", "burn", status=2)


class Transport(ClientTest):
    def certify(self, name):
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-addext",
                        "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key],
                       check=True, capture_output=True)
        return certificate, key

    def bake_something_large(self):
        data = random.Random(1).randbytes(5_000_000)
        (self.folder / "large").write_bytes(data)
        self.bake({"outputs": [artifact("echo.json", size=3_000_000), artifact("é 100%")]}, "large")
        self.assertEqual(self.echo()["inputs"][1][3], sha256(data))

    def test_tls_with_an_authority_of_ones_own(self):
        (certificate, key), (other, other_key) = self.certify("farm"), self.certify("other")
        for workers in (1, 0):
            farm = self.farm(workers, "--tls-cert", certificate, "--tls-key", key)
            self.assertTrue(farm.url.startswith("https://"))
            self.env.update(BAKEFARM_SERVER=f"https://localhost:{farm.port}",
                            BAKEFARM_TOKEN=farm.token, BAKEFARM_CA=certificate)
            if not workers:
                farm.start("bakefarm-worker", env={name: value for name, value in self.env.items()
                                                   if name.startswith("BAKEFARM")})
            self.bake_something_large()
        for more in ({"BAKEFARM_CA": other}, {"BAKEFARM_CA": ""}, {"BAKEFARM_SERVER": farm.url}):
            env, self.env = self.env, {**self.env, **more}
            self.command("jobs", status=1)
            self.assertIn("cannot trust", self.logged)
            self.env = env
        with self.assertRaises((ConnectionError, http.client.HTTPException)):
            farm.get("/jobs")
        refused = subprocess.run([self.programs / "bakefarm-server", "--temporary", "--listen",
                                  "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", other_key],
                                 capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertIn(f"{other_key} its key", refused.stderr)

    def start_nginx(self, farm):
        """Return the farm's URL behind it."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        location = (SOURCE / "deploy/nginx.conf").read_text().replace(":8420", f":{farm.port}")
        paths = "".join(f"{kind}_temp_path {kind};"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        self.write("nginx.conf", "daemon off; master_process off; pid pid; events {} http {"
                   f"access_log off; {paths} server {{ listen 127.0.0.1:{port}; {location} }} }}")
        nginx = subprocess.Popen([shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin"),
                                  "-p", self.folder, "-c", "nginx.conf", "-e", "nginx.log"])
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.terminate)
        wait_until((self.folder / "pid").exists, "nginx listens")
        return f"http://127.0.0.1:{port}/farm"

    @unittest.skipUnless(os.environ.get("BAKEFARM_FULL"), "needs nginx")
    def test_behind_nginx_under_a_sub_path(self):
        farm = self.join(0)
        url = self.env["BAKEFARM_SERVER"] = self.start_nginx(farm)
        farm.start("bakefarm-worker", "--server", url, env={"BAKEFARM_TOKEN": farm.token})
        self.bake_something_large()
        self.command("backup", "-o", "farm.tar")

        def fetch(address, body=None):
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                urllib.request.Request(address, body, {
                    "Authorization": f"Bearer {farm.token}",
                    "Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}), timeout=TIMEOUT)
        with fetch(url) as page:
            self.assertEqual(page.url, url + "/")
            self.assertNotRegex(page.read(), rb'(src|href)="/')
        with fetch(url + "/api/v1/events") as feed, \
                fetch(url + "/api/v1/jobs", encode_form([SCENE])) as added, \
                fetch(urljoin(added.url, added.headers["Location"])) as job:
            job_id = json.load(job)["id"].encode()
            self.assertTrue(any(job_id in line for line in feed))
        with fetch(url + "/api/v1/openapi.json") as document:
            self.assertEqual(urljoin(document.url, json.load(document)["servers"][0]["url"]),
                             url + "/")


class Limits(ClientTest):
    def open(self, farm, data=b""):
        link = socket.create_connection(("127.0.0.1", farm.port), TIMEOUT)
        self.addCleanup(link.close)
        link.sendall(data)
        return link

    def test_upload_size(self):
        farm = self.farm(0, "--max-upload", "1M")
        self.assert_problem(farm.post_form([SCENE, ("file", "a", bytes(1 << 20))]), 413,
                            "--max-upload")
        self.assert_problem(farm.request("PUT", f"/uploads/{'0' * 64}?size={2 << 20}"), 413)
        half = ("file", "a", bytes(600_000))
        earlier = farm.submit(ECHO, half)
        self.assert_problem(farm.post_form([("from_job", earlier), ("file", "b", half[2])]), 413)

    def test_queued_jobs(self):
        farm = self.farm(0)
        studio = farm.grant("submitter", "studio")
        farm.request("PATCH", "/projects/studio", {"max_queued": 2})
        first, _ = studio.submit(ECHO), studio.submit(ECHO)
        self.assert_problem(studio.post_form([SCENE]), 429, "2 unfinished")
        farm.submit(ECHO)
        studio.request("POST", f"/jobs/{first}/cancel")
        studio.submit(ECHO)
        self.assert_problem(studio.request("POST", f"/jobs/{first}/retry"), 429)

    def test_storage_counts_each_file_once_and_comes_back(self):
        farm = self.farm()
        large, other = ("file", "a", bytes(100_000)), b"x" * 200_000

        def used():
            return farm.get("/projects").json["projects"][0]["bytes"]
        jobs = [farm.bake(ECHO, large), farm.bake(ECHO, large)]
        self.assertEqual(used(), 100_000 + len(SCENE[2]) + jobs[0]["artifacts"][0]["size"])
        farm.request("PATCH", "/projects/default", {"max_bytes": 250_000})
        self.assert_problem(farm.post_form([SCENE, ("file", "b", other)]), 507, "250000")
        put = ("PUT", f"/uploads/{sha256(other)}?size={len(other)}", other)
        self.assert_problem(farm.request(*put), 507, "250000")
        for job in jobs:
            farm.request("DELETE", f"/jobs/{job['id']}")
        self.assertEqual((used(), farm.blobs()), (0, set()))
        self.assertEqual((farm.request(*put).status, used()), (200, len(other)))
        farm.request("DELETE", f"/uploads/{sha256(other)}")
        self.assertEqual((used(), farm.blobs()), (0, set()))

    def test_one_address_cannot_take_every_connection(self):
        farm = self.farm(0, "--max-connections", 64)
        links = [self.open(farm) for _ in range(60)]
        wait_until(lambda: len(select.select(links, [], [], 0)[0]) == 12, "12 are turned away")
        other = http.client.HTTPConnection("127.0.0.1", farm.port, TIMEOUT, ("127.0.0.2", 0))
        self.addCleanup(other.close)
        other.request("GET", "/healthz")
        self.assertEqual(Answer(other.getresponse()).status, 200)

    def test_slow_clients_are_cut_but_waiting_ones_are_not(self):
        farm = self.farm(0, "--timeout", 2)
        job, feed = farm.submit(ECHO), farm.feed()
        waiting = farm.send("GET", f"/jobs/{job}?wait=600")
        self.addCleanup(waiting.close)
        slow = [self.open(farm, b"GET / HTTP/1.1\r\nA: "), self.open(farm, (
            f"PUT /api/v1/uploads/{'0' * 64}?size=999999 HTTP/1.1\r\nContent-Length: 999999\r\n"
            f"Authorization: Bearer {farm.token}\r\n\r\n").encode())]

        def drip():
            for link in select.select(slow, [], [], 0.1)[0]:
                slow.remove(link)
            for link in slow:
                with contextlib.suppress(ConnectionError):
                    link.send(b"x")
            return not slow
        wait_until(drip, "both are cut")
        farm.request("POST", f"/jobs/{job}/cancel")
        self.assertEqual(Answer(waiting.getresponse()).json["state"], "cancelled")
        self.assertTrue(any(event.get("state") == "cancelled" for event in feed))


class Malformed(ClientTest):
    """Each maker returns a request that is wrong in one way, whatever else is right about it."""

    def request(self, method, path, body=b"", *headers):
        return "\r\n".join([f"{method} {path} HTTP/1.1", f"Authorization: Bearer {self.token}",
                            "Connection: close", f"Content-Length: {len(body)}", *headers, "",
                            ""]).encode() + body

    def noise(self, most):
        return self.random.randbytes(self.random.randint(1, most))

    def escaped(self):
        return "%ff" + "".join(f"%{byte:02x}" for byte in self.noise(300))

    def form(self, body):
        return self.request("POST", "/api/v1/jobs", body,
                            f"Content-Type: multipart/form-data; boundary={BOUNDARY}")

    def make_noise(self):
        return b"\xff" + self.noise(2000).replace(b"HTTP", b"") + b"\r\n\r\n"

    def make_bad_framing(self):
        return b"POST /api/v1/jobs HTTP/1.1\r\nConnection: close\r\n" + self.random.choice([
            b"Content-Length: -1\r\n\r\n", b"Content-Length: 99999999999999999999999\r\n\r\n",
            b"Transfer-Encoding: chunked\r\n\r\nzz" + self.noise(50) + b"\r\n\r\n",
            b"A: " + b"a" * 70_000 + b"\r\n\r\n", b"a: b\r\n" * 9000 + b"\r\n",
            b"no colon\r\n\r\n", b"Transfer-Encoding: gzip\r\n\r\n"])

    def make_bad_path(self):
        method, pattern = self.random.choice([route for route in self.routes if "{" in route[1]])
        return self.request(method, pattern.format_map(
            {name: self.escaped() for name in self.values}))

    def make_bad_query(self):
        path = self.random.choice([
            *(f"/jobs?{key}=" for key in ("limit", "cursor", "state", "search", "label")),
            "/jobs/latest?label=", f"/jobs/{self.values['job']}?wait="])
        return self.request("GET", "/api/v1" + path + self.escaped())

    def make_bad_json(self):
        method, path, good = self.random.choice([
            ("POST", "/tokens", {"name": "a", "role": "viewer"}), ("POST", "/work", {"version": 1}),
            ("PATCH", "/projects/default", {"keep_days": 9}), ("POST", "/uploads", {"files": []}),
            ("POST", f"/jobs/{self.values['job']}/priority", {"priority": 1})])
        wrong = self.random.choice([-1e300, "\0", [[]], {"a": None}, True, [{"sha256": "../x"}]])
        body = self.random.choice([json.dumps({**good, self.random.choice(list(good)): wrong}),
                                   json.dumps(good)[:-1], "[]", "[" * 5000])
        return self.request(method, "/api/v1" + path, body.encode())

    def make_bad_field(self):
        key = self.random.choice(["settings", "stored", "label", "priority", "from_job", "name",
                                  "seed", "outputs", "sky.color", "rules.nodes", "scene"])
        parts = [SCENE, ("file", "a", self.noise(3000)), (key, b"\xff" + self.noise(200))]
        return self.form(encode_form(self.random.sample(parts, len(parts))))

    def make_cut_form(self):
        body = encode_form([("file", "a", self.noise(3000)), ("seed", 1), SCENE])
        return self.form(body[:self.random.randrange(len(body) - len(BOUNDARY) - 8)])

    def make_bad_upload(self):
        query = self.random.choice(["", "size=-1", "size=1e99", "size=5&offset=6", "size=2",
                                    "size=900&offset=800", "size=nan"])
        return self.request("PUT", f"/api/v1/uploads/{sha256(self.noise(9))}?{query}",
                            b"abc" + self.noise(50))

    def make_bad_range(self):
        return self.request("GET", f"/api/v1/jobs/{self.values['job']}/" + self.random.choice(
            ["artifacts.zip", "artifacts/echo.json"]), b"",
            f"Range: bytes={10 ** self.random.randint(6, 40)}-")

    def test_a_thousand_are_refused_and_the_next_job_bakes(self):
        farm = self.farm()
        before = farm.bake(ECHO)
        self.random, self.token = random.Random(7), farm.token
        self.routes = [route[:2] for route in list_routes(farm)]
        self.values = {"job": before["id"], "name": "", "sha256": "", "project": "", "lease": "",
                       "worker": ""}
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        for index in range(1000):
            request, status = makers[index % len(makers)](), b""
            with socket.create_connection(("127.0.0.1", farm.port), TIMEOUT) as link, \
                    contextlib.suppress(ConnectionError), link.makefile("rb") as answer:
                link.sendall(request)
                status = answer.readline()
            self.assertRegex(status, rb"^(HTTP/1.\d 4\d\d .*\n)?$", request[:300])
        self.assertEqual(hashes(farm.bake(ECHO)), hashes(before))
        self.assertEqual(len(farm.get("/jobs").json["jobs"]), 2)


if __name__ == "__main__":
    unittest.main()
