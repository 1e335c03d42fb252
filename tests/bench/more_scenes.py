"""Make further benchmark scenes, which the presets were not tuned on, and their references.

    BAKEFARM_SCENES=SCENES /usr/bin/python3 more_scenes.py OUT BAKEFARM OIDN_DENOISE
    BAKEFARM_SCENES=OUT make bench

It needs Blender and Open Image Denoise's `oidnDenoise`, and takes about ten minutes.
"""
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy

import bench
import compare

SIZE = 512
REFERENCE_SAMPLES = 1024
# The level, its scale, whether it has a sun, and its lamps.
SCENES = {
    "apartment": ("dream_apartment/dream_apartment.glb", 1, 0, 6),
    "house": ("house_uv2/house.glb", 50, 1, 0),
    "rooms": ("four_rooms/four_rooms.glb", 1, 1, 2),
}


def denoised_error(reference: compare.Image, raw: compare.Image, program: str, work: Path) -> float:
    """The better of the denoiser's two filters, after filling the gutters."""
    color, known = raw[..., :3].copy(), raw[..., 3] > 0.5
    for shift, axis in [(1, 0), (-1, 0), (1, 1), (-1, 1)] * 4:
        filled = numpy.roll(known, shift, axis) & ~known
        color[filled] = numpy.roll(color, shift, axis)[filled]
        known |= filled
    noisy, clean = work / "noisy.pfm", work / "clean.pfm"
    header = f"PF\n{SIZE} {SIZE}\n-1.0\n".encode()
    noisy.write_bytes(header + numpy.nan_to_num(color[::-1], posinf=0).astype("<f4").tobytes())
    errors = []
    for name in ("RT", "RTLightmap"):
        bench.run(program, "--filter", name, "--hdr", noisy, "--output", clean)
        pixels = numpy.frombuffer(clean.read_bytes()[-color.nbytes:], "<f4")
        errors.append(compare.measure(reference, pixels.reshape(color.shape)[::-1])[0])
    return min(errors)


def make(name: str, folder: Path, bakefarm: str, denoiser: str, work: Path) -> dict[str, float]:
    level, *options = SCENES[name]
    scene, reference, raw = folder / f"{name}.glb", folder / f"{name}.exr", work / "raw.exr"
    levels = Path(os.environ["BAKEFARM_SCENES"], "scenes/levels")
    bench.run_blender("derive_scene.py", levels / level, work / "flat.glb", *options)
    bench.run(bakefarm, "bake", work / "flat.glb", "-o", work, "--set", f"lightmap.size={SIZE}",
              "--set", "quality=draft", "--set", "lightmap.unwrap=always")
    shutil.copy(work / "scene.glb", scene)
    bench.run_blender("cycles_bake.py", scene, reference, SIZE, REFERENCE_SAMPLES, 1)
    bench.run_blender("cycles_bake.py", scene, raw, SIZE, bench.CYCLES_SAMPLES)
    truth, peer = compare.read(str(reference)), compare.read(str(raw))
    return {"size": SIZE, "raw": compare.measure(truth, peer)[0],
            "denoised": denoised_error(truth, peer, denoiser, work)}


def main() -> None:
    out, bakefarm, denoiser = sys.argv[1:]
    folder = Path(out, "bench").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    peer = {}
    for name in SCENES:
        with tempfile.TemporaryDirectory() as work:
            peer[name] = make(name, folder, bakefarm, denoiser, Path(work))
        (folder / "cycles.json").write_text(json.dumps(peer, indent=1) + "\n")


if __name__ == "__main__":
    main()
