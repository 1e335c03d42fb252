"""2D light on a dungeon of 2,000 occluders and 200 lights: error, speed, scaling and memory.

Times are of the whole `bakefarm bake` command. The exit status is 1 if a target is missed.
"""
import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import compare
import numpy

WORLD, ROOM, BRICK = 2048, 256, 32
OCCLUDERS, LIGHTS = 2000, 200
# The comparison is of light, so neither side writes the other images.
LIGHT_ONLY = ["gi2d.distance=false", "gi2d.preview=false"]
PER_PIXEL = [*LIGHT_ONLY, "gi2d.probe_size=1", "gi2d.denoise=none"]
CONVERGED = [*PER_PIXEL, "quality=final", "gi2d.samples=1024", "seed=1"]

Entry = dict[str, Any]


def walls(rng: random.Random) -> list[Entry]:
    """Rooms of bricks, with a door in each inner wall."""
    bricks = []
    for line in range(0, WORLD + 1, ROOM):
        for start in range(0, WORLD, ROOM):
            for upright in (False, True):
                door = rng.randrange(1, ROOM // BRICK - 2) if 0 < line < WORLD else -2
                for i in set(range(ROOM // BRICK)) - {door, door + 1}:
                    order = -1 if upright else 1
                    bricks.append({"center": [start + (i + 0.5) * BRICK, line][::order],
                                   "half_size": [BRICK / 2, 7][::order]})
    return bricks


def dungeon(occluders: int) -> Entry:
    """Crates fill the rooms up to 2,000 occluders, and rubble does past that."""
    rng = random.Random(1)
    lights = [{"position": [rng.randrange(WORLD // ROOM) * ROOM + rng.uniform(16, ROOM - 16)
                            for _ in "xy"],
               "color": [1, rng.uniform(0.4, 0.9), rng.uniform(0.1, 0.9)],
               "falloff": [15, 10, 0.005]} for _ in range(LIGHTS)]
    spots = numpy.array([light["position"] for light in lights])
    shapes = walls(rng)
    while len(shapes) < occluders:
        center = [rng.uniform(0, WORLD) for _ in "xy"]
        half = [rng.uniform(*((3, 10) if len(shapes) < OCCLUDERS else (1, 3))) for _ in "xy"]
        if numpy.hypot(*(spots - center).T).min() > math.hypot(*half) + 2:
            shapes.append({"center": center, "half_size": half, "rotation": rng.uniform(0, 90),
                           "albedo": [rng.uniform(0.2, 0.8) for _ in "rgb"]})
    return {"bounds": [0, 0, WORLD, WORLD], "occluders": shapes, "lights": lights}


@dataclass
class Bake:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # of the largest process, which is the baker
    image: Path


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder, self.count, self.missed = options, folder, 0, False
        for count in (OCCLUDERS, 10 * OCCLUDERS):
            (folder / f"{count}.json").write_text(json.dumps(dungeon(count)))

    def bake(self, *settings: str, occluders: int = OCCLUDERS) -> Bake:
        self.count += 1
        out = self.folder / str(self.count)
        words = [word for setting in (f"gi2d.size={self.options.size}", *settings)
                 for word in ("--set", setting)]
        environment = {key: value for key, value in os.environ.items() if key != "BAKEFARM_SERVER"}
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            with subprocess.Popen([self.options.bakefarm, "bake", self.folder / f"{occluders}.json",
                                   "-o", out, *words], env=environment, stdout=log,
                                  stderr=log) as child:
                _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                log.seek(0)
                sys.exit(log.read())
        return Bake(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024,
                    out / "gi2d.exr")

    def median(self, *settings: str, occluders: int = OCCLUDERS) -> Bake:
        return sorted((self.bake(*settings, occluders=occluders) for _ in range(3)),
                      key=self.cost)[1]

    def cost(self, bake: Bake) -> float:
        return bake.cpu_seconds if self.options.cpu else bake.seconds

    def report(self, figure: str, target: str, met: bool) -> None:
        print(f"{figure:<76}{target:<16}{'ok' if met else 'MISSED'}", flush=True)
        self.missed |= not met

    def reference(self) -> compare.Image:
        kept: Path = self.options.reference or self.folder / "reference.exr"
        if not kept.exists():
            kept.write_bytes(self.bake(*CONVERGED).image.read_bytes())
        image = compare.read(str(kept))
        return numpy.dstack([image, numpy.ones_like(image[..., 0])])

    def speed(self) -> None:
        reference = self.reference()

        def error(bake: Bake) -> float:
            return compare.measure(reference, compare.read(str(bake.image)))[0]

        ours = self.median(*LIGHT_ONLY)
        goal = error(ours)
        self.report(f"standard: {goal:.2%} from a converged per-pixel bake, in "
                    f"{self.cost(ours):.2f} s", "at most 2 %", goal <= 0.02)
        steps: list[tuple[float, float]] = []
        for rays in (8, 32, 64, 128, 256, 512):
            bake = self.bake(*PER_PIXEL, f"gi2d.samples={rays}")
            steps.append((math.log(error(bake)), math.log(self.cost(bake))))
            print(f"  per pixel, {rays} rays: {error(bake):.2%} in {self.cost(bake):.2f} s")
            if error(bake) <= goal:
                break
        errors, costs = zip(*reversed(steps))
        equal = math.exp(numpy.interp(math.log(goal), errors, costs))
        ratio = equal / self.cost(ours)
        self.report(f"per pixel, unfiltered, takes {equal:.1f} s to that error: {ratio:.1f} times "
                    "as long", "at least 20", ratio >= 20)

    def occluders(self) -> None:
        few, many = (self.cost(self.median(occluders=count))
                     for count in (OCCLUDERS, 10 * OCCLUDERS))
        self.report(f"all images: {few:.2f} s, and with 20,000 occluders {many:.2f} s: "
                    f"{many / few:.2f} times", "at most 2", many <= 2 * few)

    def memory(self) -> None:
        side = 4 * self.options.size
        bake = self.bake(f"gi2d.size={side}")
        self.report(f"{side} x {side}: {bake.peak_bytes / 2**30:.2f} GiB at a worker's peak, in "
                    f"{self.cost(bake):.1f} s", "at most 2 GiB", bake.peak_bytes <= 2 << 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bakefarm", default="bakefarm", help="the program")
    parser.add_argument("--size", type=int, default=WORLD, help="the targets are for 2048")
    parser.add_argument("--parts", default="speed,occluders,memory", help="any of these")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, on a busy machine")
    parser.add_argument("--reference", type=Path, metavar="EXR",
                        help="keeps the converged bake, which takes most of the time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        parts = {"speed": bench.speed, "occluders": bench.occluders, "memory": bench.memory}
        for part in options.parts.split(","):
            parts[part]()
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
