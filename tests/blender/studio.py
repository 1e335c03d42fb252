"""What the tests inside Blender share: scenes to bake, and ways to look at the result."""
import hashlib
import os
import sys
import tempfile
import unittest
from pathlib import Path

import bmesh
import bpy
import numpy

from bakefarm import meshes, ui


def run(module):
    """ONLY may name a part of the tests' names."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{os.environ.get('ONLY', '')}*"]
    assert unittest.TextTestRunner().run(
        loader.loadTestsFromModule(sys.modules[module])).wasSuccessful()
    print("# passed")


def material(name, color=(0.5, 0.5, 0.5)):
    """Return it, and its Principled BSDF, which is matt."""
    made = bpy.data.materials.new(name)
    made.use_nodes = True
    shader = made.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (*color, 1)
    named(shader.inputs, "Specular", "Specular IOR Level").default_value = 0
    return made, shader


def named(sockets, *names):
    return next(sockets[name] for name in names if name in sockets)


def feed(socket, kind, output=0, **values):
    """Link a new node to the socket, and return it."""
    node = socket.id_data.nodes.new(f"ShaderNode{kind}")
    for key, value in values.items():
        setattr(node, key, value)
    socket.id_data.links.new(node.outputs[output], socket)
    return node


def passing_group():
    """A node group whose output is its input."""
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    for side in ("INPUT", "OUTPUT"):
        if bpy.app.version >= (4, 0):
            group.interface.new_socket("Value", in_out=side, socket_type="NodeSocketFloat")
        else:
            getattr(group, f"{side.lower()}s").new("NodeSocketFloat", "Value")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0],
                    group.nodes.new("NodeGroupOutput").inputs[0])
    return group


def picture(name, rows, **options):
    """From rows of RGBA, bottom first."""
    rows = numpy.float32(rows)
    image = bpy.data.images.new(name, rows.shape[1], rows.shape[0], alpha=True, **options)
    image.pixels.foreach_set(rows.ravel())
    return image


def place(name, data, location=(0, 0, 0), **values):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    for key, value in {"location": location, **values}.items():
        setattr(obj, key, value)
    return obj


def solid(name, kind, location=(0, 0, 0), paint=None, **options):
    editable = bmesh.new()
    editable.loops.layers.uv.new("UVMap")
    getattr(bmesh.ops, f"create_{kind}")(editable, calc_uvs=True, **options)
    mesh = bpy.data.meshes.new(name)
    editable.to_mesh(mesh)
    editable.free()
    mesh.materials.append(paint or material(name)[0])
    return place(name, mesh, location)


def plane(name, size, location=(0, 0, 0), paint=None, cuts=1):
    return solid(name, "grid", location, paint, x_segments=cuts, y_segments=cuts, size=size / 2)


def lamp(kind, energy, location=(0, 0, 0), rotation=(0, 0, 0), **values):
    light = bpy.data.lights.new(kind, kind)
    for key, value in {"energy": energy, **values}.items():
        setattr(light, key, value)
    return place(kind, light, location, rotation_euler=rotation)


def modify(obj, kind, **values):
    modifier = obj.modifiers.new(kind, kind)
    for key, value in values.items():
        setattr(modifier, key, value)


def sky(color):
    """Return the Background node."""
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    world.use_nodes = True
    background = world.node_tree.nodes["Background"]
    background.inputs["Color"].default_value = (*color, 1)
    return background


def yard():
    """All four types of lamp, a world colour, modifiers and linked duplicates."""
    sky((0.1, 0.15, 0.25))
    plane("Floor", 8, paint=material("Floor", (0.6, 0.55, 0.5))[0])
    wall = solid("Wall", "cube", (-2, 3, 1), material("Red", (0.7, 0.15, 0.1))[0], size=2)
    wall.scale = (0.5, 0.15, 1)
    modify(wall, "ARRAY", count=3, relative_offset_displace=(1.6, 0, 0))
    modify(wall, "BEVEL", width=0.1)
    blob = solid("Blob", "cube", (2, -2, 1), material("Green", (0.2, 0.6, 0.2))[0], size=1.8)
    blob.data.polygons.foreach_set("use_smooth", [True] * 6)
    modify(blob, "SUBSURF", levels=3, render_levels=3)
    crate = solid("Crate", "cube", (-2, -2, 0.5), size=1)
    place("Crate turned", crate.data, (0, 0.5, 0.7), rotation_euler=(0, 0, 0.6), scale=(1.4,) * 3)
    place("Crate mirrored", crate.data, (2.5, 1, 0.5), scale=(-1, 1, 1))
    lamp("SUN", 1, rotation=(0.7, 0.2, 0.5), angle=0.1, color=(1, 0.9, 0.7))
    lamp("POINT", 120, (-2, 0.5, 2), shadow_soft_size=0.1, color=(1, 0.6, 0.3))
    lamp("SPOT", 500, (0, -3, 4), (0.4, 0, 0), spot_size=1.3, spot_blend=0.6, shadow_soft_size=0.05)
    lamp("AREA", 80, (2.5, 0, 3), (0, 0.4, 0.5), shape="RECTANGLE", size=1.5, size_y=0.5,
         color=(0.5, 0.7, 1))


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def pixels(image):
    values = numpy.empty(len(image.pixels), numpy.float32)
    image.pixels.foreach_get(values)
    return values.reshape(image.size[1], image.size[0], 4)


def texel(obj, point):
    """The lightmap at the point of the object that is nearest to a point in the world."""
    from mathutils import Vector, interpolate
    mesh, local = evaluated(obj), obj.matrix_world.inverted() @ Vector(point)
    _, nearest, _, index = obj.closest_point_on_mesh(local)
    face = mesh.polygons[index]
    weights = interpolate.poly_3d_calc([mesh.vertices[i].co for i in face.vertices], nearest)
    u, v = numpy.dot(weights, meshes.uvs(mesh, "LightmapUV")[list(face.loop_indices)])
    rows = pixels(obj.bakefarm.image)
    return rows[int(v * len(rows)), int(u * len(rows))]


def digest(*parts):
    return hashlib.sha256(repr(
        [part.tobytes() if hasattr(part, "tobytes") else part for part in parts]).encode()).digest()


def users_work():
    """What a bake must never change."""
    return {obj.name: digest(
        obj.data.name, meshes.positions(obj.data), meshes.corner_vertices(obj.data),
        obj.data.uv_layers.active.name,
        *(meshes.uvs(obj.data, layer.name) for layer in obj.data.uv_layers
          if layer.name != "LightmapUV"),
        [(modifier.name, modifier.show_viewport) for modifier in obj.modifiers
         if not modifier.name.startswith("bakefarm")],
        [(paint.name, len(paint.node_tree.nodes), len(paint.node_tree.links))
         for paint in obj.data.materials])
        for obj in bpy.context.scene.objects if obj.type == "MESH"}


def everything():
    """That, and what a bake does change."""
    return (users_work(),
            [sorted(blocks.keys()) for blocks in (
                bpy.data.objects, bpy.data.meshes, bpy.data.images, bpy.data.materials,
                bpy.data.scenes)],
            {obj.name: digest(obj.modifiers.keys(), meshes.uvs(evaluated(obj), "LightmapUV"))
             for obj in bpy.context.scene.objects if obj.type == "MESH"})


def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True)
    folder = Path(tempfile.mkdtemp())
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    return folder


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = empty_file()
        self.options = bpy.context.scene.bakefarm
        self.options.size, self.options.quality = 64, "draft"

    def bake(self, settings=""):
        """Return what it said."""
        self.assertEqual(bpy.ops.bakefarm.bake(settings=settings), {"FINISHED"})
        return "\n".join(ui.BAKEFARM_OT_bake.last_lines)

    def assert_near(self, got, wanted, share=0.03):
        numpy.testing.assert_allclose(got, wanted, rtol=share, atol=0.005)
