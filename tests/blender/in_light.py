"""Inside Blender: the add-on's light against Cycles', on the UVs that the add-on brought back."""
import bpy
import numpy

import studio
from studio import feed, lamp, material, named, picture, plane, sky, solid, texel


def cycles(size, samples):
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    for key, value in dict(samples=samples, use_denoising=False, use_adaptive_sampling=False,
                           sample_clamp_indirect=0, light_sampling_threshold=0, max_bounces=4,
                           diffuse_bounces=4).items():
        setattr(scene.cycles, key, value)
    image = picture("Cycles", numpy.zeros((size, size, 4)), float_buffer=True)
    for obj in scene.objects:
        obj.select_set(obj.bakefarm.image is not None)
        for paint in obj.data.materials if obj.select_get() else ():
            bpy.context.view_layer.objects.active = obj
            nodes = paint.node_tree.nodes
            nodes.active = nodes.new("ShaderNodeTexImage")
            nodes.active.image = image
    bpy.ops.object.bake(type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"}, margin=0,
                        use_clear=False, uv_layer="LightmapUV")
    return studio.pixels(image)


class Light(studio.Case):
    def compare(self, size, samples, most=0.03):
        """As in the benchmark, buried texels and the borders of charts are left out."""
        self.options.size, self.options.quality = size, "standard"
        self.bake()
        ours = studio.pixels(bpy.data.images["level/lightmap_0.exr"])[..., :3]
        theirs = cycles(size, samples)[..., :3]
        lit = theirs.mean(axis=2) > theirs.mean() / 1000
        inner = numpy.all([numpy.roll(lit, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)],
                          axis=0)
        self.assertGreater(inner.mean(), 0.15)
        got, wanted = ours[inner], theirs[inner]
        error = (abs(got - wanted) / (wanted + wanted.mean() / 10)).mean()
        print(f"# {self._testMethodName}: error {error:.2%}, at most {most:.0%}; "
              f"bias {got.mean() / wanted.mean() - 1:+.2%}")
        self.assertLess(error, most)

    def test_all_lamps_a_world_modifiers_and_linked_duplicates(self):
        studio.yard()
        self.compare(128, 1024)

    def test_a_wide_soft_spot(self):
        plane("Floor", 4)
        lamp("SPOT", 100, (0, 0, 1.5), spot_size=2.2, spot_blend=1, shadow_soft_size=0)
        self.compare(32, 64, 0.01)

    def test_a_stretched_disc_and_a_lamp_with_nodes(self):
        plane("Floor", 4)
        lamp("AREA", 30, (1, 0, 1.5), shape="DISK", size=0.5).scale = (2, 2, 1)
        bulb = lamp("POINT", 30, (-1, 0, 1), use_nodes=True, shadow_soft_size=0)
        inputs = bulb.data.node_tree.nodes["Emission"].inputs
        inputs["Color"].default_value, inputs["Strength"].default_value = (1, 0.5, 0, 1), 2
        self.compare(32, 256, 0.01)

    def test_textures_cutouts_and_emitters(self):
        plane("Floor", 4)
        paint, shader = material("Leaves")
        rows = [[(1, 0, 0, 1), (0, 0, 1, 0)], [(0, 1, 0, 1), (1, 1, 0, 1)]]
        image = picture("Leaves", numpy.repeat(numpy.repeat(rows, 16, 0), 16, 1))
        texture = feed(shader.inputs["Base Color"], "TexImage", image=image)
        for output, socket in (("Alpha", shader.inputs["Alpha"]),
                               ("Color", named(shader.inputs, "Emission", "Emission Color"))):
            paint.node_tree.links.new(texture.outputs[output], socket)
        shader.inputs["Emission Strength"].default_value = 2
        mapping = feed(texture.inputs["Vector"], "Mapping")
        mapping.inputs["Rotation"].default_value = (0, 0, numpy.pi / 2)
        feed(mapping.inputs["Vector"], "TexCoord", "UV")
        plane("Awning", 2, (0, 0, 0.8), paint).bakefarm.role = "OCCLUDER"
        lamp("SUN", 1, angle=0.2)
        self.compare(32, 1024)

    def test_a_turned_sky_image(self):
        rows = numpy.full((32, 64, 4), 0.1)
        rows[18:26, 8:20] = (9, 4, 1, 1)
        image = picture("Sky", rows, float_buffer=True)
        image.filepath_raw, image.file_format = str(self.folder / "sky.exr"), "OPEN_EXR"
        image.save()
        texture = feed(sky((0, 0, 0)).inputs["Color"], "TexEnvironment",
                       image=bpy.data.images.load(image.filepath_raw))
        mapping = feed(texture.inputs["Vector"], "Mapping")
        mapping.inputs["Rotation"].default_value = (0, 0, 1)
        feed(mapping.inputs["Vector"], "TexCoord", "Generated")
        solid("Box", "cube", size=2)
        self.compare(48, 512)

    def test_a_procedural_sky(self):
        gradient = feed(sky((0, 0, 0)).inputs["Color"], "TexGradient")
        mapping = feed(gradient.inputs["Vector"], "Mapping")
        mapping.inputs["Rotation"].default_value = (0, 0.5, 1)
        feed(mapping.inputs["Vector"], "TexCoord", "Generated")
        solid("Box", "cube", size=2)
        self.compare(48, 512)
        self.assertEqual([len(bpy.data.worlds), len(bpy.data.cameras)], [1, 0])

    def test_the_preview_shows_albedo_times_light(self):
        sky((0, 0, 0))
        tile = plane("Tile", 2, (-2, 0, 0), material("Tile", (0.8, 0.4, 0.2))[0])
        other = studio.place("Other tile", tile.data, (2, 0, 0))
        lamp("POINT", 100, (2, 0.5, 3))
        self.bake()
        wanted = [texel(obj, obj.location)[:3] * (0.8, 0.4, 0.2) for obj in (tile, other)]
        scene = bpy.data.scenes["level baked"]
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location.z = 5
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 6
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
        scene.render.resolution_x, scene.render.resolution_y = 33, 11
        scene.render.image_settings.file_format = "OPEN_EXR"
        scene.render.filepath = str(self.folder / "view.exr")
        bpy.ops.render.render(write_still=True, scene=scene.name)
        view = studio.pixels(bpy.data.images.load(scene.render.filepath))
        self.assert_near(view[5, [5, 27], :3], wanted, 0.05)


def main():
    studio.run(__name__)
