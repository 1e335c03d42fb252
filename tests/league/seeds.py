#!/usr/bin/python3
"""Writes the files of tests/fuzz/seeds/league, which test_round_trip reads too."""
from pathlib import Path

import game
import yard
from game import Bin, counted, listed, pack

SIZES = [0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 12, 16, 64, 4, None, 4, 8]


def every_type():
    """As fields, as items of lists and options, and as values of maps. Each float is a NaN."""
    values = [(kind, b"\xff" * size) for kind, size in enumerate(SIZES) if size is not None]
    values += [Bin.text("é"), Bin.link("Other"), (0x87, b"\1"), (0x82, pack("I", 0))]
    inner = Bin.pointer("Inner", **{f"field{i}": value for i, value in enumerate(values)})
    values += [inner, (0x83, inner[1]), (0x85, b"\7\0"), (0x81, b"\x10" + counted(listed([])))]
    for kind, data in values[:]:
        values += [Bin.list((kind, data), (kind, data)), (0x85, pack("2B", kind, 1) + data),
                   (0x86, pack("2B", 17, kind) + counted(listed([pack("I", 9) + data])))]
    return game.write_bin({"All": ("Kind", dict(enumerate(values))), "Other": ("Kind", {})})


def seeds():
    meshes = yard.meshes()
    meshes[0].paint = ("paint.tex", (1, 1, 0, 0))
    meshes[3].controller = game.fnv("Maps/Test/NoCup")
    materials = yard.materials(
        Crate=yard.material(Bin.text("paint.tex"), macros=["NO_BAKED_LIGHTING"]),
        Cup=(0xec733fe2, {0x8bff8cdf: Bin.byte(2)}),
        NoCup=(1, {"Parents": Bin.list(Bin.link("Maps/Test/Cup")), "ParentMode": Bin.word(3)}))
    blocks = bytes(range(1, 65))
    return {f"yard_{v}.mapgeo": game.write_mapgeo(meshes, v) for v in (5, 11, 14)} | {
        "yard_with_materials": game.write_mapgeo(meshes) + materials,
        "every_type.bin": every_type(),
        "mips.tex": game.write_tex([blocks] + [blocks[:16]] * 3, 8, 8, 12),
        "seven.dds": game.write_dds(blocks, 7, 5, dxgi=98)}


if __name__ == "__main__":
    for name, data in seeds().items():
        (Path(__file__).parents[1] / "fuzz/seeds/league" / name).write_bytes(data)
