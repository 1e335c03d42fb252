"""Runs a real farm on loopback for a test.

    with Farm(workers=1) as farm:
        job = farm.bake("examples/room.glb", quality="draft")    # farm.url, farm.token

BAKEFARM_BUILD names the folder with the programs. A farm that closes checks that each of its
processes ended cleanly, which is how a sanitizer's findings fail the test.
"""
import copy
import hashlib
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import quote, urlsplit

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BAKEFARM_BUILD", SOURCE / "build")).resolve()
TIMEOUT = 120
BOUNDARY = "a-boundary-that-no-file-holds"


def wait_until(condition, what):
    """Return the condition's first true value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.01)
    return value


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def environment(**more):
    kept = {name: value for name, value in os.environ.items()
            if name not in ("BAKEFARM_SERVER", "BAKEFARM_TOKEN")}
    return {**kept, **{name: str(value) for name, value in more.items()}}


def process_status(pid):
    """Its state and its parent. One that is gone looks like a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()[:2]
    except OSError:
        return "Z", None


def is_running(pid):
    return process_status(pid)[0] != "Z"


def descendants(pid):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    children = [child for child in pids if process_status(child)[1] == str(pid)]
    return children + [below for child in children for below in descendants(child)]


def encode_form(parts):
    """Each part is (key, text) or (key, file name, bytes)."""
    body = []
    for key, *file_name, content in parts:
        named = "".join(f'; filename="{name}"' for name in file_name)
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{key}"{named}\r\n\r\n'
        body += [head.encode(errors="surrogateescape"),
                 content if isinstance(content, bytes) else str(content).encode(), b"\r\n"]
    return b"".join(body) + f"--{BOUNDARY}--\r\n".encode()


class Answer:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.body)


class Farm:
    def __init__(self, workers=1, programs=BUILD, options=()):
        self.programs, self.workers, self.options = Path(programs), workers, options
        self.folder = Path(tempfile.mkdtemp(prefix="farm-test-"))
        self.data, self.temporary = self.folder / "data", self.folder / "tmp"
        self.temporary.mkdir()
        self.log = self.folder / "log"
        self.processes = []
        self.port = 0
        self.start_server()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def start(self, program, *arguments, env=None, **streams):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [self.programs / program, *map(str, arguments)], **{"stderr": log, **streams},
                env=environment(TMPDIR=self.temporary, **(env or {})))
        self.processes.append(process)
        return process

    def start_server(self):
        """On the same port as before, if it has run before."""
        self.server = self.start("bakefarm-server", "--data", self.data, "--workers", self.workers,
                                 "--listen", f"127.0.0.1:{self.port}", *self.options,
                                 stdout=subprocess.PIPE)
        line = self.server.stdout.readline().decode()
        assert line.startswith("Listening on "), self.log.read_text()
        self.url = line.split()[-1]
        self.port = urlsplit(self.url).port
        self.token = (self.data / "admin.token").read_text().strip()

    def start_worker(self, threads=1, *options, url=None, **env):
        # Only variables with this prefix reach the baker.
        env = {name.replace("FAKE_", "BAKEFARM_FAKE_"): value for name, value in env.items()}
        return self.start("bakefarm-worker", "--server", url or self.url, "--threads", threads,
                          *options, env={"BAKEFARM_TOKEN": self.token, **env})

    def end(self, process, how=signal.SIGTERM):
        """Return its exit status."""
        self.processes.remove(process)
        # Thaw it first: a later SIGCONT can cancel the stop that LeakSanitizer waits for at exit.
        if how != signal.SIGKILL:
            process.send_signal(signal.SIGCONT)
        process.send_signal(how)
        try:
            process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
        return process.returncode

    def kill(self, process):
        self.end(process, signal.SIGKILL)

    def close(self):
        statuses = [self.end(process, signal.SIGINT) for process in self.processes[::-1]]
        log = self.log.read_text(errors="replace")
        shutil.rmtree(self.folder, ignore_errors=True)
        assert not any(statuses) and "Sanitizer" not in log and "runtime error" not in log, \
            f"exit statuses {statuses}:\n{log}"

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)

    def send(self, method, path, body=None, headers=None):
        """Return the connection, to read the answer from. A header set to None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        connection = self.connect()
        connection.request(method, "/api/v1" + path,
                           json.dumps(body) if isinstance(body, dict) else body,
                           {name: value for name, value in headers.items() if value is not None})
        return connection

    def request(self, *arguments, **more):
        connection = self.send(*arguments, **more)
        try:
            return Answer(connection.getresponse())
        finally:
            connection.close()

    def get(self, path):
        answer = self.request("GET", path)
        assert answer.status == 200, answer.body
        return answer

    def grant(self, role, project="default", name=None):
        """The same farm, as a new token sees it."""
        answer = self.request("POST", "/tokens",
                              {"name": name or f"{role}-1", "role": role, "project": project})
        assert answer.status == 201, answer.body
        other = copy.copy(self)
        other.token = answer.json["token"]
        return other

    def post_form(self, parts):
        return self.request("POST", "/jobs", parts if isinstance(parts, bytes)
                            else encode_form(parts),
                            {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"})

    def submit(self, scene, *parts, **settings):
        """The scene is a path, or a script for the fake baker. Return the job's id."""
        first = (("scene", "level.json", json.dumps(scene)) if isinstance(scene, dict)
                 else ("scene", Path(scene).name, Path(scene).read_bytes()))
        answer = self.post_form([first, *parts, *settings.items()])
        assert answer.status == 201, answer.body
        return answer.json["id"]

    def job(self, job_id):
        return self.get(f"/jobs/{job_id}").json

    def wait(self, job_id):
        return self.get(f"/jobs/{job_id}?wait={TIMEOUT - 1}").json

    def bake(self, *arguments, **settings):
        return self.wait(self.submit(*arguments, **settings))

    def artifact(self, job_id, name):
        return self.get(f"/jobs/{job_id}/artifacts/{quote(name)}").body

    def events(self, job_id):
        return self.stream(f"/jobs/{job_id}/events")

    def feed(self):
        events = self.stream("/events")
        assert next(events) == {}
        return events

    def stream(self, path):
        """Connect now, and yield each event."""
        connection = self.send("GET", path)
        response = connection.getresponse()
        assert response.headers["Content-Type"] == "text/event-stream"

        def read():
            try:
                yield from (json.loads(line[6:]) for line in response if line.startswith(b"data: "))
            finally:
                connection.close()
        return read()

    def post(self, path, body=None):
        answer = self.request("POST", path, body)
        assert answer.status == 200, answer.body
        return answer.json

    def roster(self, count=None):
        """The workers by name, once `count` of them have joined."""
        def read():
            return self.get("/workers").json["workers"]
        wait_until(lambda: count is None or len(read()) == count, f"{count} workers have joined")
        return {worker["name"]: worker for worker in read()}

    def blobs(self):
        return {path.name for path in (self.data / "blobs").iterdir()}


def stage(name, chunks=1, needs=(), units=0, share=0.1, activity=None, **script):
    """A stage of a fake baker's plan. `units` is for each chunk."""
    return {"name": name, "kind": "fake", "chunks": chunks, "share": share,
            "activity": activity or f"Doing {name}", "units": units * chunks,
            "needs": [need if isinstance(need, dict) else {"stage": need} for need in needs],
            "params": {"units": units, **script}}


def artifact(name, **more):
    return {"name": name, "artifact": True, **more}


def hashes(job):
    assert job["state"] == "succeeded", job
    return {item["name"]: item["sha256"] for item in job["artifacts"]}


def version():
    return subprocess.check_output([BUILD / "bakefarm-server", "--version"], text=True).split()[1]


def install_with_fake_baker(programs):
    """Programs find each other beside themselves."""
    for name in ("bakefarm", "bakefarm-server", "bakefarm-worker"):
        shutil.copy(BUILD / name, programs)
    script = Path(__file__).with_name("fake_baker.py").read_text()
    (programs / "bakefarm-baker").write_text(script.replace("@VERSION@", version()))
    (programs / "bakefarm-baker").chmod(0o755)


class Gate:
    """Holds a fake baker's chunks until it is opened."""

    def __init__(self, folder):
        self.path = tempfile.mkdtemp(dir=folder)

    def arrivals(self):
        """A (chunk, process id) for each baker that has come."""
        return sorted(tuple(map(int, name.split(".")[1:])) for name in os.listdir(self.path)
                      if not name.startswith("open"))

    def wait_for(self, count):
        wait_until(lambda: len(self.arrivals()) >= count, f"{count} chunks reach the gate")
        return self.arrivals()

    def open(self, chunk=None):
        Path(self.path, "open" if chunk is None else f"open.{chunk}").touch()


class FarmTest(unittest.TestCase):
    """Its farms run fake_baker.py, unless `real_baker` is set."""
    real_baker = False
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.programs = BUILD
        if not cls.real_baker:
            cls.programs = Path(tempfile.mkdtemp(prefix="farm-test-", dir=BUILD))
            cls.addClassCleanup(shutil.rmtree, cls.programs)
            install_with_fake_baker(cls.programs)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="farm-test-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def farm(self, workers=1, *options):
        # Scripts count on running each time, unless a test gives the cache room again.
        uncached = () if self.real_baker else ("--cache", 0)
        farm = Farm(workers, self.programs, (*uncached, *options))
        self.addCleanup(farm.close)
        return farm

    def gate(self):
        return Gate(self.folder)

    def assert_problem(self, answer, status, *words):
        self.assertEqual(answer.status, status, answer.body)
        self.assertEqual(answer.headers["Content-Type"], "application/problem+json")
        self.assertEqual(answer.json["status"], status)
        for word in words:
            self.assertIn(word, answer.json["detail"])

    def assert_failed(self, job, *words):
        self.assertEqual((job["state"], job["artifacts"]), ("failed", []), job)
        for word in words:
            self.assertIn(word, job["error"]["message"])


class CommandTest(FarmTest):
    """Runs `bakefarm` in the test's folder, on a private farm with the real baker."""
    real_baker = True

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def command(self, *arguments, status=0):
        done = subprocess.run([BUILD / "bakefarm", *arguments], cwd=self.folder, env=environment(),
                              capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def bake(self, scene, *options, **settings):
        """Return each result's bytes, by name."""
        out = self.new_folder()
        self.command("bake", scene, "-o", out, *options,
                     *(f"--set={key}={value}" for key, value in settings.items()))
        return {path.name: path.read_bytes() for path in out.iterdir()}
