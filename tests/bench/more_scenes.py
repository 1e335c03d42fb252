"""Make further benchmark scenes, which the presets were not tuned on, and their references.

    BAKEFARM_SCENES=SCENES /usr/bin/python3 more_scenes.py OUT BAKEFARM libOpenImageDenoise.so
    BAKEFARM_SCENES=OUT make bench-cycles

It needs Blender and Open Image Denoise 2, and takes about ten minutes.
Scenes whose reference OUT already holds are kept.
"""
import ctypes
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
}


def denoise(library: ctypes.CDLL, kind: bytes, color: compare.Image) -> compare.Image:
    cpu, three_floats, handle, size = 1, 3, ctypes.c_void_p, ctypes.c_size_t
    library.oidnNewDevice.restype = library.oidnNewFilter.restype = handle
    device = handle(library.oidnNewDevice(cpu))
    library.oidnCommitDevice(device)
    run, clean = handle(library.oidnNewFilter(device, kind)), numpy.zeros_like(color)
    for name, image in ((b"color", color), (b"output", clean)):
        library.oidnSetSharedFilterImage(run, name, handle(image.ctypes.data), three_floats,
                                         *map(size, (SIZE, SIZE, 0, 0, 0)))
    if kind == b"RT":
        library.oidnSetFilterBool(run, b"hdr", True)
    library.oidnCommitFilter(run)
    library.oidnExecuteFilter(run)
    if library.oidnGetDeviceError(device, None):
        sys.exit("Open Image Denoise failed")
    return clean


def denoised_error(reference: compare.Image, raw: compare.Image, library: str) -> float:
    """The better of the denoiser's two filters, after filling the gutters."""
    color, known = numpy.nan_to_num(raw[..., :3], posinf=0).copy(), raw[..., 3] > 0.5
    for shift, axis in [(1, 0), (-1, 0), (1, 1), (-1, 1)] * 4:
        filled = numpy.roll(known, shift, axis) & ~known
        color[filled] = numpy.roll(color, shift, axis)[filled]
        known |= filled
    return min(compare.measure(reference, denoise(ctypes.CDLL(library), kind, color))[0]
               for kind in (b"RT", b"RTLightmap"))


def make_scene(name: str, scene: Path, bakefarm: str, work: Path) -> None:
    level, *options = SCENES[name]
    levels = Path(os.environ["BAKEFARM_SCENES"], "scenes/levels")
    bench.run_blender("derive_scene.py", levels / level, work / "flat.glb", *options)
    bench.run(bakefarm, "bake", work / "flat.glb", "-o", work, "--set", f"lightmap.size={SIZE}",
              "--set", "quality=draft", "--set", "lightmap.unwrap=always")
    shutil.copy(work / "scene.glb", scene)
    reference = scene.with_suffix(".exr")
    bench.run_blender("cycles_bake.py", scene, reference, SIZE, REFERENCE_SAMPLES, 1)


def make(name: str, folder: Path, bakefarm: str, denoiser: str, work: Path) -> dict[str, float]:
    scene, reference, raw = folder / f"{name}.glb", folder / f"{name}.exr", work / "raw.exr"
    if not reference.exists():
        make_scene(name, scene, bakefarm, work)
    bench.run_blender("cycles_bake.py", scene, raw, SIZE, bench.CYCLES_SAMPLES)
    truth, peer = compare.read(str(reference)), compare.read(str(raw))
    return {"size": SIZE, "raw": compare.measure(truth, peer)[0],
            "denoised": denoised_error(truth, peer, denoiser)}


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
