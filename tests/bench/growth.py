"""How a bake's time and memory grow, how well it fills the cores, and what each feature costs.

BAKEFARM_SCENES names the folder whose bench/ holds the scenes. The importers' part needs Blender
and the `assimp` command. The exit status is 1 if a target is missed. From a build folder:

    make bench-growth BENCH_FLAGS='cores growth'
"""
import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import hall
from bench import SKY, run
from farm import QUAD, ROOM, open_farm
from figures import Figure, Figures, peak_megabytes, report, time_of
from harness import BUILD, descendants, hashes

SCENES = Path(os.environ.get("BAKEFARM_SCENES", ""), "bench").resolve()
AS_PUBLISHED = {"sky.color": SKY, "lightmap.size": 1024, "lightmap.unwrap": "never"}
Settings = dict[str, object]


def time_command(scene: Path, settings: Settings) -> tuple[float, float]:
    """The whole command's seconds, and those that all of the machine's cores were busy."""
    def busy() -> float:
        user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
        return (user + nice + system) / os.sysconf("SC_CLK_TCK")
    with tempfile.TemporaryDirectory() as out:
        before = busy()
        seconds = time_of(lambda: run(BUILD / "bakefarm", "bake", scene, "-o", out,
                                      *(f"--set={key}={value}" for key, value in settings.items())))
        return seconds, busy() - before


def time_job(scene: Path, settings: Settings, workers: int = 0) -> tuple[float, dict[str, float]]:
    """Through REST, to the downloaded zip, on one-thread workers or else the server's own.
    Also gives each stage's seconds."""
    with open_farm(0 if workers else 1, fake=False) as farm:
        for _ in range(workers):
            farm.start_worker()
        farm.roster(workers or 1)
        job: dict[str, Any] = {}
        seconds = time_of(lambda: (job.update(farm.bake(scene, **settings)), hashes(job),
                                   farm.get(f"/jobs/{job['id']}/artifacts.zip")))
        return seconds, {stage["name"]: stage["seconds"] for stage in job["timings"]["stages"]}


def cores(_: Path) -> Figures:
    for size in (256, 1024, 2048):
        yield Figure(f"One quad at {size}, from `bakefarm bake` to files", statistics.median(
            time_command(QUAD, {"lightmap.size": size})[0] for _ in range(5)), "s", 0.3)
    for name in ("zdm2", "pandora"):
        scene, settings = SCENES / f"{name}.glb", AS_PUBLISHED | {"quality": "final"}
        seconds, busy = time_command(scene, settings)
        yield Figure(f"{name} at final: cores busy",
                     100 * busy / seconds / len(os.sched_getaffinity(0)), "%", least=90)
        yield Figure("  two one-thread workers against one",
                     time_job(scene, settings, 1)[0] / time_job(scene, settings, 2)[0], "x",
                     least=1.8)


def growth(folder: Path) -> Figures:
    def time_hall(size: int = 1024, **shape: int) -> tuple[float, float]:
        scene = hall.write(folder / "hall.glb", **shape)
        seconds, stages = time_job(scene, {"lightmap.size": size})
        return seconds - stages["atlas"], stages["atlas"]

    usual, unwrapping = time_hall()
    yield Figure("The hall: 60,000 triangles, 16 lamps, 1024 x 1024", usual + unwrapping, "s")
    yield Figure("  ten times the texels", sum(time_hall(3238)) / (usual + unwrapping), "x", 10)
    dense, dense_unwrapping = time_hall(triangles=600_000)
    yield Figure("  ten times the triangles, without unwrapping", dense / usual, "x", 2)
    yield Figure("  their unwrapping", dense_unwrapping / unwrapping, "x")
    yield Figure("  1,000 lamps against 100",
                 sum(time_hall(lamps=1000)) / sum(time_hall(lamps=100)), "x", 2)


def memory(folder: Path) -> Figures:
    scene = hall.write(folder / "hall.glb", 5_000_000)
    with open_farm(1, fake=False) as farm:
        job_id = farm.submit(scene, **{"lightmap.size": 4096, "lightmap.texels_per_meter": 64})
        peaks: dict[int, float] = {}
        while farm.get(f"/jobs/{job_id}?wait=1").json["state"] in ("queued", "running"):
            for process in descendants(farm.server.pid):
                with contextlib.suppress(OSError):
                    peaks[process] = max(peaks.get(process, 0), peak_megabytes(process))
        seconds = farm.job(job_id)["timings"]["total_seconds"]
        pages = sum(name.endswith(".exr") for name in hashes(farm.job(job_id)))
    yield Figure("Five million triangles", seconds, "s")
    yield Figure("  pages of 4096 x 4096", pages, least=4)
    yield Figure("  the worker's peak memory", sum(peaks.values()), "MB", 4 * 2 ** 30 / 1e6)


def outputs(folder: Path) -> Figures:
    levels = {"room": ROOM, "large hall": hall.write(folder / "hall.glb", 1_000_000)}
    for output in ("lightmap", "ao", "probes", "volume", "lightgrid", "shadowmap"):
        for name, scene in levels.items():
            yield Figure(f"{output} of the {name}: command",
                         time_command(scene, {"outputs": output})[0], "s")
            seconds, stages = time_job(scene, {"outputs": output})
            yield Figure("  REST", seconds, "s")
            if output == "lightmap":
                yield Figure("  of which unwrapping", stages["atlas"], "s")


def export_fbx(source: Path, scene: Path) -> None:
    """Assimp cannot read the FBX that it writes."""
    run("blender", "-b", "--python-exit-code", 1, "--python-expr",
        "import bpy, numpy; numpy.bool = bool; bpy.ops.wm.read_factory_settings(use_empty=True); "
        f"bpy.ops.import_scene.gltf(filepath={str(source)!r}); "
        f"bpy.ops.export_scene.fbx(filepath={str(scene)!r})")


def importers(folder: Path) -> Figures:
    for triangles in (10_000, 1_000_000):
        source = hall.write(folder / "hall.glb", triangles, lamps=0)  # Assimp cannot export them
        for extension, kind in {"glb": "", "obj": "obj", "dae": "collada", "ply": "plyb",
                                "fbx": ""}.items():
            scene = source.with_suffix(f".{extension}")
            if kind:
                run("assimp", "export", source, scene, f"-f{kind}")
            elif scene != source:
                export_fbx(source, scene)
            _, stages = time_job(scene, {"outputs": "lightgrid", "check_only": "true"})
            yield Figure(f"Importing {triangles:,} triangles from .{extension}", stages["import"],
                         "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(report(__doc__, (cores, growth, memory, outputs, importers), Path(scratch)))
