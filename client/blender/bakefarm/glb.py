"""Writes the GLB that is sent, and reads the atlas from the one that comes back."""
import json
import struct
import zlib
from typing import Any

import numpy

from .shape import Array, Shape

TYPES = {5123: "<u2", 5125: "<u4", 5126: "<f4"}


class Writer:
    def __init__(self) -> None:
        self.root: dict[str, Any] = {"asset": {"version": "2.0", "generator": "bakefarm add-on"}}
        self.pieces: list[bytes] = []
        self.size = 0

    def add(self, kind: str, item: dict[str, Any]) -> int:
        self.root.setdefault(kind, []).append(item)
        return len(self.root[kind]) - 1

    def add_view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": self.size, "byteLength": len(data)}
        padding = -len(data) % 4
        self.pieces += [data, bytes(padding)]
        self.size += len(data) + padding
        return self.add("bufferViews", view)

    def add_accessor(self, values: Array, is_bounded: bool = False) -> int:
        component, kind = (5125, "SCALAR") if values.ndim == 1 else (5126, f"VEC{values.shape[1]}")
        accessor = {"bufferView": self.add_view(values.astype(TYPES[component]).tobytes()),
                    "componentType": component, "type": kind, "count": len(values)}
        if is_bounded:
            accessor.update(min=values.min(axis=0).tolist(), max=values.max(axis=0).tolist())
        return self.add("accessors", accessor)

    def add_mesh(self, shape: Shape) -> int:
        return self.add("meshes", {"name": shape.name, "primitives": [
            {"material": material, "indices": self.add_accessor(indices),
             "attributes": {name: self.add_accessor(values, name == "POSITION")
                            for name, values in attributes.items()}}
            for material, attributes, indices in shape.primitives()]})

    def finish(self) -> bytes:
        used = {name for material in self.root["materials"]
                for name in material.get("extensions", {})}
        root = {**self.root, "buffers": [{"byteLength": self.size}], "scene": 0,
                "scenes": [{"nodes": list(range(len(self.root["nodes"])))}],
                **({"extensionsUsed": sorted(used)} if used else {})}
        text = json.dumps(root, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        return b"".join([b"glTF", struct.pack("<III", 2, 28 + len(text) + self.size, len(text)),
                         b"JSON", text, struct.pack("<I", self.size), b"BIN\0", *self.pieces])


class Reader:
    def __init__(self, data: bytes) -> None:
        (length,) = struct.unpack_from("<I", data, 12)
        self.root = json.loads(data[20:20 + length])
        self.binary = memoryview(data)[28 + length:]

    def accessor(self, number: int, width: int) -> Array:
        accessor = self.root["accessors"][number]
        view = self.root["bufferViews"][accessor["bufferView"]]
        kind = numpy.dtype(TYPES[accessor["componentType"]])
        return numpy.ndarray((accessor["count"], width), kind, self.binary,
                             view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
                             (view.get("byteStride", width * kind.itemsize), kind.itemsize))

    def lightmap_uvs(self, mesh: int) -> Array:
        """Three for each triangle, in the order in which the triangles were sent."""
        return numpy.concatenate([
            self.accessor(primitive["attributes"]["TEXCOORD_1"], 2)[
                self.accessor(primitive["indices"], 1).reshape(-1, 3)]
            for primitive in self.root["meshes"][mesh]["primitives"]])


def encode_png(pixels: Array) -> bytes:
    """From rows of RGBA bytes, top first."""
    def chunk(content: bytes) -> bytes:
        return (struct.pack(">I", len(content) - 4) + content
                + struct.pack(">I", zlib.crc32(content)))

    height, width = pixels.shape[:2]
    rows = numpy.insert(pixels.reshape(height, -1), 0, 0, axis=1)
    return b"".join([b"\x89PNG\r\n\x1a\n",
                     chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)),
                     chunk(b"IDAT" + zlib.compress(rows.tobytes(), 1)), chunk(b"IEND")])
