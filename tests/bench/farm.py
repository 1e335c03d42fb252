"""Measure the farm on loopback, and print each figure beside its target.

The exit status is 1 if a target is missed. From a build folder:

    make bench-farm BENCH_FLAGS='crowd listing'
"""
import contextlib
import json
import resource
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import scaling
from chaos import kill_at_random, start_crowd
from figures import Figure, Figures, peak_megabytes, report, time_of
from harness import (BUILD, SOURCE, Farm, Gate, descendants, hashes,
                     install_with_fake_baker, is_running, stage, wait_until)

ROOM = SOURCE / "examples/room.glb"
QUAD = SOURCE / "tests/fuzz/seeds/scene/quad.glb"


@contextlib.contextmanager
def open_farm(workers: int = 0, fake: bool = True, cache: str = "0") -> Iterator[Farm]:
    with tempfile.TemporaryDirectory(dir=BUILD) as programs:
        install_with_fake_baker(Path(programs))
        with Farm(workers, programs if fake else BUILD, ("--cache", cache)) as farm:
            yield farm


def time_takeover(how: signal.Signals) -> float:
    """No chunk of the stage has finished, so none counts as late, and only the lease frees one."""
    with open_farm() as farm:
        gate, victim = Gate(farm.folder), farm.start_worker()
        farm.submit({"plan": [stage("bake", 2, gate=gate.path)]})
        gate.wait_for(1)
        for _ in range(2):
            farm.start_worker()
        gate.wait_for(2)
        victim.send_signal(how)
        seconds = time_of(lambda: gate.wait_for(3))
        farm.kill(victim)
        return seconds


def reactions() -> Figures:
    yield Figure("A killed worker's chunk runs elsewhere", time_takeover(signal.SIGKILL), "s", 15)
    yield Figure("A frozen worker's chunk runs elsewhere", time_takeover(signal.SIGSTOP), "s", 15)
    with open_farm(1, fake=False) as farm:
        farm.roster(1)
        waits = []
        for _ in range(5):
            time.sleep(0.3)
            start = time.time()
            job = farm.submit(QUAD, **{"lightmap.size": 16})
            wait_until(lambda: farm.job(job)["state"] != "queued", "the job starts")
            waits.append(time.time() - start)
            farm.wait(job)
        yield Figure("An idle farm starts a job, upload included", 1000 * max(waits), "ms", 250)

        job = farm.submit(ROOM, quality="final", **{"lightmap.size": 4096})
        wait_until(lambda: "texel" in farm.job(job)["progress"]["message"], "it bakes texels")
        _, baker = descendants(farm.server.pid)
        yield Figure("A cancel stops the cores", time_of(lambda: (
            farm.post(f"/jobs/{job}/cancel"),
            wait_until(lambda: not is_running(baker), "the baker is gone"))), "s", 2)


def kills() -> Figures:
    def submit(farm: Farm) -> str:
        return str(farm.submit(ROOM, quality="draft", outputs="lightmap,probes",
                               **{"lightmap.size": 128, "probes.density": 8}))
    with open_farm(fake=False) as farm:
        jobs, starts = kill_at_random(farm, 100, seed=1, submit=submit)
        ended = [farm.wait(job) for job in jobs]
        calm = hashes(farm.wait(submit(farm)))
    wrong = sum(job["state"] != "succeeded" or hashes(job) != calm for job in ended)
    yield Figure("Jobs lost or changed by 100 kills, of 100 real bakes", wrong, most=0)
    yield Figure(f"The slowest answer after {len(starts)} restarts", max(starts), "s", 2)


def finish_crowd(crowd: "subprocess.Popen[bytes]") -> dict[str, float]:
    output, _ = crowd.communicate()
    if crowd.returncode:
        sys.exit("the simulated workers failed")
    return dict(json.loads(output))


def run_crowd(chunk_ms: int, seconds: int) -> tuple[dict[str, float], float]:
    with open_farm(cache="10G") as farm:
        for index in range(12):
            farm.submit({"job": index})
        figures = finish_crowd(start_crowd(farm, 1200, chunk_ms, seconds, 5000))
        return figures, peak_megabytes(farm.server.pid)


def crowd() -> Figures:
    paced, memory = run_crowd(500, 10)
    yield Figure("1,200 workers with 0.5 s chunks: chunks a second", paced["chunks_per_second"],
                 least=2000)
    yield Figure("  a result is answered, median", 1000 * paced["p50"], "ms")
    yield Figure("  a result is answered, p99", 1000 * paced["p99"], "ms", 100)
    yield Figure("  the server's peak memory", memory, "MB")
    yield Figure("1,200 workers with instant chunks: chunks a second",
                 run_crowd(0, 4)[0]["chunks_per_second"])


def copy_job(database: Path, count: int) -> None:
    """Make copies of the only job, with its stages and outputs."""
    with contextlib.closing(sqlite3.connect(database)) as store, store:
        store.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        store.executemany("INSERT INTO copies VALUES (?)", ((n,) for n in range(1, count)))
        for table, changes in {"jobs": {"number": "number + n", "id": "printf('%016x', n)"},
                               "stages": {"id": "id + 100 * n", "job": "job + n"},
                               "outputs": {"stage": "stage + 100 * n", "job": "job + n"}}.items():
            names = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            store.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            store.execute(f"INSERT INTO {table} ({', '.join(names)})"
                          f" SELECT {', '.join(changes.get(name, name) for name in names)}"
                          f" FROM copies CROSS JOIN first_{table}")


def listing() -> Figures:
    with open_farm(1, fake=False) as farm, contextlib.ExitStack() as stack:
        hashes(farm.bake(ROOM, quality="draft", **{"lightmap.size": 64}))
        farm.end(farm.server)
        copy_job(farm.data / "bakefarm.db", 100_000)
        farm.workers = 0
        yield Figure("The server starts with 100,000 jobs", time_of(farm.start_server), "s", 2)
        job = farm.submit({})
        streams = [farm.send("GET", f"/jobs/{job}/events") for _ in range(2000)]
        for stream in streams:
            stack.callback(stream.close)
            assert stream.getresponse().status == 200
        workers, times, cursor = start_crowd(farm, 20, 100, 4, 10_000), [], ""
        while workers.poll() is None:
            start = time.monotonic()
            page = farm.get(f"/jobs{cursor}")
            times.append(time.monotonic() - start)
            cursor = f"?cursor={page.json['next']}" if page.json["next"] else ""
            time.sleep(0.005)
        finish_crowd(workers)
        yield Figure("  a page of jobs while 2,000 streams follow a running job, p99",
                     1000 * statistics.quantiles(times, n=100)[-1], "ms", 100)
        yield Figure("  the server's peak memory", peak_megabytes(farm.server.pid), "MB")


def time_with_workers(slownesses: list[int]) -> float:
    """The job has a real one's shape, and is the farm's first, so no speed is known yet."""
    plan = [stage("atlas", 1, ["import"], seconds=0.3),
            *(stage(f"bounce{index}", 16, [f"bounce{index - 1}" if index else "import"],
                    seconds=0.1) for index in range(4)),
            stage("texels", 128, ["atlas", "bounce3"], seconds=0.25),
            stage("pages", 4, ["texels"], seconds=0.3),
            stage("manifest", 1, ["pages"], seconds=0.05)]
    with open_farm() as farm:
        for count, slowness in enumerate(slownesses, 1):
            farm.start_worker(FAKE_SLOWNESS=slowness)
            farm.roster(count)
        job = farm.bake({"seconds": 0.2, "plan": plan})
        hashes(job)
        return float(job["timings"]["total_seconds"])


def straggler() -> Figures:
    calm = time_with_workers([1] * 8)
    for place, workers in (("first", [10] + [1] * 8), ("last", [1] * 8 + [10])):
        yield Figure(f"A ten times slower worker, joining 8 others {place}, adds",
                     100 * (time_with_workers(workers) / calm - 1), "%", 15)


def projection() -> Figures:
    print(scaling.project(*scaling.measure()))
    yield from ()


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.exit(report(__doc__, (reactions, kills, crowd, listing, straggler, projection)))
