"""Time `bakefarm bake` from zdm2.mapgeo to mod.zip, beside the same level's plain lightmap.

BAKEFARM_SCENES names the folder that holds scenes/league. The exit status is 1 if the ratio is
over its target.
"""
import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench import run
from figures import Figure

MOST_RATIO = 1.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bakefarm", default="bakefarm", help="the program")
    parser.add_argument("--runs", type=int, default=3, help="of each, for the median time (3)")
    parser.add_argument("--size", type=int, default=2048, help="a page's side (2048)")
    parser.add_argument("--grid", type=int, default=256, help="the light grid's side (256)")
    options = parser.parse_args()
    scene = Path(os.environ.get("BAKEFARM_SCENES", ""), "scenes", "league", "zdm2.mapgeo")
    bakes = {"lightmap_0.png": ["scene.scale=0.01"],
             "mod.zip": ["target=league", f"lightgrid.width={options.grid}",
                         f"lightgrid.height={options.grid}"]}
    seconds: dict[str, list[float]] = {result: [] for result in bakes}
    for _ in range(options.runs):
        for result, settings in bakes.items():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                run(options.bakefarm, "bake", scene, "-o", folder,
                    *(f"--set={one}" for one in [f"lightmap.size={options.size}", *settings]))
                seconds[result].append(time.perf_counter() - start)
                if not Path(folder, result).is_file():
                    sys.exit(f"the bake left no {result}")
    plain, mod = (statistics.median(times) for times in seconds.values())
    ratio = Figure("mod.zip against the plain lightmap", mod / plain, "x", most=MOST_RATIO)
    print(Figure(f"zdm2.mapgeo to a plain lightmap of {options.size}", plain, "s"),
          Figure(f"zdm2.mapgeo to mod.zip, with a grid of {options.grid}", mod, "s"),
          ratio, sep="\n")
    sys.exit(ratio.is_missed())


if __name__ == "__main__":
    main()
