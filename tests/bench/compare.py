"""Error of lightmaps against a reference baked by cycles_bake.py.

    /usr/bin/python3 compare.py REFERENCE.exr LIGHTMAP.exr...   (needs python3-openimageio)

Over the texels the reference covers and lights, with m the reference's mean:
  error = mean of |lightmap - reference| / (reference + m / 10), per channel
  bias  = mean lightmap / mean reference - 1
Left out are buried texels (darker than m / 1000), their neighbours and chart borders: there a
good baker moves or fills its samples, and Cycles does not.
"""
import sys

import numpy
import OpenImageIO
from numpy.typing import NDArray

Image = NDArray[numpy.float32]


def read(path: str) -> Image:
    pixels: Image = OpenImageIO.ImageBuf(path).get_pixels(OpenImageIO.FLOAT)
    return pixels


def measure(reference: Image, lightmap: Image) -> tuple[float, float]:
    covered = (reference[..., 3] > 0.5) & numpy.isfinite(reference).all(axis=-1)
    mean = reference[covered][:, :3].mean()
    lit = covered & (reference[..., :3].mean(axis=-1) > mean / 1000)
    around = [numpy.roll(lit, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    inner = numpy.all(around, axis=0)
    want, got = reference[inner][:, :3], lightmap[inner][:, :3]
    error = (numpy.abs(got - want) / (want + mean / 10)).mean()
    return float(error), float(got.mean() / want.mean() - 1)


def main(reference_path: str, *paths: str) -> None:
    reference = read(reference_path)
    for path in paths:
        error, bias = measure(reference, read(path))
        print(f"error {error:.2%}  bias {bias:+.2%}  {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
