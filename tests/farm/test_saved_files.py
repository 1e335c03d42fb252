#!/usr/bin/python3
"""Files as people save and name them give the same texels as clean ones."""
import json
import struct
import unittest
import zlib
from urllib.parse import quote

from harness import CommandTest

CORNERS = [(0, 0, 0), (0, 0, 1), (1, 0, 1), (0, 0, 0), (0, 1, 0), (0, 0, 1)]
SMALL = {"quality": "draft", "lightmap.size": 32}
BOM = "\ufeff"


def red_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
            + chunk(b"IDAT" + zlib.compress(b"\0\xff\x20\x20")) + chunk(b"IEND"))


def gltf(name):
    """A floor and a wall, whose texture tints the bounced light."""
    return {name("scene", "gltf"): json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"name": name("node"), "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1},
                                    "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}], "images": [{"uri": quote(name("wall", "png"))}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": kind}
                      for kind in ("VEC3", "VEC2")],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"uri": quote(name("mesh", "bin")), "byteLength": 72}],
    }, indent=1, ensure_ascii=False),
        name("mesh", "bin"): struct.pack("<18f", *sum(CORNERS, ()))}


def obj(name):
    """The first line of each file matters, as that is where a byte order mark does harm."""
    lines = [f"mtllib {name('paints', 'mtl')}", f"o {name('node')}",
             *(f"v {x} {y} {z}" for x, y, z in CORNERS), "vt 0 0",
             f"usemtl {name('paint')}", "f 1/1 2/1 3/1", "f 4/1 5/1 6/1"]
    return {name("scene", "obj"): "\n".join(lines) + "\n",
            name("paints", "mtl"): f"newmtl {name('paint')}\nKd 0.9 0.9 0.9\n"
                                   f"map_Kd {name('wall', 'png')}\n"}


def plain(stem, extension=None):
    return f"{stem}.{extension}" if extension else stem


def shouting(stem, extension=None):
    return plain(stem, extension and extension.upper())


def accented(stem, extension=None):
    return plain(f"{stem} grön 灯", extension)


class SavedFiles(CommandTest):
    def bake_saved(self, form, name=plain, save=str, lacking=None):
        """The command has to find the scene's other files by itself."""
        files = {**form(name), name("wall", "png"): red_png(),
                 name("job", "json"): json.dumps({"sky": {"color": [0.1, 0.2, 0.3]}}, indent=1),
                 name("lamps", "json"): json.dumps(
                     {"lights": [{"type": "point", "position": [0.5, 0.5, 0.5]}]}, indent=1)}
        folder = self.new_folder() / name("level")
        folder.mkdir()
        for file, content in files.items():
            if file != lacking:
                (folder / file).write_bytes(
                    save(content).encode() if isinstance(content, str) else content)
        results = self.bake(folder / next(iter(files)), "--settings", folder / name("job", "json"),
                            "--lights", folder / name("lamps", "json"), **SMALL)
        return results["lightmap_0.exr"], json.loads(results["manifest.json"])

    def test_each_way_of_saving_gives_the_same_texels(self):
        for form in gltf, obj:
            clean, _ = self.bake_saved(form)
            for way, name, save in [
                ("byte order mark", plain, lambda text: BOM + text),
                ("CRLF", plain, lambda text: text.replace("\n", "\r\n")),
                ("capital extensions", shouting, str),
                ("spaces and accents", accented, str),
                ("all at once", lambda *parts: shouting(accented(parts[0]), *parts[1:]),
                 lambda text: BOM + text.replace("\n", "\r\n")),
            ]:
                with self.subTest(way, form=form.__name__):
                    texels, manifest = self.bake_saved(form, name, save)
                    self.assertEqual(manifest["warnings"], [])
                    self.assertTrue(texels == clean)
                    self.assertIn(name("node"), manifest["lightmap"]["nodes"][0]["name"])

    def test_a_missing_texture_is_named_and_shows(self):
        for form in gltf, obj:
            with self.subTest(form.__name__):
                texture = accented("wall", "png")
                texels, manifest = self.bake_saved(form, accented, lacking=texture)
                self.assertIn(texture, " ".join(manifest["warnings"]))
                self.assertFalse(texels == self.bake_saved(form, accented)[0])


if __name__ == "__main__":
    unittest.main()
