"""Light for moving objects: its error, its size, and its time beside a 1024 x 1024 lightmap's.

BAKEFARM_SCENES names the folder whose bench/ holds the scenes. The exit status is 1 if a target is
missed. From a build folder:

    make bench-air BENCH_FLAGS='--scenes living_room --runs 3'
"""
import argparse
import json
import os
import statistics
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy

import air_files
import compare
from air_files import Array
from bench import SKY, run

SCENES = ["cornell", "living_room", "zdm2", "pandora"]
OUTPUTS = ["probes", "volume", "lightgrid", "shadowmap"]
MATCHED = ["living_room", "zdm2"]  # whose volume and grid must match the lightmap
SMALL = ["living_room", "zdm2", "pandora"]  # whose .probe must be small
SURFACE_POINTS = 1000


@dataclass
class Bench:
    program: str
    scene: Path
    folder: Path
    runs: int
    extra: list[str]
    missed: list[str] = field(default_factory=list)

    def bake(self, name: str, *settings: str, options: tuple[object, ...] = ()) -> float:
        every = [f"sky.color={SKY}", "lightmap.size=1024", "lightmap.unwrap=never", *settings]
        words = [word for setting in every + self.extra for word in ("--set", setting)]
        start = time.perf_counter()
        run(self.program, "bake", self.scene, "-o", self.folder / name, *words, *options)
        return time.perf_counter() - start

    def manifest(self, name: str) -> Any:
        return json.loads((self.folder / name / "manifest.json").read_text())

    def report(self, what: str, value: float, unit: str, most: float | None = None) -> None:
        verdict = "" if most is None else \
            f"at most {most:<6.3g} {'met' if value <= most else 'MISSED'}"
        print(f"{self.scene.stem:<12} {what:<44} {value:8.2f} {unit:<6} {verdict}", flush=True)
        if most is not None and not value <= most:
            self.missed.append(what)


def time_outputs(bench: Bench) -> None:
    seconds = {output: statistics.median(bench.bake(output, f"outputs={output}")
                                         for _ in range(bench.runs))
               for output in ["lightmap", "shadowmask", *OUTPUTS]}
    bench.report("lightmap", seconds["lightmap"], "s")
    for output in OUTPUTS:
        bench.report(output, seconds[output], "s", seconds["lightmap"])
    bench.report("shadowmask, over the lightmap that it implies",
                 seconds["shadowmask"] - seconds["lightmap"], "s", seconds["lightmap"])


def median_error(got: Array, wanted: Array) -> float:
    return float(100 * numpy.median(numpy.abs(got.mean(axis=1) / wanted.mean(axis=1) - 1)))


def match_volume(bench: Bench, mesh: air_files.Mesh, lightmap: Array) -> None:
    points, normals, uvs = mesh.scatter(8 * SURFACE_POINTS)
    light = air_files.read_texels(lightmap, uvs)
    # Faces that are hidden in solids are black, and have nothing beside them.
    lit = numpy.flatnonzero(light.mean(axis=1) > light.mean() / 100)[:SURFACE_POINTS]
    points, normals, light = points[lit], normals[lit], light[lit]
    volume = bench.manifest("volume")["volume"]
    beside = points + normals * min(volume["spacing"]) / 50
    harmonics, cubes = air_files.read_volume(bench.folder / "volume", volume)
    for name, grid, shade in [("harmonics", harmonics, air_files.shade_harmonics),
                              ("ambient cubes", cubes, air_files.shade_cubes)]:
        got = shade(air_files.trilinear(grid, volume, beside), normals)
        bench.report(f"volume's {name} against the lightmap", median_error(got, light), "%", 10)
    bench.bake("points", "outputs=volume", "volume.grid=false",
               f"volume.points={json.dumps(beside.astype(float).round(4).tolist())}")
    probes = json.loads((bench.folder / "points" / "points.json").read_text())["probes"]
    got = air_files.shade_harmonics(
        numpy.array([probe["sh"] for probe in probes]).reshape(-1, 9, 3), normals)
    bench.report("points' harmonics against the lightmap", median_error(got, light), "%", 10)


def match_grid(bench: Bench, mesh: air_files.Mesh, lightmap: Array) -> None:
    """Open ground is level, lit, and at the grid's ground level."""
    points, normals, uvs = mesh.scatter(100 * SURFACE_POINTS)
    light = air_files.read_texels(lightmap, uvs)
    bench.bake("low", "outputs=lightgrid", "lightgrid.sample_height=0.05",
               "lightgrid.light_scale=auto")
    manifest = bench.manifest("low")
    ground = ((normals[:, 1] > 0.99) & (light.mean(axis=1) > light.mean() / 100)
              & (numpy.abs(points[:, 1] - manifest["lightgrid"]["ground_level"]) < 0.05))
    got = air_files.read_upward(bench.folder / "low", manifest, points[ground])
    bench.report("grid's upward side against the lightmap", median_error(got, light[ground]),
                 "%", 10)


def match_probes(bench: Bench) -> None:
    def steps(one: str, other: str) -> float:
        first, second = (air_files.read_indirect(bench.folder / name / "scene.probe")
                         for name in (one, other))
        return float(numpy.abs(first - second).mean())

    zipped = len(zlib.compress((bench.folder / "probes" / "scene.probe").read_bytes()))
    bench.report(".probe, zipped", zipped / 1000, "KB", 50)
    bench.bake("converged", "outputs=probes", "quality=final", "probes.samples=512")
    bench.report(".probe against a converged bake", steps("probes", "converged"), "steps", 3)
    bench.bake("uploaded", "outputs=probes", f"exposure={bench.manifest('probes')['exposure']}",
               options=("--lightmap", bench.folder / "lightmap" / "lightmap_0.exr"))
    bench.report(".probe from an uploaded lightmap", steps("probes", "uploaded"), "steps", 2)


def measure(bench: Bench) -> None:
    time_outputs(bench)
    if bench.scene.stem in MATCHED:
        mesh = air_files.Mesh(bench.scene)
        lightmap = compare.read(str(bench.folder / "lightmap" / "lightmap_0.exr"))
        match_volume(bench, mesh, lightmap)
        match_grid(bench, mesh, lightmap)
    if bench.scene.stem in SMALL:
        match_probes(bench)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bakefarm", default="bakefarm", help="the program")
    parser.add_argument("--scenes", type=lambda text: text.split(","), default=SCENES,
                        help="any of " + ",".join(SCENES))
    parser.add_argument("--runs", type=int, default=1, help="of each bake, for its median time (1)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE",
                        help="a further setting of every bake")
    options = parser.parse_args()
    missed = []
    for name in options.scenes:
        scene = Path(os.environ.get("BAKEFARM_SCENES", ""), "bench", f"{name}.glb").resolve()
        if not scene.exists():
            sys.exit(f"Set BAKEFARM_SCENES to the folder that holds bench/{name}.glb.")
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options.bakefarm, scene, Path(folder), options.runs, options.set)
            measure(bench)
            missed += bench.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
