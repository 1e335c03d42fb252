"""The benchmark's scenes and the files for moving objects, read as a game would. Light is
irradiance / pi."""
import itertools
import json
import struct
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]


class Mesh:
    """A GLB of one mesh in world space, with tightly packed accessors."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        length, = struct.unpack_from("<I", data, 12)
        document = json.loads(data[20:20 + length])

        def read(index: int) -> Array:
            accessor = document["accessors"][index]
            view = document["bufferViews"][accessor["bufferView"]]
            width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3}[accessor["type"]]
            kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
            start = 28 + length + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
            return numpy.frombuffer(data, kind, accessor["count"] * width, start).reshape(-1, width)

        self.positions, self.normals, self.uvs = (
            numpy.concatenate([read(part["attributes"][name])[read(part["indices"]).reshape(-1, 3)]
                               for part in document["meshes"][0]["primitives"]])
            for name in ("POSITION", "NORMAL", "TEXCOORD_1"))

    def scatter(self, count: int) -> tuple[Array, Array, Array]:
        """Return points spread evenly by area, with their normals and lightmap UVs."""
        random = numpy.random.default_rng(1)
        edges = (self.positions[:, 1:] - self.positions[:, :1]).astype(float)
        areas = numpy.linalg.norm(numpy.cross(edges[:, 0], edges[:, 1]), axis=1)
        chosen = random.choice(len(areas), count, p=areas / areas.sum())
        weights = random.dirichlet([1, 1, 1], count)[:, :, None]
        points, normals, uvs = ((corners[chosen] * weights).sum(axis=1)
                                for corners in (self.positions, self.normals, self.uvs))
        return points, normals / numpy.linalg.norm(normals, axis=1, keepdims=True), uvs


def read_texels(image: Array, uvs: Array) -> Array:
    columns, rows = (uvs * len(image)).astype(int).clip(0, len(image) - 1).T
    texels: Array = image[rows, columns, :3]
    return texels


def read_volume(folder: Path, volume: Any) -> tuple[Array, Array]:
    """Return harmonics and cubes, by z, y, x, coefficient or side, and channel."""
    nx, ny, nz = volume["counts"]
    harmonics = numpy.fromfile(folder / volume["sh"], "<f4").reshape(nz, ny, nx, 9, 3)
    data = (folder / volume["cubes"]).read_bytes()
    start, = struct.unpack_from("<Q", data, 80)
    packed = numpy.frombuffer(data, "<u4", 6 * nx * ny * nz, start).reshape(3, nz, 2, ny, nx)
    packed = packed.transpose(1, 3, 4, 0, 2).reshape(nz, ny, nx, 6, 1).astype(int)
    return harmonics, (packed >> numpy.array([0, 9, 18]) & 511) * 2.0 ** ((packed >> 27) - 24)


def trilinear(grid: Array, volume: Any, points: Array) -> Array:
    last = numpy.array(volume["counts"]) - 1
    place = ((points - volume["first"]) / volume["spacing"]).clip(0, last)
    low = place.astype(int)
    total = numpy.zeros((len(points), *grid.shape[3:]))
    for corner in itertools.product((0, 1), repeat=3):
        x, y, z = numpy.minimum(low + corner, last).T
        weight = numpy.where(corner, place - low, 1 - place + low).prod(axis=1)
        total += grid[z, y, x] * weight[:, None, None]
    return total


def shade_harmonics(harmonics: Array, normals: Array) -> Array:
    x, y, z = normals.T
    first, second = 0.488603 * 2 / 3, 1.092548 / 4
    basis = numpy.stack([0.282095 + 0 * x, first * y, first * z, first * x, second * x * y,
                         second * y * z, 0.315392 / 4 * (3 * z * z - 1), second * x * z,
                         second / 2 * (x * x - y * y)], axis=1)
    light: Array = (harmonics * basis[:, :, None]).sum(axis=1)
    return light


def shade_cubes(cubes: Array, normals: Array) -> Array:
    weights = numpy.stack([normals, -normals], axis=2).reshape(-1, 6, 1).clip(0) ** 2
    light: Array = (cubes * weights).sum(axis=1)
    return light


def read_upward(folder: Path, manifest: Any, points: Array) -> Array:
    """Decode the light grid's upward side at points of the scene."""
    data = (folder / manifest["lightgrid"]["file"]).read_bytes()
    _, start, width, height, *extent, scale, _ = struct.unpack_from("<4I4f", data)
    cells = numpy.frombuffer(data, "u1", offset=start).reshape(height, width, 6, 4)
    place = (points[:, [0, 2]] * [1, -1] - manifest["lightgrid"]["corner"]) / extent
    x, z = (place * [width, height]).astype(int).clip(0, [width - 1, height - 1]).T
    light: Array = (cells[z, x, 2, 2::-1] / 255 * 4 * scale) ** 2.2 / manifest["exposure"]
    return light


def read_indirect(path: Path) -> Array:
    """Return each probe's three bytes of indirect light."""
    data = path.read_bytes()
    nx, ny, nz = struct.unpack_from("<3H", data, 6)
    at = 38 + 49 * struct.unpack_from("<H", data, 36)[0]
    sizes = []
    for _ in range(nx * ny * nz):
        sizes.append(3 + data[at])
        at += 1 + data[at]
    starts = at + numpy.cumsum([0, *sizes[:-1]])
    colors: Array = numpy.frombuffer(data, "u1")[starts[:, None] + numpy.arange(3)]
    return colors.astype(int)
