#!/usr/bin/python3
"""Keeps a small data folder of this version as stored/VERSION.tar.gz, for test_stored.py.

Run `make stored-fixture` for each release, and never again for one that is out."""
import json
import tarfile
from pathlib import Path

from harness import Farm, version
from tiny_level import write_tiny_level


def fill(farm):
    """Return each job as the API shows it."""
    scene = write_tiny_level(farm.folder)
    parts = [("file", "level.mtl", scene.with_suffix(".mtl").read_bytes()),
             ("label", "branch=main")]
    settings = {"outputs": "lightmap,probes", "quality": "draft", "lightmap.size": 64,
                "probes.density": 4, "sky.color": 1, "live_preview": "false"}
    worker = farm.start_worker(1, "--name", "worker")
    jobs = [farm.bake(scene, *parts, **settings), farm.bake({"not": "a scene"})]
    farm.end(worker)
    jobs.append(farm.job(farm.submit(scene, *parts, **settings, reuse="false")))
    assert [job["state"] for job in jobs] == ["succeeded", "failed", "queued"], jobs
    farm.grant("viewer", "arena")
    return jobs


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return None if member.name.endswith("admin.token") else member


def main():
    path = Path(__file__).with_name("stored") / f"{version().split('+')[0]}.tar.gz"
    with Farm(workers=0) as farm:
        (farm.folder / "jobs.json").write_text(json.dumps(fill(farm)))
        assert farm.end(farm.server) == 0
        with tarfile.open(path, "w:gz") as archive:
            for name in ("data", "jobs.json"):
                archive.add(farm.folder / name, name, filter=anonymous)
    print(path)


if __name__ == "__main__":
    main()
