"""A small map of our own, and what must hold after the bake of any map."""
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import game
from game import Bin

sys.path.append(str(Path(__file__).resolve().parents[1] / "farm"))
from harness import CommandTest  # noqa: E402

MAP_PATH = "Maps/MapGeometry/Map99/Yard"
FOLDER = f"ASSETS/Maps/Lightmaps/{MAP_PATH}"
FLAT = "Shaders/StaticMesh/DefaultEnv_Flat"
GROUND, CRATE, MIRRORED_CRATE, FIRST_WALL, SECOND_WALL = range(5)
QUICK = {"target": "league", "quality": "draft", "lightmap.size": 256, "lightgrid.width": 8,
         "lightgrid.height": 8}


def floor(side, material="Maps/Test/Ground", second=None):
    square = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    stream = {(game.POSITION, 2): np.insert(square * side, 1, 0, axis=1),
              (game.NORMAL, 2): [[0, 1, 0]] * 4, (game.UV, 1): square,
              (game.LIGHTMAP_UV, 1): square if second is None else second}
    return SimpleNamespace(streams=[stream], indices=[0, 1, 2, 0, 2, 3], parts=[(material, 6)])


def box(size, material, compact=False):
    """Stands on the origin. A compact one has halves, colours and two streams."""
    positions, normals = [], []
    for axis in range(3):
        for sign in (1, -1):
            normal, u, v = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
            positions += [(normal + a * u + b * v + (0, 1, 0)) * size / 2
                          for a, b in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]
            normals += [normal] * 4
    uvs = [[0, 0], [1, 0], [1, 1], [0, 1]] * 6
    streams = [{(game.POSITION, 2): positions, (game.NORMAL, 2): normals, (game.UV, 1): uvs}]
    if compact:
        streams = [{(game.POSITION, 2): positions},
                   {(game.NORMAL, 8): normals, (game.COLOR, 4): np.arange(96).reshape(24, 4),
                    (game.UV, 7): uvs}]
    indices = [4 * face + corner for face in range(6) for corner in (0, 1, 2, 0, 2, 3)]
    return SimpleNamespace(streams=streams, indices=indices, parts=[(material, 12), (material, 24)])


def meshes():
    crate = box((200, 200, 200), "Maps/Test/Crate", compact=True)
    wall = box((800, 400, 40), "Maps/Test/Wall")
    old = ("ASSETS/Maps/Lightmaps/Test/0.tex", (0.5, 0.5, 0.25, 0.25))
    return [game.mesh(floor(4000), baked=old),
            game.mesh(crate, (1000, 0, 1000)), game.mesh(crate, (3000, 0, 1000), (-1, 1, 1)),
            game.mesh(wall, (2000, 0, 3000), layers=1), game.mesh(wall, (2000, 0, 3100), layers=2)]


def material(texture=None, shader=FLAT, macros=None, **parameters):
    members = {"techniques": Bin.list(Bin.pointer("Technique", passes=Bin.list(
        Bin.pointer("Pass", shader=Bin.link(shader)))))}
    if texture:
        members["samplerValues"] = Bin.list(Bin.pointer(
            "Sampler", textureName=Bin.text("DiffuseTexture"), texturePath=texture))
    if parameters:
        members["paramValues"] = Bin.list(*(
            Bin.pointer("Parameter", name=Bin.text(name), value=Bin.floats(*value))
            for name, value in parameters.items()))
    if macros:
        members["shaderMacros"] = Bin.texts(**dict.fromkeys(macros, "1"))
    return "StaticMaterialDef", members


def materials(towards=(0, 0.6, -0.8), sun=(0.6, 0.5, 0.4), sky=(0.3, 0.35, 0.4), scale=2,
              tint=0.5, components=(), map_path=MAP_PATH, **objects):
    colors = dict.fromkeys(["skyLightColor", "horizonColor", "groundColor"], Bin.floats(*sky, 1))
    daylight = Bin.pointer("MapSunProperties", sunDirection=Bin.floats(*towards),
                           sunColor=Bin.floats(*sun, 1), skyLightScale=Bin.floats(1),
                           lightMapColorScale=Bin.floats(scale), **colors)
    container = {"mapPath": Bin.text(map_path), "boundsMax": Bin.floats(4000, 4000),
                 "components": Bin.list(daylight, *components)}
    objects = dict.fromkeys(["Ground", "Crate", "Wall"], material(TintColor=[tint] * 4)) | objects
    return game.write_bin({map_path: ("MapContainer", container)}
                          | {f"Maps/Test/{name}": value for name, value in objects.items()})


def lamp(x, z):
    """MapgeoAddon's Export Point Lights, for a lamp 300 units up."""
    return json.dumps({"version": 1, "lights": [
        {"mesh_name": "Post", "type": "point", "position": [x, z, 298], "color": [1, 1, 1],
         "intensity": 500, "radius": 5, "offset_z": 2}]}).encode()


def readers(one, side):
    """The texels that a bilinear read of the mesh can touch, from points all over it."""
    steps = 24 if len(one.triangles) < 100 else 2
    weights = np.array([(a, b, steps - a - b) for a in range(steps + 1)
                        for b in range(steps + 1 - a)]) / steps
    edges = one.corners[:, 1:] - one.corners[:, :1]
    uvs = game.page_uvs(one)[np.cross(edges[:, 0], edges[:, 1]).any(axis=1)]
    assert 0 <= uvs.min() and uvs.max() <= 1
    low = np.floor(weights @ uvs * side - 0.5).astype(int).reshape(-1, 2) @ (1, side)
    return {(one.baked[0], at + step) for at in set(low.tolist())
            for step in (0, 1, side, side + 1)}


class MapTest(CommandTest):
    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def bake_map(self, mapgeo, bin_file=None, *options, **settings):
        """Gives the mod, with the job's `results` and `manifest`."""
        scene = self.write("yard.mapgeo", mapgeo)
        files = [self.write("yard.materials.bin", bin_file)] if bin_file else []
        results = self.bake(scene, *files, *options, **QUICK | settings)
        for path in files:
            path.unlink()
        mod = game.Mod(results["mod.zip"])
        mod.results, mod.manifest = results, json.loads(results["manifest.json"])
        mod.warnings = " ".join(mod.manifest["warnings"])
        self.assertIn(results["scene.mapgeo"], mod.files.values())
        return mod

    def assert_same_map(self, before, after):
        """All but lightmap UVs and channels."""
        self.assertEqual(before.kept, after.kept)
        self.assertEqual(len(before.meshes), len(after.meshes))
        for old, new in zip(before.meshes, after.meshes):
            self.assertEqual((old.name, old.kept, old.materials),
                             (new.name, new.kept, new.materials))
            self.assertLessEqual(len(new.streams), 2)
            np.testing.assert_array_equal(old.corners, new.corners)
            for name in old.attributes.keys() - {game.LIGHTMAP_UV}:
                np.testing.assert_array_equal(old.attributes[name][old.triangles],
                                              new.attributes[name][new.triangles])

    def assert_own_texels(self, mod):
        taken = set()
        for one in mod.map.meshes:
            own = readers(one, len(mod.lightmap(one)))
            self.assertTrue(own)
            self.assertFalse(own & taken)
            taken |= own

    def assert_walls_ignore_each_other(self, mapgeo):
        """Under a low sun from either side, each wall's inner face is as open as its outer one."""
        for side in (-1, 1):
            mod = self.bake_map(mapgeo, materials(towards=(0, 0.3, side), scale=1, tint=0))
            for wall, z in [(FIRST_WALL, 3000), (SECOND_WALL, 3100)]:
                faces = [mod.texel(wall, np.array([2000, 100, z + 20 * way]))[0]
                         for way in (side, -side)]
                self.assertEqual([round(face[3], 1) for face in faces], [1, 0])
                for face in faces:  # half of the sky, less what lies past the ground's edge
                    self.assertAlmostEqual(face[2], 0.4 * 0.53 ** (1 / 2.2), delta=0.02)

    def assert_shading(self, mapgeo):
        """Black surfaces bounce nothing, which leaves closed forms."""
        sun, sky = np.array([0.6, 0.5, 0.4]), np.array([0.3, 0.35, 0.4])
        settings = {"quality": "standard", "lightmap.size": 512, "lightgrid.width": 80,
                    "lightgrid.height": 80}
        mod = self.bake_map(mapgeo, materials(towards=(0, 0.1, -0.8), tint=0), **settings)
        height = 0.1 / np.hypot(0.1, 0.8)

        def check(what, got, wanted):
            print(f"{what}: off by {100 * abs(got / wanted - 1).max():.1f} %")
            np.testing.assert_allclose(got, wanted, rtol=0.05, err_msg=what)

        # The low sun throws the crate's shadow 1,600 units, to where it hides no sky to speak of.
        check("lit ground", mod.light(GROUND, (400, 0, 1500)), sky + sun * height)
        check("ground in shadow", mod.light(GROUND, (1000, 0, 1500)), sky)
        # The grid holds the sun too, added as light. A side sees half of the sky.
        for place, x, lit in [("sun", 425, 1), ("shadow", 1025, 0)]:
            for normal, open_sky, facing in [((0, 1, 0), 1, height), ((0, 0, -1), 0.5, 0.992)]:
                light = open_sky * sky ** 2.2 + lit * facing * sun ** 2.2
                check(f"character in {place}, facing {normal}",
                      mod.character(x, 1425, normal, glow=0.6), light ** (1 / 2.2) + 0.3)

        mod = self.bake_map(mapgeo, materials(tint=0), "--lights",
                            self.write("lamps.json", lamp(2000, 500)), **settings)
        glow = 500 / (4 * np.pi) / 3 ** 2 / np.pi
        check("under a lamp", mod.light(GROUND, (2000, 0, 500)),
              (sky ** 2.2 + glow) ** (1 / 2.2) + sun * 0.6)
