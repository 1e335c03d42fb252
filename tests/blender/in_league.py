"""Inside Blender: a map with the properties and nodes that MapgeoAddon's importer gives one."""
import json
import struct

import bpy
import numpy

import studio
from bakefarm import meshes
from studio import feed, lamp, material, picture, plane, solid, texel

FOLDER = "ASSETS/Maps/Lightmaps/Maps/MapGeometry/Map12/Base"


def imported(obj, **more):
    for key, value in {"visibility_layer": 255, "quality": 31, "render_flags": 0,
                       "vertex_declaration_count": 2, "vb_stream_elements": "[[0, 2], [7]]",
                       "lightmap_texture": f"{FOLDER}/0.tex", "lightmap_scale": [0.25, 0.25],
                       "lightmap_bias": [0.5, 0.0], **more}.items():
        obj[key] = value
    return obj


def game_material(name, color, shader_name="DefaultEnv_Flat"):
    """Its texture has no alpha at all, and an old, bright lightmap is wired in as emission."""
    paint, shader = material(name)
    paint["league_material_name"] = name
    paint["techniques"] = json.dumps(
        [{"passes": [{"shader": f"Shaders/StaticMesh/{shader_name}"}]}])
    image = picture(name, [[(*color, 0)]])
    image.alpha_mode = "CHANNEL_PACKED"
    diffuse = feed(shader.inputs["Base Color"], "TexImage", image=image)
    product = feed(studio.named(shader.inputs, "Emission", "Emission Color"), "Mix", 2,
                   data_type="RGBA", blend_type="MULTIPLY")
    product.inputs[0].default_value = shader.inputs["Emission Strength"].default_value = 1
    paint.node_tree.links.new(diffuse.outputs["Color"], product.inputs[6])
    paint.node_tree.links.new(diffuse.outputs["Alpha"], shader.inputs["Alpha"])
    old = feed(product.inputs[7], "TexImage", image=picture("Old", [[(1, 1, 1, 1)]], is_data=True))
    feed(old.inputs["Vector"], "UVMap", uv_map="LightmapUV")
    return paint


class League(studio.Case):
    def setUp(self):
        super().setUp()
        self.options.size = 128
        scene = bpy.context.scene
        studio.sky((9, 9, 9))
        for key in ("sky_light_color", "horizon_color", "ground_color"):
            scene.world[key] = [0.5, 0.5, 0.5, 1.0]
        scene.world["sky_light_scale"], scene.world["lightmap_color_scale"] = 1.0, 2.0
        scene.world["bake_light_grid_file"] = f"{FOLDER}/LightGrid.dat"
        for key, value in dict(width=8, height=4, bounds=[2000.0, 2000.0], light_scale=0.25,
                               fullbright_intensity=0.75).items():
            scene[f"lightgrid_{key}"] = value
        sun = lamp("SUN", 2, color=(0.8, 0.8, 0.8))
        sun.name, sun["sun_direction_league"] = "MapSun", [0.0, 1.0, 0.0]
        self.ground = imported(plane("Ground", 2000, (1000, 1000, 0),
                                     game_material("Ground", (0, 0, 0))))
        self.out = self.folder / "bakefarm/level"

    def roof(self, x, shader="DefaultEnv_Flat", **more):
        return imported(plane(f"Roof {x}", 240, (x, 750, 400),
                              game_material(f"Roof {x}", (0, 0, 0), shader)), **more)

    def test_the_sun_is_alpha_and_helpers_are_skipped(self):
        self.roof(125)
        self.roof(375, lightgrid_occluder=False)
        self.roof(625, "DefaultEnv_Flat_AlphaTest")
        self.roof(875, is_bucket_grid=True)
        self.roof(1125, fog_density=0.0005)
        self.bake()
        self.assert_near([texel(self.ground, (125 + 250 * x, 750, 0))[3] for x in range(5)],
                         [0, 0, 1, 1, 1])
        self.assert_near(texel(self.ground, (1800, 1800, 0)), [0.25, 0.25, 0.25, 1])
        grid = (self.out / "lightgrid.dat").read_bytes()
        self.assertEqual(struct.unpack_from("<2I2i4f", grid), (3, 32, 8, 4, 2000, 2000, 0.25, 0.75))
        up = numpy.frombuffer(grid, numpy.uint8, offset=32).reshape(4, 8, 6, 4)[1, :, 2, 0] / 255
        self.assertLess(up[0], 0.55)
        self.assert_near(up[[1, 7]], (0.8 ** 2.2 + 0.5 ** 2.2) ** (1 / 2.2), 0.05)
        self.assertEqual((self.out / "game" / FOLDER / "LightGrid.dat").read_bytes(), grid)

    def test_the_old_lightmap_does_not_glow_but_the_texture_bounces_lamps(self):
        bpy.context.scene.world["sky_light_scale"] = 0.0
        bpy.data.objects["MapSun"].data.color = (0.001,) * 3
        box = imported(solid("Box", "cube", (1000, 1000, 200), game_material("Box", (1, 0, 0)),
                             size=400))
        self.bake()
        self.assert_near(texel(self.ground, (1300, 1000, 0))[:3], 0)
        post = imported(plane("Post", 1, (1500, 1000, 0)), point_light_enabled=True,
                        point_light_color=[1.0, 1.0, 1.0], point_light_intensity=500.0,
                        point_light_radius=5.0, point_light_offset_z=400.0)
        stand_in = lamp("POINT", 500, (0, 0, 400))
        stand_in.name, stand_in.parent = "Post_PointLight", post
        self.bake()
        red, green, _, _ = texel(self.ground, (1280, 1000, 0))
        self.assertGreater(red, 1.04 * green)
        distance = numpy.hypot(4, 2.2)
        self.assert_near((2 * green) ** 2.2, 500 / (4 * numpy.pi ** 2) * 4 / distance ** 3, 0.08)
        self.assertIsNotNone(box.bakefarm.image)

    def test_one_uv_a_vertex_is_enough_for_the_exporter(self):
        head = imported(solid("Head", "monkey", (1000, 1000, 300)))
        head.scale = (200,) * 3
        mesh = head.data
        mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
        anchors = mesh.attributes.new("TEXCOORD5", "FLOAT_VECTOR", "POINT")
        anchors.data.foreach_set("vector", meshes.positions(mesh).ravel())
        normals = dict(zip(map(tuple, meshes.positions(mesh)),
                           meshes.read(mesh.vertices, "normal", 3)))
        self.options.size = 256
        for _ in range(2):
            self.bake()
            vertices, uvs = meshes.corner_vertices(mesh), meshes.uvs(mesh, "LightmapUV")
            self.assertEqual(len(numpy.unique(numpy.column_stack([vertices, uvs]), axis=0)),
                             len(numpy.unique(vertices)))
            self.assertEqual(len(mesh.loops) - 2 * len(mesh.polygons), 968)
            points = meshes.positions(mesh)
            numpy.testing.assert_array_equal(
                meshes.read(mesh.attributes["TEXCOORD5"].data, "vector", 3), points)
            raw = meshes.read(mesh.attributes["raw_normals"].data, "vector", 3)
            alike = numpy.sum(raw * [normals[tuple(point)] for point in points], axis=1)
            self.assertGreater(numpy.mean(alike > 0.95), 0.95)
        self.assertEqual((head["lightmap_texture"], list(head["lightmap_scale"]),
                          list(head["lightmap_bias"]), head["vertex_declaration_count"]),
                         (f"{FOLDER}/level_0.tex", [1, 1], [0, 0], 1))
        self.assertEqual((self.out / "game" / head["lightmap_texture"]).read_bytes()[:4], b"TEX\0")
        self.assertEqual((mesh.uv_layers.active.name, head.modifiers.keys()), ("UVMap", []))

    def test_baked_paint_keeps_its_uvs_and_modifiers_are_refused(self):
        own = meshes.uvs(self.ground.data, "UVMap") * 0.5
        meshes.set_uvs(self.ground.data, "LightmapUV", own)
        self.ground["baked_paint_scale"] = [0.5, 0.5]
        roof = self.roof(125)
        self.bake()
        numpy.testing.assert_array_equal(meshes.uvs(self.ground.data, "LightmapUV"), own)
        studio.modify(roof, "SOLIDIFY")
        with self.assertRaisesRegex(RuntimeError, 'Apply the modifiers of "Roof 125"'):
            self.bake()


def main():
    studio.run(__name__)
