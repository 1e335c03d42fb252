"""Runs one job on a farm, over HTTP. Nothing here touches Blender, so any thread may call it."""
import contextlib
import hashlib
import http.client
import json
import os
import secrets
import shutil
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Optional
from urllib.parse import quote, urlsplit

from .report import Cancelled, Failure

PIECE = 1 << 20
SILENCE_SECONDS = 30
OUTAGE_SECONDS = 60


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)


@dataclass
class Form:
    texts: dict[str, str] = field(default_factory=dict)
    files: list[tuple[str, str, bytes]] = field(default_factory=list)  # part, name, content

    def encode(self, boundary: str) -> list[bytes]:
        parts = [(f'name="{key}"', text.encode()) for key, text in self.texts.items()]
        parts += [(f'name="{key}"; filename="{name}"', data) for key, name, data in self.files]
        pieces = []
        for names, content in parts:
            head = f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n"
            pieces += [head.encode(), content, b"\r\n"]
        return [*pieces, f"--{boundary}--\r\n".encode()]


class Progress:
    """Shared by the thread that bakes and the one that watches."""

    def __init__(self) -> None:
        self.fraction, self.message = 0.0, "Starting"
        self.cancelled = threading.Event()

    def __str__(self) -> str:
        return f"{self.fraction:.0%}  {self.message}"

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled


class Unreachable(Failure):
    pass


def connect(url: str) -> http.client.HTTPConnection:
    try:
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname:
            return http.client.HTTPConnection(parts.hostname, parts.port or 80, SILENCE_SECONDS)
        if parts.scheme == "https" and parts.hostname:
            trust = ssl.create_default_context(cafile=os.environ.get("BAKEFARM_CA") or None)
            return http.client.HTTPSConnection(parts.hostname, parts.port or 443,
                                               timeout=SILENCE_SECONDS, context=trust)
    except (ValueError, http.client.InvalidURL):
        pass
    raise Failure("The server must be a URL such as http://farm:8420.")


def refusal(url: str, response: http.client.HTTPResponse) -> Failure:
    kind = Unreachable if response.status in (502, 503, 504) else Failure
    if response.headers.get_content_type() == "application/problem+json":
        return kind(f"The farm says: {json.load(response)['detail']}")
    return kind(f"{url} answered {response.status} {response.reason}, which is not a farm's reply.")


class Client:
    def __init__(self, address: Address, progress: Progress) -> None:
        if not (address.token.isascii() and address.token.isprintable()):
            raise Failure("The token has characters that no token has. Paste it again.")
        self.address, self.progress = address, progress

    @contextlib.contextmanager
    def call(self, method: str, path: str, body: Optional[Iterator[memoryview]] = None,
             headers: Optional[dict[str, str]] = None) -> Iterator[http.client.HTTPResponse]:
        """Redirects are not followed, so the token goes to no other host."""
        url = self.address.url
        with contextlib.closing(connect(url)) as connection:
            try:
                # A farm that refuses an upload answers early, and closes.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(
                        method, f"{urlsplit(url).path.rstrip('/')}/api/v1{path}", body,
                        {"Authorization": f"Bearer {self.address.token}", **(headers or {})})
                response = connection.getresponse()
                if response.status >= 300:
                    raise refusal(url, response)
                yield response
            except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
                raise Unreachable(f"Talking to the farm at {url} failed: {error}") from error

    def slices(self, pieces: list[bytes]) -> Iterator[memoryview]:
        for piece in pieces:
            for start in range(0, len(piece), PIECE):
                self.progress.check()
                yield memoryview(piece)[start:start + PIECE]

    def submit(self, form: Form) -> Any:
        self.progress.message = "Sending the scene"
        boundary = secrets.token_hex(16)
        pieces = form.encode(boundary)
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}",
                   "Content-Length": str(sum(map(len, pieces)))}
        with self.call("POST", "/jobs", self.slices(pieces), headers) as response:
            return json.load(response)

    def follow(self, job: Any) -> Any:
        """Return the job once it has ended. It outlasts a restart of the server."""
        heard = time.monotonic()
        while job["state"] in ("queued", "running"):
            self.progress.check()
            try:
                with self.call("GET", f"/jobs/{job['id']}?wait=0.25") as response:
                    job = json.load(response)
            except Unreachable:
                if time.monotonic() > heard + OUTAGE_SECONDS:
                    raise
                self.progress.message = "Waiting for the farm to come back"
                self.progress.cancelled.wait(0.25)
                continue
            heard = time.monotonic()
            self.progress.fraction = job["progress"]["fraction"]
            self.progress.message = job["progress"]["message"]
        return job

    def fetch(self, job: Any, artifact: Any, folder: Path) -> None:
        name, digest = artifact["name"], hashlib.sha256()
        if name.startswith(".") or set(name) & set("/\\:"):
            raise Failure(f'The farm offers a result with the unusable name "{name}".')
        with self.call("GET", f"/jobs/{job['id']}/artifacts/{quote(name)}") as response, \
                open(folder / name, "wb") as file:
            while piece := response.read(PIECE):
                self.progress.check()
                digest.update(piece)
                file.write(piece)
        if digest.hexdigest() != artifact["sha256"]:
            raise Failure(f"{name} was damaged on its way from the farm.")

    def run(self, form: Form, folder: Path) -> None:
        """Bake, and fetch every result into the folder."""
        job = self.submit(form)
        try:
            job = self.follow(job)
        except Cancelled:
            with contextlib.suppress(Failure), self.call("POST", f"/jobs/{job['id']}/cancel"):
                pass
            raise
        if job["state"] != "succeeded":
            raise Failure(job["error"]["message"] if job["error"]
                          else "The job was cancelled on the farm.")
        self.progress.message = "Fetching the results"
        for artifact in job["artifacts"]:
            self.fetch(job, artifact, folder)


def find_server(program: str) -> Path:
    """bakefarm's programs lie side by side."""
    found = shutil.which(program or "bakefarm")
    if not found:
        raise Failure(f'There is no program "{program or "bakefarm"}". Say where it is, or give '
                      "the URL of a farm.")
    return Path(found).resolve().with_name("bakefarm-server")


@contextlib.contextmanager
def private_farm(server: Path) -> Iterator[Address]:
    """A farm on loopback that keeps nothing. setpriv ends it even if Blender crashes."""
    command = ["setpriv", "--pdeathsig", "TERM", str(server), "--temporary",
               "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            assert process.stdout
            url, _, token = process.stdout.readline().strip().partition("/#token=")
            if not token:
                raise Failure(f"{server} did not start. The console says why.")
            yield Address(url.split()[-1], token)
        finally:
            process.terminate()
