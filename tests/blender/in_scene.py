"""Inside Blender: what a bake sends, what it changes, and what it leaves."""
import json
import math

import bpy
import numpy

import studio
from bakefarm import glb, meshes, ui
from bakefarm.bake import Bake
from studio import evaluated, lamp, material, place, plane, sky, solid, texel


def triangle_uvs(obj):
    mesh = evaluated(obj)
    mesh.calc_loop_triangles()
    return meshes.uvs(mesh, "LightmapUV")[meshes.read(mesh.loop_triangles, "loops", 3, numpy.int32)]


class Scene(studio.Case):
    def assert_atlas_arrived(self):
        """Each object's triangles, as Blender evaluates them, cover what the farm gave them."""
        def area_and_centre(uvs):
            a, b = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
            areas = abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])
            return [areas.sum(), *numpy.average(uvs.mean(axis=1), axis=0, weights=areas)]

        folder = self.folder / "bakefarm/level"
        reader = glb.Reader((folder / "scene.glb").read_bytes())
        for entry in json.loads((folder / "manifest.json").read_text())["lightmap"]["nodes"]:
            uvs = reader.lightmap_uvs(reader.root["nodes"][entry["node"]]["mesh"])
            uvs = (uvs * entry["scale"] + entry["bias"]) * (1, -1) + (0, 1)
            numpy.testing.assert_allclose(
                area_and_centre(triangle_uvs(bpy.data.objects[entry["name"]])),
                area_and_centre(uvs), atol=1e-4, err_msg=entry["name"])

    def test_the_users_work_survives_two_bakes_and_a_reload(self):
        studio.yard()
        floor = bpy.data.objects["Floor"].data
        floor.uv_layers.active = floor.uv_layers.new(name="Detail")
        before = studio.users_work()
        self.options.size, self.options.outputs = 128, {"lightmap", "ao", "probes"}
        self.assertNotIn("LightmapUV", self.bake("probes.density=4"))
        self.assertEqual(studio.users_work(), before)
        self.assert_atlas_arrived()
        self.assertEqual(bpy.data.objects["Floor"].modifiers.keys(), [])
        self.assertEqual(bpy.data.objects["Crate"].data.users, 3)
        self.assertTrue((self.folder / "bakefarm/level/scene.probe").exists())
        once = studio.everything()
        self.bake("probes.density=4")
        self.assertEqual(studio.everything(), once)
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.revert_mainfile()
        self.assertEqual(studio.everything(), once)

    def test_seams_through_quads_concave_faces_and_ngons(self):
        random = numpy.random.default_rng(3)
        head = solid("Head", "monkey")
        place("Twin", head.data, (3, 0, 0))
        rough = plane("Rough", 4, (0, 5, 0), cuts=12)
        pipe = solid("Pipe", "cone", (0, -4, 0), cap_ends=True, segments=24, radius1=1, radius2=1,
                     depth=2)
        for obj in (rough, pipe):
            points = meshes.positions(obj.data)
            obj.data.vertices.foreach_set(
                "co", numpy.float32(points + random.normal(0, 0.12, points.shape)).ravel())
            obj.data.update()
        before = studio.users_work()
        self.options.size = 256
        self.assertNotIn("LightmapUV", self.bake())
        self.assertEqual(studio.users_work(), before)
        for obj in (head, rough, pipe):
            self.assertIn("bakefarm triangles", obj.modifiers)
        self.assert_atlas_arrived()

    def test_meshes_stay_on_one_page_of_several(self):
        for number in range(5):
            solid(f"Box {number}", "cube", (3 * number, 0, 0), size=2)
        self.bake("lightmap.texels_per_meter=8")
        self.assertGreater(len({obj.bakefarm.image for obj in bpy.context.scene.objects}), 1)
        self.assert_atlas_arrived()

    def test_a_failed_or_cancelled_bake_changes_nothing(self):
        studio.yard()
        self.bake()
        before, files = studio.everything(), sorted(self.folder.rglob("*"))
        for settings, words in (("bounces=-1", "bounces"), ("oops", "KEY=VALUE"),
                                ("lightmap.texels_per_meter=9999", "pages")):
            with self.assertRaisesRegex(RuntimeError, words):
                self.bake(settings)
        with self.assertRaisesRegex(RuntimeError, "cannot be written"):
            bpy.ops.bakefarm.bake(folder="//level.blend/out")
        bake = Bake(bpy.context, ui.account(), "lightmap.size=100")
        bake.progress.cancelled.set()
        with self.assertRaisesRegex(Exception, "cancelled"):
            bake.finish(bpy.context)
        self.assertEqual((studio.everything(), sorted(self.folder.rglob("*"))), (before, files))

    def test_an_object_that_is_edited_during_the_bake_is_left_alone(self):
        edited, other = solid("Edited", "cube", size=1), solid("Other", "cube", (3, 0, 0), size=1)
        bake = Bake(bpy.context, ui.account())
        meshes.triangulate(edited.data, "FIXED")
        edited.data.update()
        bake.finish(bpy.context)
        self.assertIn('"Edited": edited', bake.warnings.lines()[0])
        self.assertEqual(["LightmapUV" in obj.data.uv_layers for obj in (edited, other)],
                         [False, True])

    def test_what_is_hidden_ignored_or_only_a_volume_casts_no_shadow(self):
        sky((0, 0, 0))
        lamp("SUN", math.pi, angle=0)
        floor = plane("Floor", 16)
        roofs = [plane(f"Roof {x}", 1.5, (2 * x - 7, 0, 3)) for x in range(8)]
        roofs[0].hide_set(True)
        roofs[1].hide_render = roofs[2].hide_viewport = True
        roofs[3].bakefarm.role = "IGNORE"
        tree = roofs[4].data.materials[0].node_tree
        tree.links.clear()
        studio.feed(tree.nodes["Material Output"].inputs["Volume"], "VolumePrincipled")
        hidden = bpy.data.collections.new("Hidden")
        bpy.context.scene.collection.children.link(hidden)
        bpy.context.scene.collection.objects.unlink(roofs[5])
        hidden.objects.link(roofs[5])
        hidden.hide_render = True
        roofs[6].bakefarm.role = "OCCLUDER"
        lamp("SUN", 10).hide_render = True
        self.bake("bounces=0")
        self.assert_near([texel(floor, (2 * x - 7, 0, 0))[0] for x in range(8)], [1] * 6 + [0] * 2)
        self.assertEqual(["LightmapUV" in roof.data.uv_layers for roof in roofs],
                         [False] * 7 + [True])

    def test_instances_and_text_cast_shadows(self):
        sky((0, 0, 0))
        lamp("SUN", math.pi, angle=0)
        floor, roof = plane("Floor", 16), plane("Roof", 2, (0, 0, 3))
        kit = bpy.data.collections.new("Kit")
        bpy.context.scene.collection.objects.unlink(roof)
        kit.objects.link(roof)
        place("Copy", None, (4, 0, 0), instance_type="COLLECTION", instance_collection=kit)
        text = bpy.data.curves.new("Sign", "FONT")
        text.body, text.align_x, text.align_y = "I", "CENTER", "CENTER"
        place("Sign", text, (-4, 0, 3), scale=(30, 8, 1))
        self.assertRegex(self.bake("bounces=0"), '"(Copy|Sign)", "(Copy|Sign)": the lightmap shows')
        self.assert_near([texel(floor, (x, 0, 0))[0] for x in (-4, 0, 4)], [0, 1, 0])
        self.assertEqual(len(bpy.data.scenes["level baked"].objects), 3)

    def test_image_files_groups_and_vertex_colours_are_sent(self):
        sky((0, 0, 0))
        lamp("SUN", math.pi, angle=0)
        floor = plane("Floor", 8)
        image = studio.picture("Mask", [[(1, 1, 1, 1)] * 8] * 4 + [[(1, 1, 1, 0)] * 8] * 4)
        image.filepath_raw, image.file_format = str(self.folder / "grille é.png"), "PNG"
        image.save()
        paint, shader = material("Grille")
        texture = studio.feed(shader.inputs["Base Color"], "TexImage",
                              image=bpy.data.images.load(image.filepath_raw))
        relay = studio.feed(shader.inputs["Alpha"], "Group", node_tree=studio.passing_group())
        paint.node_tree.links.new(texture.outputs["Alpha"], relay.inputs[0])
        plane("Grille", 4, (0, 0, 2), paint)
        paint, shader = material("Painted")
        studio.feed(shader.inputs["Base Color"], "VertexColor", layer_name="Tint")
        tile = plane("Tile", 1, (9, 0, 0), paint).data
        tile.color_attributes.new("Tint", "FLOAT_COLOR", "POINT").data.foreach_set(
            "color", [0.5, 0.25, 0, 1] * 4)
        paint, shader = material("Lost")
        lost = studio.picture("lost.png", [[(1, 1, 1, 1)]])
        lost.source, lost.filepath = "FILE", "//lost.png"
        studio.feed(shader.inputs["Base Color"], "TexImage", image=lost)
        plane("Lost", 1, (12, 0, 0), paint)
        self.assertIn('"lost.png": the image', self.bake("bounces=0"))
        self.assert_near([texel(floor, (0, y, 0))[0] for y in (-1, 1)], [0, 1])
        sent = (self.folder / "bakefarm/level/scene.glb").read_bytes()
        self.assertIn((self.folder / "grille é.png").read_bytes(), sent)
        self.assertIn(numpy.float32([0.5, 0.25, 0] * 4).tobytes(), sent)

    def test_baking_a_selection_spares_the_lightmaps_of_the_rest(self):
        sky((1, 1, 1))
        first = plane("First", 2)
        second = place("Second", first.data, (5, 0, 0))
        self.bake()
        uvs, file = triangle_uvs(first), self.folder / "bakefarm/level/lightmap_0.exr"
        content = file.read_bytes()
        sky((2, 2, 2))
        self.options.selected_only = True
        second.select_set(True)
        self.bake()
        numpy.testing.assert_array_equal(triangle_uvs(first), uvs)
        self.assert_near([texel(obj, obj.location)[0] for obj in (first, second)], [1, 2])
        self.assertEqual((first.data, file.read_bytes()), (second.data, content))

    def test_the_users_own_lightmap_uvs_are_kept(self):
        first = plane("First", 2)
        own = meshes.uvs(first.data, "UVMap") * 0.7 + 0.1
        meshes.set_uvs(first.data, "LightmapUV", own)
        place("Second", first.data, (5, 0, 0))
        for _ in range(2):
            self.bake()
            numpy.testing.assert_array_equal(meshes.uvs(first.data, "LightmapUV"), own)
            self.assert_atlas_arrived()

    def test_a_lightmap_in_the_users_material_is_renewed_and_does_not_glow(self):
        sky((1, 1, 1))
        paint, shader = material("Floor")
        floor = plane("Floor", 2, paint=paint)
        wall = solid("Wall", "cube", (0, 1.5, 0.5), size=1)
        self.bake()
        before = texel(wall, (0, 1, 0.3))
        node = studio.feed(studio.named(shader.inputs, "Emission", "Emission Color"), "TexImage",
                           image=floor.bakefarm.image)
        shader.inputs["Emission Strength"].default_value = 5
        self.bake()
        self.assert_near(texel(wall, (0, 1, 0.3)), before)
        self.assertEqual((node.image, len(bpy.data.images)), (floor.bakefarm.image, 1))

    def test_no_blend_holds_the_token(self):
        account = bpy.context.window_manager.bakefarm
        account.token = "a-token-to-look-for"
        self.addCleanup(setattr, account, "token", "")
        bpy.ops.wm.save_mainfile(compress=False)
        self.assertEqual(account.token, "a-token-to-look-for")
        self.assertNotIn(b"a-token-to-look-for", (self.folder / "level.blend").read_bytes())


def main():
    studio.run(__name__)
