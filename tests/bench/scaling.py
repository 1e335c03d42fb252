"""Project a large bake on many workers, from the stage times and bytes of a small real one."""
import contextlib
import json
import math
import os
import sqlite3
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from harness import SOURCE, Farm, hashes

PAGE_SIDE = 1024
# The largest atlas that a job may have.
LARGE_PAGES, LARGE_SIDE = 64, 4096
GROWTH = LARGE_PAGES * (LARGE_SIDE // PAGE_SIDE) ** 2
# As the baker plans them.
MOST_CHUNK_TEXELS = 400_000
THREADED_STAGES = ("bounce", "texels", "pages")
THREADS = 8
CHUNKS_PER_SECOND = 2000
LINK_BYTES_PER_SECOND = 10e9 / 8


@dataclass
class Stage:
    name: str
    chunks: int
    units: int
    core_seconds: float
    needs: list[str]
    shared_bytes: dict[str, float]  # what every chunk reads, by the name of the blob
    own_bytes: float  # what its chunks read that no other does, and what they write


def read_stages(store: sqlite3.Connection, ranged: set[tuple[int, int]]) -> list[Stage]:
    """The cache has kept every stage's outputs."""
    outputs = store.execute(
        "SELECT s.id, o.name, size FROM stages AS s JOIN cached AS c USING (key)"
        " JOIN cached_outputs AS o ON entry = c.id"
        " UNION ALL SELECT stage, name, size FROM outputs WHERE role = 'upload'").fetchall()
    stages = []
    for number, name, chunks, units, seconds in store.execute(
            "SELECT id, name, chunks, units, baker_seconds FROM stages WHERE name != 'upload'"
            " ORDER BY id"):
        written = sum(size for maker, _, size in outputs if maker == number)
        stage = Stage(name, chunks, units, seconds, [], {}, written)
        for position, needed, source, wanted in store.execute(
                "SELECT position, needed, name, outputs FROM needs JOIN stages ON id = needed"
                " WHERE stage = ?", (number,)):
            stage.needs.append(source)
            for maker, output, size in outputs:
                if maker != needed or wanted and output not in json.loads(wanted):
                    continue
                if (number, position) in ranged:
                    stage.own_bytes += size
                else:
                    key = f"{source}/{output}"
                    stage.shared_bytes[key] = stage.shared_bytes.get(key, 0) + size
        stages.append(stage)
    return stages


def measure() -> tuple[str, list[Stage]]:
    """Bake one page on one thread. Return the scene's name too."""
    level = Path(os.environ.get("BAKEFARM_SCENES", "."), "bench/zdm2.glb")
    scene = level if level.exists() else SOURCE / "examples/room.glb"
    with Farm(0) as farm, contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as store:
        farm.start_worker()
        job = farm.submit(scene, **{"lightmap.size": PAGE_SIDE})
        # These rows go when the job ends.
        ranged: set[tuple[int, int]] = set()
        for _ in farm.events(job):
            ranged |= set(store.execute("SELECT DISTINCT stage, position FROM need_ranges"))
        hashes(farm.job(job))
        return scene.name, read_stages(store, ranged)


def enlarge(stage: Stage) -> Stage:
    """Only the stages that work on texels grow. The rest follow the scene."""
    chunks = {"pages": LARGE_PAGES,
              "texels": max(round(stage.chunks * math.sqrt(GROWTH)),
                            math.ceil(stage.units * GROWTH / MOST_CHUNK_TEXELS))}.get(stage.name)
    return replace(stage, chunks=chunks, core_seconds=stage.core_seconds * GROWTH,
                   own_bytes=stage.own_bytes * GROWTH) if chunks else stage


def longest(chains: list[dict[str, float]]) -> dict[str, float]:
    return max(chains, key=lambda parts: sum(parts.values()))


def simulate(stages: list[Stage], workers: int) -> tuple[dict[str, float], float]:
    """The seconds of the longest chain of stages, by what took them; and the bytes moved."""
    holders: Counter[str] = Counter()
    chains: dict[str, dict[str, float]] = {"upload": {}}
    moved = 0.0
    for stage in (stage for stage in stages if stage.chunks):
        busy, shared = min(workers, stage.chunks), 0.0
        for name, size in stage.shared_bytes.items():
            shared += size * max(0, busy - holders[name])
            holders[name] = max(holders[name], busy)
        moved += shared + stage.own_bytes
        threads = THREADS if stage.name.startswith(THREADED_STAGES) else 1
        baking = stage.core_seconds / threads / stage.chunks * math.ceil(stage.chunks / workers)
        # These overlap, so the longest counts. What every chunk reads has to come first.
        seconds, cause = max((baking, "cores" if busy == workers else "stages with few chunks"),
                             (stage.own_bytes / LINK_BYTES_PER_SECOND, "the server's link"),
                             (stage.chunks / CHUNKS_PER_SECOND, "the scheduler"))
        chain = longest([chains.get(need, {}) for need in stage.needs]).copy()
        for part, more in ((cause, seconds), ("the server's link", shared / LINK_BYTES_PER_SECOND)):
            chain[part] = chain.get(part, 0) + more
        chains[stage.name] = chain
    return longest(list(chains.values())), moved


def project(scene: str, stages: list[Stage]) -> str:
    """The tables of docs/scaling.md."""
    lines = [f"\nMeasured: {scene}, one page of {PAGE_SIDE}, on one thread.\n",
             "| Stage | Chunks | Core seconds | MB for each worker | MB once |",
             "|---|---|---|---|---|"]
    lines += [f"| {stage.name} | {stage.chunks} | {stage.core_seconds:.2f} |"
              f" {sum(stage.shared_bytes.values()) / 1e6:.1f} | {stage.own_bytes / 1e6:.1f} |"
              for stage in stages]
    large = [enlarge(stage) for stage in stages]
    alone = sum(simulate(large, 1)[0].values())
    lines += [f"\nProjected: {LARGE_PAGES} pages of {LARGE_SIDE}, in"
              f" {sum(stage.chunks for stage in large):,} chunks,"
              f" on workers of {THREADS} threads.\n",
              "| Workers | Seconds | Times as fast as one | GB moved | The limit |",
              "|---|---|---|---|---|"]
    for workers in (1, 10, 100, 1000):
        parts, moved = simulate(large, workers)
        seconds, limit = sum(parts.values()), max(parts, key=parts.__getitem__)
        lines.append(f"| {workers:,} | {seconds:,.0f} | {alone / seconds:.1f} | {moved / 1e9:.0f} |"
                     f" {limit.capitalize()}: {100 * parts[limit] / seconds:.0f} % of the time |")
    return "\n".join(lines)
