"""Time the whole `bakefarm bake` command beside Blender Cycles' bake call, at measured error.

BAKEFARM_SCENES names the folder whose bench/ holds NAME.glb, the reference NAME.exr and
cycles.json. The exit status is 1 if a floor is missed. From a build folder:

    make bench-cycles BENCH_FLAGS='--scenes cornell,zdm2 --qualities standard --reuse bench.json'
"""
import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import compare
import floors
from floors import Measure, Row

CYCLES_SAMPLES = 64
SKY = "[0.4,0.5,0.7]"  # as in cycles_bake.py


def run(*command: object) -> str:
    # With a server named, the command would not start its own farm, which is part of the time.
    environment = {name: value for name, value in os.environ.items() if name != "BAKEFARM_SERVER"}
    try:
        done = subprocess.run([str(word) for word in command], env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except FileNotFoundError:
        sys.exit(f"{command[0]} is missing")
    if done.returncode:
        sys.exit(f"{done.stdout}\n{command[0]} failed with status {done.returncode}")
    return done.stdout


def run_blender(script: str, *arguments: object) -> str:
    return run("blender", "-b", "--factory-startup", "--python-exit-code", 1,
               "-P", Path(__file__).with_name(script), "--", *arguments)


def measured(seconds: float, scene: Path, lightmap: Path) -> Measure:
    reference = compare.read(str(scene.with_suffix(".exr")))
    return Measure(seconds, *compare.measure(reference, compare.read(str(lightmap))))


def bake_with_cycles(scene: Path, size: int, samples: int = CYCLES_SAMPLES) -> Measure:
    with tempfile.TemporaryDirectory() as folder:
        lightmap = Path(folder, "cycles.exr")
        log = run_blender("cycles_bake.py", scene, lightmap, size, samples)
        return measured(float(re.findall(r"bake_seconds (\S+)", log)[0]), scene, lightmap)


def bake_with_ours(scene: Path, size: int, quality: str, options: argparse.Namespace) -> Measure:
    settings = [f"quality={quality}", f"lightmap.size={size}", "lightmap.unwrap=never",
                f"sky.color={SKY}", *options.set]
    words = [word for setting in settings for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        seconds = []
        for attempt in range(options.runs):
            start = time.perf_counter()
            run(options.bakefarm, "bake", scene, "-o", Path(folder, str(attempt)), *words)
            seconds.append(time.perf_counter() - start)
        return measured(statistics.median(seconds), scene, Path(folder, "0", "lightmap_0.exr"))


def parse_options(scenes: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bakefarm", default="bakefarm", help="the program")
    lists = {"scenes": scenes, "qualities": list(floors.FLOORS)}
    for name, known in lists.items():
        parser.add_argument(f"--{name}", type=lambda text: text.split(","), default=known,
                            help="any of " + ",".join(known))
    parser.add_argument("--runs", type=int, default=3, help="of ours, for the median time (3)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE",
                        help="a further setting of our bakes")
    parser.add_argument("--output", type=Path, metavar="JSON", help="where to save the results")
    peer = parser.add_mutually_exclusive_group()
    peer.add_argument("--no-cycles", action="store_true", help="compare errors only")
    peer.add_argument("--reuse", type=Path, metavar="JSON",
                      help="take Cycles' results from an earlier run, where it has them")
    options = parser.parse_args()
    for name, known in lists.items():
        if not set(getattr(options, name)) <= set(known):
            parser.error(f"--{name} takes any of {','.join(known)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.reuse and not options.reuse.is_file():
        parser.error(f"--reuse: {options.reuse} is not a file")
    return options


def saved_cycles(path: Path | None) -> dict[str, Measure]:
    saved = json.loads(path.read_text())["cycles"] if path and path.exists() else {}
    return {scene: Measure(**values) for scene, values in saved.items()}


def print_summary(rows: list[Row], qualities: list[str]) -> bool:
    """Return whether no floor is missed."""
    groups = {quality: [row for row in rows if row.quality == quality] for quality in qualities}
    print("\nGeometric means, and the largest bias:")
    for group in groups.values():
        print(floors.format_row(floors.mean_row(group)))
    print("\nFloors:")
    results = [(verdict, quality, text) for quality, group in groups.items()
               for verdict, text in floors.verdicts(group)]
    for result in results:
        print("{:<8} {:<9} {}".format(*result))
    return all(verdict != "MISSED" for verdict, _, _ in results)


def main() -> int:
    folder = Path(os.environ.get("BAKEFARM_SCENES", ""), "bench").resolve()
    if not (folder / "cycles.json").exists():
        sys.exit("Set BAKEFARM_SCENES to the folder that holds bench/cycles.json and its scenes.")
    published = json.loads((folder / "cycles.json").read_text())
    options = parse_options(list(published))
    cycles = saved_cycles(options.reuse)
    if cycles:
        print(f"Cycles' times are from an earlier run: {options.reuse}")
    print(floors.HEADING, flush=True)
    rows = []
    for name in options.scenes:
        scene, size = folder / f"{name}.glb", published[name]["size"]
        if name not in cycles and not options.no_cycles:
            cycles[name] = bake_with_cycles(scene, size)
        peer = cycles.get(name)
        for quality in options.qualities:
            rows.append(Row(name, quality, bake_with_ours(scene, size, quality, options),
                            peer.seconds if peer else None,
                            peer.error if peer else published[name]["raw"],
                            published[name]["denoised"]))
            print(floors.format_row(rows[-1]), flush=True)
    if options.output:
        # Cycles' slow results outlive a run that leaves their scenes out.
        kept = saved_cycles(options.output) | cycles
        results = {"cycles": kept, "rows": rows}
        options.output.write_text(json.dumps(results, indent=1, default=asdict) + "\n")
    return 0 if print_summary(rows, options.qualities) else 1


if __name__ == "__main__":
    sys.exit(main())
