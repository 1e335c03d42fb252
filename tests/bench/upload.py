#!/usr/bin/python3
"""Sends a large scene to a farm on loopback, kills the client halfway, and sends it twice more."""
import argparse
import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import Farm

MB = 1e6
MAX_GROWTH = 64 * MB
# The question and the form that name the file.
MAX_REQUEST_BYTES = 4096


def memory(pid, field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def received(farm):
    with contextlib.closing(farm.connect()) as connection:
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {farm.token}"})
        text = connection.getresponse().read().decode()
    return int(re.search(r"\nbakefarm_http_received_bytes_total (\d+)", text)[1])


def send(farm, scene, cut_at=None):
    """Return the bytes that the server got, until the cut or until it had the job."""
    before = received(farm)
    client = farm.start("bakefarm", "bake", scene, "-o", farm.folder / "out", "--server", farm.url,
                        env={"BAKEFARM_TOKEN": farm.token}, stderr=subprocess.PIPE)
    if cut_at:
        while client.poll() is None and received(farm) - before < cut_at:
            time.sleep(0.01)
    else:
        assert any(line.startswith(b"Submitted") for line in client.stderr), "no job was submitted"
    farm.kill(client)
    return received(farm) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=4 << 30, help="the scene's size")
    size = parser.parse_args().bytes
    with Farm(workers=0) as farm:
        scene = farm.folder / "level.glb"
        with scene.open("wb") as file:
            file.truncate(size)
        before = memory(farm.server.pid, "VmRSS")
        cut = send(farm, scene, cut_at=size * 0.55)
        send(farm, scene)
        excess = received(farm) - size
        again = send(farm, scene)
        growth = memory(farm.server.pid, "VmHWM") - before
        sizes = [farm.get(f"/jobs/{job['id']}/files").json["files"][0]["size"]
                 for job in farm.get("/jobs").json["jobs"]]
    assert cut < size and sizes == [size, size], (cut, sizes)
    print(f"An upload of {size / MB:.0f} MB, cut after {cut / MB:.0f} MB and resumed")
    figures = [
        ("Bytes sent beyond its size", excess, MAX_REQUEST_BYTES),
        ("The server's growth at its peak, in bytes", growth, MAX_GROWTH),
        ("Bytes sent for the same scene again", again, MAX_REQUEST_BYTES)]
    for name, value, target in figures:
        verdict = "" if value < target else " MISSED"
        print(f"{name}: {value:,} (target: under {target:,.0f}){verdict}")
    return not all(value < target for _, value, target in figures)


if __name__ == "__main__":
    sys.exit(main())
