"""The game's files, written and read without the baker's code, and the game's shading."""
import io
import struct
import zipfile
from types import SimpleNamespace

import numpy as np
from PIL import Image

VERSIONS = [5, 6, 7, 9, 11, 12, 13, 14, 15, 16, 17, 18]
POSITION, NORMAL, COLOR, UV, LIGHTMAP_UV = 0, 2, 4, 7, 14
FORMATS = {1: ("<f4", 2), 2: ("<f4", 3), 4: ("u1", 4), 7: ("<f2", 2), 8: ("<f2", 4)}
NO_CHANNEL = ("", (0, 0, 0, 0))


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size
        return self.data[self.at - size:self.at]

    def many(self, layout):
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def one(self, layout="I"):
        return self.many(layout)[0]

    def text(self, layout="I"):
        return self.take(self.one(layout)).decode()

    def listed(self, read):
        return [read() for _ in range(self.one())]


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def counted(data, layout="I"):
    data = data.encode() if isinstance(data, str) else data
    return pack(layout, len(data)) + data


def listed(items):
    return pack("I", len(items)) + b"".join(items)


def vertex_type(elements):
    return np.dtype([(str(name), FORMATS[form][0], (FORMATS[form][1],)) for name, form in elements])


def mesh(shape, at=(0, 0, 0), scale=(1, 1, 1), **more):
    """`shape` has streams, a list of {(name, format): values}; indices; and parts, a list of
    (material, index count). Meshes of one shape share its buffers."""
    transform = np.diag([*scale, 1.0])
    transform[3, :3] = at
    return SimpleNamespace(**dict(shape=shape, transform=transform, layers=255, qualities=31,
                                  region=0, controller=0, flags=0, baked=NO_CHANNEL,
                                  stationary=NO_CHANNEL, paint=NO_CHANNEL) | more)


def write_channel(channel):
    return counted(channel[0]) + pack("4f", *channel[1])


def write_mesh(one, v, name, buffers):
    shape, first, parts = one.shape, 0, []
    count = len(next(iter(shape.streams[0].values())))
    for material, size in shape.parts:
        parts.append(pack("I", 0) + counted(material) + pack("4I", first, size, 0, count - 1))
        first += size
    declaration, index_buffer = buffers
    streams = range(declaration, declaration + len(shape.streams))
    overrides = [pack("i", 3) + counted(one.paint[0])] if one.paint[0] else []
    return b"".join(data for wanted, data in [
        (v <= 11, counted(name)),
        (True, pack("3I", count, len(streams), declaration) + pack(f"{len(streams)}I", *streams)),
        (True, pack("2I", first, index_buffer)),
        (v >= 13, pack("B", one.layers)), (v >= 18, pack("I", one.region)),
        (v >= 15, pack("I", one.controller)), (True, listed(parts)), (v != 5, b"\0"),
        (True, bytes(24) + pack("16f", *one.transform.flat) + pack("B", one.qualities)),
        (7 <= v <= 12, pack("B", one.layers)), (v >= 14, b"\1"),
        (v >= 11, pack("H" if v >= 16 else "B", one.flags)),
        (v < 7, pack("3f", 1, 2, 3)), (v < 9, bytes(range(108))),
        (True, write_channel(one.baked)), (v >= 9, write_channel(one.stationary)),
        (12 <= v <= 16, write_channel(one.paint)),
        (v >= 17, listed(overrides) + pack("4f", *one.paint[1]))] if wanted)


def write_mapgeo(meshes, v=18):
    declarations, vertex_buffers, index_buffers, placed = [], [], [], {}
    mask = b"\xff" * (v >= 13)
    for shape in {id(one.shape): one.shape for one in meshes}.values():
        placed[id(shape)] = len(declarations), len(index_buffers)
        index_buffers.append(mask + counted(np.array(shape.indices, "<u2").tobytes()))
        for stream in shape.streams:
            slots = [word for element in stream for word in element]
            declarations.append(pack("32I", 0, len(stream), *(slots + [0, 3] * 15)[:30]))
            vertices = np.zeros(len(next(iter(stream.values()))), vertex_type(stream))
            for (name, _), values in stream.items():
                vertices[str(name)][:, :np.shape(values)[1]] = values
            vertex_buffers.append(mask + counted(vertices.tobytes()))
    samplers = (listed([pack("i", 3) + counted("BAKED_DIFFUSE_TEXTURE")]) if v >= 17
                else counted("SAMPLER") * ((v >= 9) + (v >= 11)))
    grid = (bytes(4 * ((v >= 15) + (v >= 18)) + 32) + pack("H2B2I", 1, 0, 1, 3, 3)
            + bytes(range(36 + 6 + 20 + 1)))
    return (b"OEGM" + pack("I", v) + b"\1" * (v < 7) + samplers + listed(declarations)
            + listed(vertex_buffers) + listed(index_buffers)
            + listed([write_mesh(one, v, f"Mesh{i}", placed[id(one.shape)])
                      for i, one in enumerate(meshes)])
            + (listed([grid]) if v >= 15 else grid) + listed([bytes(100)]) * (v >= 13))


def read_mesh(source, v, point_lights, declarations, vertex_buffers, index_buffers):
    def channel():
        return source.text(), source.many("4f")

    one = SimpleNamespace(name=source.text() if v <= 11 else "", attributes={})
    count, stream_count, first = source.many("3I")
    one.streams = source.many(f"{stream_count}I")
    for i, stream in enumerate(one.streams):
        slots = declarations[first + i]
        elements = list(zip(slots[2::2], slots[3::2]))[:slots[1]]
        vertices = np.frombuffer(vertex_buffers[stream], vertex_type(elements))
        assert len(vertices) == count <= 65535
        assert not one.attributes.keys() & dict(elements).keys()
        one.attributes |= {name: vertices[str(name)].astype(float) for name, _ in elements}
    index_count, one.index_buffer = source.many("2I")
    indices = np.frombuffer(index_buffers[one.index_buffer], "<u2")
    assert len(indices) == index_count
    one.kept = source.take((v >= 13) + 4 * (v >= 18) + 4 * (v >= 15))
    one.materials, drawn = [], []
    for _, material, (start, size, low, high) in source.listed(
            lambda: (source.one(), source.text(), source.many("4I"))):
        drawn.append(indices[start:start + size])
        assert low <= drawn[-1].min() and drawn[-1].max() <= high < count
        one.materials += [material] * (size // 3)
    one.triangles = np.concatenate(drawn).reshape(-1, 3)
    one.kept += source.take((v != 5) + 24)
    one.transform = np.reshape(source.many("16f"), (4, 4))
    one.kept += source.take(1 + (7 <= v <= 12) + (v >= 14) + (v >= 11) + (v >= 16)
                            + 12 * point_lights + 108 * (v < 9))
    one.baked, start = channel(), source.at
    for _ in range((v >= 9) + (12 <= v <= 16)):
        channel()
    if v >= 17:
        source.listed(lambda: (source.one(), source.text()))
        source.take(16)
    one.kept += source.data[start:source.at]
    one.corners = one.attributes[POSITION][one.triangles] @ one.transform[:3, :3]
    one.corners += one.transform[3, :3]
    return one


def read_mapgeo(data):
    def buffer():
        source.take(v >= 13)
        return source.take(source.one())

    source = Reader(data)
    assert source.take(4) == b"OEGM"
    v = source.one()
    point_lights = v < 7 and source.one("B")
    if v >= 17:
        source.listed(lambda: (source.one(), source.text()))
    for _ in range((9 <= v < 17) + (11 <= v < 17)):
        source.text()
    heading = data[:source.at]
    tables = source.listed(lambda: source.many("32I")), source.listed(buffer), source.listed(buffer)
    meshes = source.listed(lambda: read_mesh(source, v, point_lights, *tables))
    assert {stream for one in meshes for stream in one.streams} == set(range(len(tables[1])))
    assert {one.index_buffer for one in meshes} == set(range(len(tables[2])))
    return SimpleNamespace(meshes=meshes, kept=heading + data[source.at:])


def fnv(name):
    value = 0x811c9dc5
    for byte in name.lower().encode():
        value = (value ^ byte) * 0x01000193 % 2 ** 32
    return value


def key(name):
    return fnv(name) if isinstance(name, str) else name


def fields(members):
    return pack("H", len(members)) + b"".join(
        pack("IB", key(name), kind) + data for name, (kind, data) in members.items())


class Bin:
    """Each gives a value of a .bin as (type, bytes)."""
    def flag(value): return 1, pack("?", value)
    def byte(value): return 3, pack("B", value)
    def word(value): return 7, pack("I", value)
    def floats(*values): return 9 + len(values), pack(f"{len(values)}f", *values)
    def text(value): return 16, counted(value, "H")
    def file(value): return 18, pack("Q", value)
    def link(name): return 0x84, pack("I", fnv(name))
    def pointer(kind, **members): return 0x82, pack("I", fnv(kind)) + counted(fields(members))

    def list(*items):
        return 0x80, pack("B", items[0][0]) + counted(listed([data for _, data in items]))

    def texts(**pairs):
        return 0x86, b"\x10\x10" + counted(listed(
            [counted(name, "H") + counted(value, "H") for name, value in pairs.items()]))


def write_bin(objects):
    """Takes {path: (class, fields)}."""
    return (b"PROP" + pack("I", 3) + listed([counted("DATA/Linked.bin", "H")])
            + listed([pack("I", key(kind)) for kind, _ in objects.values()])
            + b"".join(counted(pack("I", fnv(path)) + fields(members))
                       for path, (_, members) in objects.items()))


def read_value(source, kind):
    plain = {1: "?", 3: "B", 7: "I", 10: "f", 11: "2f", 12: "3f", 13: "4f", 18: "Q", 0x84: "I"}
    if kind in plain:
        values = source.many(plain[kind])
        return values if values[1:] else values[0]
    if kind == 16:
        return source.text("H")
    head = source.many({0x80: "B", 0x82: "I", 0x86: "2B"}[kind])
    inner = Reader(source.take(source.one()))
    if kind == 0x82:
        return {"class": head[0]} | read_fields(inner)
    items = inner.listed(lambda: [read_value(inner, part) for part in head])
    assert inner.at == len(inner.data)
    return dict(items) if kind == 0x86 else [item for item, in items]


def read_fields(source):
    members = dict((source.one(), read_value(source, source.one("B")))
                   for _ in range(source.one("H")))
    assert source.at == len(source.data)
    return members


def read_bin(data):
    """Gives {hash of path: {hash of field: value}}."""
    source = Reader(data)
    assert source.take(8) == b"PROP" + pack("I", 3)
    source.listed(lambda: source.text("H"))
    objects = [Reader(source.take(source.one())) for _ in source.listed(source.one)]
    assert source.at == len(data)
    return dict((inner.one(), read_fields(inner)) for inner in objects)


def write_dds(blocks, width, height, code=b"DXT5", dxgi=None):
    return (b"DDS " + pack("7I44x2I4s20x5I", 124, 0x81007, height, width, len(blocks), 0, 1, 32, 4,
                           b"DX10" if dxgi else code, 0x1000, 0, 0, 0, 0)
            + (pack("5I", dxgi, 3, 0, 1, 0) if dxgi else b"") + blocks)


def write_tex(levels, width, height, form):
    """Takes the levels from the largest."""
    return b"TEX\0" + pack("2H4B", width, height, 1, form, 0, len(levels) > 1) + b"".join(
        reversed(levels))


def pixels(image):
    return np.asarray(Image.open(io.BytesIO(image)).convert("RGBA"))


def tex_levels(data):
    """Gives the side and the blocks of each level of a square BC3 .tex, from the largest."""
    source = Reader(data)
    magic, side, *rest = source.many("4s2H4B")
    assert (magic, rest) == (b"TEX\0", [side, 1, 12, 0, 1])
    sides = [side >> level for level in reversed(range(side.bit_length()))]
    levels = [(side, source.take(((side + 3) // 4) ** 2 * 16)) for side in sides]
    assert source.at == len(data)
    return levels[::-1]


def sample(image, uvs):
    """Bilinear reads, from 0 to 1."""
    at = np.asarray(uvs) * len(image) - 0.5
    low = np.floor(at).astype(int)
    total = 0
    for step in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        x, y = np.moveaxis(np.clip(low + step, 0, len(image) - 1), -1, 0)
        total = total + image[y, x] * np.prod(1 - abs(at - low - step), axis=-1)[..., None]
    return np.round(total / 255, 9)


def page_uvs(one):
    scale, bias = np.reshape(one.baked[1], (2, 2))
    return one.attributes[LIGHTMAP_UV][one.triangles] * scale + bias


class Mod:
    """What the game would draw from a mod.zip."""

    def __init__(self, data):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.files = {name.lower(): archive.read(name) for name in archive.namelist()}
        self.map, = [read_mapgeo(self.files[name]) for name in self.files if ".mapgeo" in name]
        self.objects = {}
        for name in self.files:
            if name.endswith(".materials.bin"):
                self.objects = read_bin(self.files[name])

    def property(self, component, name):
        found, = [part for members in self.objects.values()
                  for part in members.get(fnv("components"), []) if part["class"] == fnv(component)]
        return found[fnv(name)]

    def lightmap(self, one, level=0):
        side, blocks = tex_levels(self.files[one.baked[0].lower()])[level]
        return pixels(write_dds(blocks, side, side))

    def texel(self, index, point):
        """The lightmap's RGBA and the unit normal, at a point on a mesh."""
        one = self.map.meshes[index]
        for triangle, corners, uvs in zip(one.triangles, one.corners, page_uvs(one)):
            weights = np.linalg.lstsq((corners[1:] - corners[0]).T, point - corners[0], None)[0]
            weights = np.array([1 - weights.sum(), *weights])
            if weights.min() > -1e-6 and np.allclose(weights @ corners, point, atol=0.1):
                normal = np.linalg.solve(one.transform[:3, :3],
                                         weights @ one.attributes[NORMAL][triangle, :3])
                return sample(self.lightmap(one), weights @ uvs), normal / np.linalg.norm(normal)
        raise AssertionError(f"{point} is not on mesh {index}")

    def light(self, index, point):
        """What multiplies the diffuse texture."""
        texel, normal = self.texel(index, np.array(point))
        towards = np.array(self.property("MapSunProperties", "sunDirection"))
        facing = max(0, normal @ towards / np.linalg.norm(towards))
        return (texel[:3] * self.property("MapSunProperties", "lightMapColorScale")
                + np.array(self.property("MapSunProperties", "sunColor")[:3]) * facing * texel[3])

    def character(self, x, z, normal, glow):
        grid = self.files[self.property("MapBakeProperties", "lightGridFileName").lower()]
        version, offset, width, height, *extent, scale, fullbright = Reader(grid).many("4I4f")
        assert version == 3
        cells = np.frombuffer(grid, "u1", offset=offset).reshape(height, width, 3, 2, 4)
        cell = cells[int(z * height / extent[1]), int(x * width / extent[0]), :, :, 2::-1] / 255
        cube = sum(part ** 2 * cell[axis, int(part < 0)] for axis, part in enumerate(normal))
        return np.minimum(cube * 4 * scale + fullbright * glow, 1)
