"""The Blender add-on's round trip beside Cycles, on a small and a large scene.

Ours is all that a press of Bake does: export, starting a farm, unwrapping, the bake at standard
quality, saving the files, and bringing back UVs, images and the preview. Cycles' is its bake call
alone, at 64 samples, on UVs that the scene already has. Exits with 1 if the target is missed.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = 5


def blender(script: str, arguments: list[object], mark: str, env: dict[str, str]) -> list[float]:
    done = subprocess.run(["blender", "-b", "--factory-startup", "--python-exit-code", "1", "-P",
                           str(HERE / script), "--", *map(str, arguments)],
                          env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    line = next(line for line in done.stdout.splitlines() if line.startswith(mark))
    return [float(word) for word in line.split()[1:]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True)
    parser.add_argument("--addon", type=Path, required=True)
    parser.add_argument("--small", default="living_room")
    parser.add_argument("--large", default="zdm2")
    parser.add_argument("--size", type=int, help="in place of each scene's own page size")
    options = parser.parse_args()
    if "BAKEFARM_SCENES" not in os.environ:
        parser.error("set BAKEFARM_SCENES to the folder that holds bench/")
    scenes = Path(os.environ["BAKEFARM_SCENES"], "bench")
    sizes = json.loads((scenes / "cycles.json").read_text())
    print(f"{'Scene':12} {'Page':>5} {'Cycles':>8} {'Trip':>8} {'Export':>8} {'Import':>8}  Speed")
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "PATH": f"{options.programs}:{os.environ['PATH']}",
               "BLENDER_USER_RESOURCES": folder, "BAKEFARM_SERVER": ""}
        for name, note in ((options.small, ""), (options.large, f" (target {TARGET}x)")):
            scene, size = scenes / f"{name}.glb", options.size or sizes[name]["size"]
            arguments = [options.addon.resolve(), scene, size, folder]
            trips = sorted(blender("blender_trip.py", arguments, "trip_seconds", env)
                           for _ in range(3))
            (peer,) = blender("cycles_bake.py", [scene, Path(folder, "peer.exr"), size, 64],
                              "bake_seconds", env)
            speed = peer / trips[1][0]
            print(f"{name:12} {size:5}", *(f"{seconds:6.2f} s" for seconds in (peer, *trips[1])),
                  f" {speed:.1f}x{note}", flush=True)
    return int(speed < TARGET)


if __name__ == "__main__":
    sys.exit(main())
