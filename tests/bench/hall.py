"""A level of any size for the benchmarks: a walled yard of half-open rooms, with a ball in each."""
import json
import math
import struct
from pathlib import Path

import numpy
from numpy.typing import NDArray

Points = NDArray[numpy.float32]
ROOMS = 8  # along a side
SIDE = 6.0  # of a room, in metres
HEIGHT = 4.0


def patch(points: Points, normals: Points) -> tuple[Points, Points, NDArray[numpy.uint32]]:
    """Two triangles for each cell of a grid of points."""
    rows, columns, _ = points.shape
    first = (numpy.arange(rows - 1)[:, None] * columns + numpy.arange(columns - 1)).reshape(-1, 1)
    corners = first + [0, columns, 1, 1, columns, columns + 1]
    return points.reshape(-1, 3), normals.reshape(-1, 3), corners.astype(numpy.uint32).ravel()


def box(low: tuple[float, ...], high: tuple[float, ...]) -> list[tuple[Points, Points]]:
    sides = []
    for axis in range(3):
        for sign, level in ((-1, low), (1, high)):
            u, v = [(axis + 1) % 3, (axis + 2) % 3][::sign]
            points, normals = numpy.zeros((2, 2, 2, 3), numpy.float32)
            points[..., axis], normals[..., axis] = level[axis], sign
            points[..., u], points[..., v] = [[low[u]], [high[u]]], [low[v], high[v]]
            sides.append((points, normals))
    return sides


def ball(center: tuple[float, ...], rings: int) -> tuple[Points, Points]:
    turn, tilt = numpy.meshgrid(numpy.linspace(0, 2 * math.pi, 2 * rings + 1),
                                numpy.linspace(math.pi - 0.01, 0.01, rings + 1))
    normals = numpy.stack([numpy.sin(tilt) * numpy.cos(turn), numpy.cos(tilt),
                           numpy.sin(tilt) * numpy.sin(turn)], -1).astype(numpy.float32)
    return normals + numpy.array(center, numpy.float32), normals


def grids(triangles: int) -> list[tuple[Points, Points]]:
    rings, whole = max(round(math.sqrt(triangles / ROOMS ** 2 / 4)), 3), ROOMS * SIDE
    parts = box((0, -0.2, 0), (whole, 0, whole))
    for room in range(ROOMS ** 2):
        x, z = room % ROOMS * SIDE, room // ROOMS * SIDE
        parts += box((x, 0, z), (x + 0.2, HEIGHT, z + SIDE - 2))
        parts += box((x + 0.2, 0, z), (x + SIDE - 2, HEIGHT, z + 0.2))
        parts += box((x, HEIGHT, z), (x + SIDE, HEIGHT + 0.2, z + SIDE - 1.5))
        parts.append(ball((x + 3, 1, z + 3), rings))
    return parts


def lamp_nodes(count: int) -> list[dict[str, object]]:
    whole = ROOMS * SIDE
    return [{"translation": [whole * (index + 0.5) / count, HEIGHT - 0.8,
                             whole * math.fmod(0.3 + index * 0.618034, 1)],
             "extensions": {"KHR_lights_punctual": {"light": 0}}} for index in range(count)]


def write(path: Path, triangles: int = 60_000, lamps: int = 16) -> Path:
    """As a GLB with about that many triangles. All lamps together are equally bright."""
    points, normals, corners = zip(*(patch(*grid) for grid in grids(triangles)))
    starts = numpy.cumsum([0, *map(len, points)])
    arrays = [numpy.concatenate(points), numpy.concatenate(normals),
              numpy.concatenate([own + int(start) for own, start in zip(corners, starts)])]
    offsets = numpy.cumsum([0, *(array.nbytes for array in arrays)]).tolist()
    accessors = [{"bufferView": index, "count": len(array), "type": "VEC3", "componentType": 5126}
                 for index, array in enumerate(arrays)]
    accessors[0] |= {"min": arrays[0].min(0).tolist(), "max": arrays[0].max(0).tolist()}
    accessors[2] |= {"type": "SCALAR", "componentType": 5125}
    text = json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": list(range(lamps + 1))}],
        "nodes": [{"mesh": 0, "name": "hall"}, *lamp_nodes(lamps)],
        "meshes": [{"primitives": [
            {"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.6, 0.55, 0.5, 1]}}],
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {
            "lights": [{"type": "point", "intensity": 1000 / max(lamps, 1)}]}},
        "accessors": accessors, "buffers": [{"byteLength": offsets[-1]}],
        "bufferViews": [{"buffer": 0, "byteOffset": offset, "byteLength": array.nbytes}
                        for offset, array in zip(offsets, arrays)]}).encode()
    text += b" " * (-len(text) % 4)
    with path.open("wb") as file:
        file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + offsets[-1], len(text),
                               b"JSON") + text + struct.pack("<I4s", offsets[-1], b"BIN"))
        for array in arrays:
            file.write(array.tobytes())
    return path
