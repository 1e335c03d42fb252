#!/usr/bin/python3
"""From the game's files to the game's files, through the command line."""
import io
import json
import subprocess
import unittest
import zipfile
from types import SimpleNamespace

import numpy as np

import game
import yard
from game import Bin
from yard import CRATE, FIRST_WALL, FOLDER, GROUND, SECOND_WALL, MapTest, material, materials

YARD = game.write_mapgeo(yard.meshes())
UNLIT = "NO_BAKED_LIGHTING"
TINY = {"lightmap.size": 64, "bounces": 0}
# XXH64 of assets/maps/wall.tex
WALL_HASH = 0xce00f9203e8bdf62
# and of assets/maps/lightgrid.dat
GRID_HASH = 0xaadbb1d3f0d93c94


def textures_of(glb):
    """The decoded image of each material that has one, by the material's last name."""
    source = game.Reader(glb)
    document = json.loads(source.take(source.many("5I")[3]))
    binary = source.take(source.many("2I")[0])
    found = {}
    for one in document["materials"]:
        texture = one["pbrMetallicRoughness"].get("baseColorTexture")
        if texture:
            image = document["images"][document["textures"][texture["index"]]["source"]]
            view = document["bufferViews"][image["bufferView"]]
            found[one["name"].split("/")[-1]] = game.pixels(
                binary[view.get("byteOffset", 0):][:view["byteLength"]])
    return found


def bgra(image):
    image = np.array(image, "u1")
    return game.write_tex([image[..., [2, 1, 0, 3]].tobytes()], *image.shape[1::-1], 20)


class Geometry(MapTest):
    def test_every_version_keeps_its_triangles(self):
        for version in game.VERSIONS:
            with self.subTest(version):
                mapgeo = game.write_mapgeo(yard.meshes(), version)
                mod = self.bake_map(mapgeo, outputs="lightmap", **TINY)
                self.assert_same_map(game.read_mapgeo(mapgeo), mod.map)
                self.assert_own_texels(mod)
                self.assertEqual(mod.map.meshes[1].streams, mod.map.meshes[2].streams)

    def test_light_lands_on_the_right_corners(self):
        """Also of a mirrored instance, and of a mesh that is wound against its normals."""
        backwards = yard.box((200, 200, 200), "Maps/Test/Crate")
        backwards.indices.reverse()
        roof = game.mesh(yard.box((4000, 10, 400), "Roof"), (2000, 300, 800))
        meshes = yard.meshes()[:3] + [game.mesh(backwards, (2000, 0, 1000)), roof]
        mod = self.bake_map(game.write_mapgeo(meshes), materials(towards=(0, 1, 0)),
                            **{"lightmap.size": 512, "bounces": 0})
        for index, x in [(1, 1000), (2, 3000), (3, 2000)]:
            seen = [mod.texel(index, np.array([x + dx, 200, z]))[0][3]
                    for z in (940, 1060) for dx in (-70, 70)]
            np.testing.assert_allclose(seen, [0, 0, 1, 1], atol=0.05)

    def test_uvs_that_other_channels_read_stay(self):
        folded = [[0, 0], [0, 1], [1, 1], [0, 1]]
        for version in (16, 18):
            used = (f"{FOLDER}/0.tex", (1, 1, 0, 0))
            meshes = [game.mesh(yard.floor(100, second=folded), (200 * i, 0, 0), **more)
                      for i, more in enumerate([{"paint": used}, {"stationary": used}, {}])]
            mapgeo = game.write_mapgeo(meshes, version)
            mod = self.bake_map(mapgeo, materials(), **TINY, **{"lightmap.unwrap": "always"})
            self.assert_same_map(game.read_mapgeo(mapgeo), mod.map)
            self.assertEqual([one.attributes[game.LIGHTMAP_UV].tolist() == folded
                              for one in mod.map.meshes], [True, True, False])
            self.assertEqual(mod.map.meshes[0].baked[0], f"{FOLDER}/1.tex")

    def test_only_chosen_meshes_change(self):
        meshes = yard.meshes()
        meshes[GROUND].baked = (f"{FOLDER.upper()}/0.TEX", (1, 1, 0, 0))
        meshes[2].region = 7
        unlit = material(macros=[UNLIT])
        mod = self.bake_map(game.write_mapgeo(meshes), materials(Crate=unlit), **TINY,
                            **{"lightmap.only": "*/Crate"})
        self.assertEqual([one.baked[0] for one in mod.map.meshes],
                         [meshes[GROUND].baked[0], f"{FOLDER}/1.tex", "", "", ""])
        self.assertIn('"MapGeo_Instance_2" (a region', mod.warnings)
        self.assertEqual(mod.manifest["league"]["unlit_materials"],
                         [{"name": "Maps/Test/Crate",
                           "reason": "a mesh without a lightmap uses it too"}])

    def test_a_page_for_each_mesh(self):
        mod = self.bake_map(YARD, materials(), **TINY, **{"lightmap.per_mesh": "true"})
        self.assert_same_map(game.read_mapgeo(YARD), mod.map)
        self.assertEqual([one.baked for one in mod.map.meshes],
                         [(f"{FOLDER}/{page}.tex", (1, 1, 0, 0)) for page in range(5)])
        for index, x in [(1, 1000), (2, 3000)]:
            self.assertEqual([mod.texel(index, np.array([x, 100, z]))[0][3] for z in (900, 1100)],
                             [1, 0])

    def test_no_mesh_spans_pages(self):
        meshes = [game.mesh(yard.box((300, 300, 300), "Crate"), (500 * i, 0, 0)) for i in range(3)]
        mod = self.bake_map(game.write_mapgeo(meshes), materials(), **TINY,
                            **{"lightmap.texels_per_meter": 0.1})
        self.assertEqual(len(mod.manifest["lightmap"]["nodes"]), 3)
        self.assertEqual(len({one.baked[0] for one in mod.map.meshes}), 3)
        self.assert_own_texels(mod)
        for index in range(3):
            self.assertEqual([mod.texel(index, np.array([500 * index, 150, z]))[0][3]
                              for z in (-150, 150)], [1, 0])

    def test_a_mesh_that_outgrows_its_indices_is_split(self):
        """A floor has the most vertices that there can be, and a wall shares two of them."""
        x, z = np.mgrid[:255, :257].reshape(2, -1)
        corner = np.flatnonzero((x < 254) & (z < 256))[:, None]
        positions = np.stack([x, 20 * (x == 0), z], axis=1) * 10
        indices = (corner + [0, 1, 258, 0, 258, 257]).ravel()
        shape = SimpleNamespace(streams=[{(game.POSITION, 2): positions}], indices=indices,
                                parts=[("Ground", len(indices))])
        mapgeo = game.write_mapgeo([game.mesh(shape, layers=4)])
        mod = self.bake_map(mapgeo, outputs="lightmap", **TINY)
        first, second = mod.map.meshes
        np.testing.assert_array_equal(np.concatenate([first.corners, second.corners]),
                                      game.read_mapgeo(mapgeo).meshes[0].corners)
        self.assertEqual((first.kept, first.baked), (second.kept, second.baked))


class Light(MapTest):
    def test_shading_is_as_predicted(self):
        self.assert_shading(YARD)

    def test_walls_of_other_layers_are_not_there(self):
        self.assert_walls_ignore_each_other(YARD)

    def test_what_else_keeps_meshes_apart(self):
        controllers = {
            "Cup": (0xec733fe2, {0x8bff8cdf: Bin.byte(2)}),
            "NoCup": ("ChildMapVisibilityController",
                      {"Parents": Bin.list(Bin.link("Maps/Test/Cup")), "ParentMode": Bin.word(3)})}
        pairs = [("qualities", 24, 7), ("flags", 4, 8), ("layers", 3, 6),
                 ("controller", game.fnv("Maps/Test/NoCup"), game.fnv("Maps/Test/Cup"))]
        floor = yard.floor(100)
        meshes = [game.mesh(floor, (200 * i, 10 * level, 0), **{name: values[1 - level]})
                  for i, (name, *values) in enumerate(pairs) for level in (0, 1)]
        meshes += [game.mesh(floor, (800, 0, 0)), game.mesh(floor, (800, 10, 0), flags=1)]
        mod = self.bake_map(game.write_mapgeo(meshes), materials(towards=(0, 1, 0), **controllers),
                            **TINY)
        # Only the masks 3 and 6 share a state, and a decal shades nothing.
        self.assertEqual([mod.texel(2 * i, np.array([200 * i + 50, 0, 50]))[0][3]
                          for i in range(5)], [1, 1, 0, 1, 1])

    def test_shared_meshes_follow_the_chosen_layer(self):
        for layer, seen in [(1, [0, 1]), (2, [1, 0]), (3, [1, 1])]:
            meshes = yard.meshes()
            meshes[SECOND_WALL].transform[3, 0] = 600
            mod = self.bake_map(game.write_mapgeo(meshes), materials(), **TINY,
                                **{"league.layer": layer})
            self.assertEqual([mod.texel(GROUND, np.array([x, 0, 3350]))[0][3] for x in (2000, 600)],
                             seen)

    def test_without_materials_a_lamp_still_shows(self):
        lights = json.dumps({"version": 1, "lights": [
            {"name": "MapSun", "type": "SUN", "location": [0, 0, 0], "power": 2},
            {"name": "Lamp", "type": "POINT", "location": [2000, 500, 300], "power": 500}]})
        mod = self.bake_map(YARD, None, "--lights", self.write("lights.json", lights.encode()))
        self.assertIn("yard.materials.bin was not sent", mod.warnings)
        self.assertEqual(mod.manifest["league"]["color_scale"], 0.6)
        far, near = [mod.texel(GROUND, np.array(at))[0] for at in [(200, 0, 3800), (2000, 0, 500)]]
        np.testing.assert_allclose(far, [2 / 3] * 3 + [1], atol=0.03)
        np.testing.assert_allclose(near, 1, atol=0.01)

    def test_any_scene_is_exposed_for_the_games_sun(self):
        scene = self.write("floor.obj",
                           b"v 0 0 0\nv 900 0 0\nv 900 0 -500\nv 0 0 -500\nf 1 2 3 4\n")
        sun = self.write("sun.json", b'{"lights": [{"type": "sun", "intensity": 40}]}')
        results = self.bake(scene, "--lights", sun, **yard.QUICK | TINY, game_path="ASSETS/Mine",
                            output_name="Mine", **{"sky.color": 2, "league.sun_color": 0.5})
        manifest = json.loads(results["manifest.json"])
        exposure = np.pi * 0.5 ** 2.2 / 40
        self.assertAlmostEqual(manifest["exposure"] / exposure, 1, 4)
        self.assertEqual((manifest["warnings"], manifest["lightgrid"]["extent"]), ([], [900, 500]))
        np.testing.assert_allclose(game.pixels(results["Mine.png"])[20, 20],
                                   [255 * (2 * exposure) ** (1 / 2.2)] * 3 + [255], atol=1.5)
        self.assertEqual(zipfile.ZipFile(io.BytesIO(results["Mine_mod.zip"])).namelist(),
                         ["ASSETS/Mine/0.tex", "ASSETS/Mine/LightGrid.dat"])


class Files(MapTest):
    def test_the_three_images_agree(self):
        mod = self.bake_map(YARD, materials(scale=1), "--lights",
                            self.write("lamps.json", yard.lamp(1500, 1500)),
                            **{"lightmap.size": 500})
        png, dds = game.pixels(mod.results["lightmap_0.png"]), mod.results["lightmap_0.dds"]
        decoded = subprocess.run(["convert", "dds:-", "-depth", "8", "rgba:-"], input=dds,
                                 capture_output=True, check=True).stdout
        error = abs(np.frombuffer(decoded, "u1").reshape(png.shape).astype(int) - png)
        print(f"DDS against PNG: mean {error.mean():.2f}, most {error.max()} of 255")
        # A block has 4 colours on a line between two of 5 bits, and 8 alphas.
        blocks = png.reshape(125, 4, 125, 4, 4).astype(int)
        spread = np.ptp(blocks, axis=(1, 3))
        allowed = np.dstack([5 + spread[..., :3].max(axis=2) / 3] * 3 + [1 + spread[..., 3] / 14])
        self.assertTrue((error.reshape(blocks.shape).max(axis=(1, 3)) <= allowed).all())
        self.assertLess(error.mean(), 1.5)
        levels = game.tex_levels(mod.results["lightmap_0.tex"])
        self.assertEqual(dds[128:], b"".join(blocks for _, blocks in levels))
        self.assertEqual(mod.files[f"{FOLDER}/0.tex".lower()], mod.results["lightmap_0.tex"])

    def test_gutters_survive_blocks_and_mips(self):
        """Small tiles, in turn in full light and in a closed box, lie side by side on the page."""
        tile = yard.floor(60)
        meshes = [game.mesh(tile, (100 * (i // 2), 10, 1000 * (i % 2))) for i in range(40)]
        meshes.append(game.mesh(yard.box((4200, 100, 400), "Maps/Test/Wall"), (0, 0, 1000)))
        mod = self.bake_map(game.write_mapgeo(meshes), materials(scale=0.5), **{
            "lightmap.size": 128, "lightmap.only": "*Ground", "bounces": 0})
        for level in (0, 1):
            image = mod.lightmap(mod.map.meshes[0], level)
            for i, one in enumerate(mod.map.meshes[:40]):
                wanted = [0, 0, 0, 0] if i % 2 else [0.6, 0.7, 0.8, 1]
                read = game.sample(image, game.page_uvs(one))
                self.assertLess(abs(read - wanted).max(), 0.03, (level, i))
        self.assertGreater(mod.lightmap(mod.map.meshes[0], 7)[0, 0, 3], 100)

    def test_materials_lose_the_macro_only_where_that_is_safe(self):
        kinds = {"Plain": material(macros=[UNLIT, "DISABLE_DEPTH_FOG"]),
                 "Glass": material(macros=[UNLIT, "PREMULTIPLIED_ALPHA"]),
                 "Blend": material(shader="Shaders/StaticMesh/SRX_Blend_Master", macros=[UNLIT]),
                 "Lit": material()}
        meshes = [game.mesh(yard.floor(100, f"Maps/Test/{name}"), (200 * i, 0, 0))
                  for i, name in enumerate(kinds)]
        old = Bin.pointer("MapBakeProperties", lightGridFileName=Bin.file(1), other=Bin.word(5))
        given = materials(components=[old], Unused=material(macros=[UNLIT]), **kinds)
        mod = self.bake_map(game.write_mapgeo(meshes), given, **TINY, game_path="assets/maps")
        told = mod.manifest["league"]
        self.assertEqual(told["lit_materials"], ["Maps/Test/Plain"])
        self.assertEqual([one["name"] for one in told["unlit_materials"]],
                         ["Maps/Test/Glass", "Maps/Test/Blend"])
        wanted = game.read_bin(given)
        del wanted[game.fnv("Maps/Test/Plain")][game.fnv("shaderMacros")][UNLIT]
        wanted[game.fnv(yard.MAP_PATH)][game.fnv("components")][1] |= {
            0x7561b09e: GRID_HASH, 0x469be1a2: 8, 0x5c6a0e0c: 0.5}
        self.assertEqual(mod.objects, wanted)
        self.assertEqual(list(mod.files), [name.lower() for name in [
            f"data/{yard.MAP_PATH}.mapgeo", f"data/{yard.MAP_PATH}.materials.bin",
            "assets/maps/0.tex", "assets/maps/LightGrid.dat"]])

    def test_textures_are_found_and_decoded(self):
        random = np.random.default_rng(1)
        noise = random.integers(0, 256, (4096, 16), "u1")
        for mode in range(8):  # of BC7: the place of the lowest bit that is set
            noise[mode::8, 0] = (noise[mode::8, 0] | 1) << mode
        noise, colors = noise.tobytes(), random.integers(0, 256, (2, 3, 4))
        levels = [noise[:max(512 >> level + 2, 1) ** 2 * 8].ljust(131072 >> 2 * level, b"x")
                  for level in range(10)]
        files = {"ASSETS/Maps/Seven.dds": game.write_dds(noise, 256, 256, dxgi=98),
                 "assets/maps/three.dds": game.write_dds(noise[:96], 10, 6),
                 "assets/maps/wall.tex": game.write_tex(levels, 512, 512, 10),
                 "0000000000000abc.tex": bgra(colors), "assets/cut.tex": bgra(colors)[:-1]}
        for name, data in files.items():
            self.write(name, data)
        cut = {"shader": yard.FLAT + "_AlphaTest"}
        kinds = {"Seven": material(Bin.text("assets\\maps\\SEVEN.dds"), **cut),
                 "Three": material(Bin.text("assets/maps/three.tex"), **cut),
                 "One": material(Bin.file(WALL_HASH)),
                 "Tinted": material(Bin.file(0xabc), TintColor=(0, 0.5, 1, 1)),
                 "Cut": material(Bin.text("assets/cut.tex")), "Lost": material(Bin.file(1))}
        meshes = [game.mesh(yard.floor(100, f"Maps/Test/{name}"), (200 * i, 0, 0))
                  for i, name in enumerate([*kinds, "Unknown"])]
        self.write(f"data/{yard.MAP_PATH}.materials.bin", materials(**kinds))
        scene = self.write(f"data/{yard.MAP_PATH}.mapgeo", game.write_mapgeo(meshes))
        results = self.bake(scene, self.folder / "assets/maps/three.dds", "--root", self.folder,
                            **yard.QUICK | TINY)
        tinted = np.dstack([np.maximum(2 * colors[..., 0] - 255, 0), colors[..., 1],
                            np.minimum(2 * colors[..., 2], 255)])
        second_level = game.pixels(game.write_dds(levels[1], 256, 256, b"DXT1"))
        found = textures_of(results["scene.glb"])
        self.assertEqual(list(found), ["Seven", "Three", "One", "Tinted"])
        for name, wanted in [("Seven", game.pixels(files["ASSETS/Maps/Seven.dds"])),
                             ("Three", game.pixels(files["assets/maps/three.dds"])),
                             ("One", second_level[..., :3]),
                             ("Tinted", tinted)]:
            np.testing.assert_array_equal(found[name][..., :wanted.shape[2]], wanted, name)
        for words in ['"cut.tex" (cut off', '"0000000000000001.tex" (not sent)', "Test/Unknown"]:
            self.assertIn(words, " ".join(json.loads(results["manifest.json"])["warnings"]))

    def test_textures_colour_bounces_and_cut_holes(self):
        meshes = yard.meshes()[:2] + [game.mesh(yard.floor(1000, "Maps/Test/Leaf"), (2500, 500, 0))]
        leaf = material(Bin.text("leaf.tex"), "Other", AlphaTestValue=(0.6, 0, 0, 0))
        self.write("leaf.tex", bgra([[[0, 0, 0, 130]] * 32 + [[0, 0, 0, 180]] * 32]))
        self.write("red.tex", bgra([[[255, 0, 0, 255]]]))
        mod = self.bake_map(game.write_mapgeo(meshes), materials(
            towards=(0, 1, 0), sun=(1, 1, 1), sky=(0, 0, 0), scale=1, Leaf=leaf,
            Ground=material(Bin.text("red.tex"))))
        self.assertEqual([mod.texel(GROUND, np.array([x, 0, 500]))[0][3] for x in (2750, 3250)],
                         [1, 0])
        np.testing.assert_allclose(mod.texel(CRATE, np.array([1000, 50, 1100]))[0][:3],
                                   [0.5 ** (1 / 2.2), 0, 0], atol=0.04)

    def test_an_archive_of_extracted_files_and_a_grid_alone(self):
        with zipfile.ZipFile(self.folder / "map.zip", "w") as archive:
            archive.writestr("Map99/data/yard.MAPGEO", YARD)
            archive.writestr("Map99/data/Yard.materials.bin", materials())
            archive.writestr("Map99/data/other.materials.bin", b"PTCH")
        old = self.write("old.dat", game.pack("4I4f", 3, 32, 2, 2, 90, 90, 1, 0.75) + bytes(96))
        results = self.bake("map.zip", old, **yard.QUICK, outputs="lightgrid")
        bake = game.read_bin(results["materials.bin"])[game.fnv(yard.MAP_PATH)][0x1bf51169][1]
        self.assertEqual(list(bake.values()), [0x6a4a3409, f"{FOLDER}/LightGrid.dat", 2, 0.75])
        self.assertEqual(zipfile.ZipFile(io.BytesIO(results["mod.zip"])).namelist(),
                         [f"data/{yard.MAP_PATH}.materials.bin", f"{FOLDER}/LightGrid.dat"])

    def test_refusals_name_the_file_and_the_fault(self):
        good, wild = materials(), yard.meshes()
        quick = [f"--set={key}={value}" for key, value in (yard.QUICK | TINY).items()]
        wild[FIRST_WALL].shape.indices[5] = 24
        for mapgeo, bin_file, setting, words in [
                (YARD[:-1], good, "seed=0", "yard.mapgeo: the file is cut off"),
                (YARD[:4] + b"\x13" + YARD[5:], good, "seed=0", "yard.mapgeo: version 19"),
                (YARD + bytes(8), good, "seed=0", "yard.mapgeo: 8 bytes follow"),
                (game.write_mapgeo(wild), good, "seed=0", "yard.mapgeo: mesh 3: it has index 24"),
                (YARD, b"PTCH" + bytes(8) + good, "seed=0", "yard.materials.bin: it is a patch"),
                (YARD, good[:-1], "seed=0", "yard.materials.bin: object 3: the file is cut off"),
                (YARD, materials(map_path="../../x"), "seed=0", "mapPath"),
                (YARD, good, "game_path=/etc", "game_path"),
                (YARD, good, "scene.scale=0.01", "league.units_per_meter"),
                (YARD, good, "lightmap.size=66", "multiple of 4")]:
            done = self.command("bake", self.write("yard.mapgeo", mapgeo),
                                self.write("yard.materials.bin", bin_file), "-o", "out",
                                *quick, "--set", setting, status=1)
            self.assertIn(words, done.stderr)
            self.assertFalse(list(self.folder.glob("out/*")))


if __name__ == "__main__":
    unittest.main()
