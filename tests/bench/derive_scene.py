"""Turn a level into a benchmark scene: one mesh with flat, double-sided colours, and new lights.

    blender -b --factory-startup -P derive_scene.py -- LEVEL.glb OUT.glb SCALE SUN LAMPS

The lamps are spread over the level's floor plan, at two thirds of its height. SUN is 0 or 1.
"""
import math
import sys

import bmesh
import bpy
import numpy
from mathutils import Vector

setattr(numpy, "bool", bool)  # Blender 3.4's glTF importer predates numpy 1.24

level_path, out_path, scale, sun, lamps = sys.argv[sys.argv.index("--") + 1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=level_path)

bpy.ops.object.select_all(action="SELECT")
bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
bpy.ops.object.make_single_user(object=True, obdata=True)
for thing in list(bpy.data.objects):
    if thing.type != "MESH":
        bpy.data.objects.remove(thing)
level = bpy.context.view_layer.objects.active = bpy.data.objects[0]
bpy.ops.object.transform_apply()
bpy.ops.object.join()
level.scale = [float(scale)] * 3
bpy.ops.object.transform_apply()
while level.data.uv_layers:
    level.data.uv_layers.remove(level.data.uv_layers[0])
level.data.uv_layers.new()

# In Cycles, faces that coincide shadow each other.
mesh = bmesh.new()
mesh.from_mesh(level.data)
kept = set({face.calc_center_median().to_tuple(4): face for face in mesh.faces}.values())
bmesh.ops.delete(mesh, geom=[face for face in mesh.faces if face not in kept], context="FACES")
mesh.to_mesh(level.data)

if not level.material_slots:
    level.data.materials.append(None)
for slot in level.material_slots:
    old, slot.material = slot.material, bpy.data.materials.new("flat")
    source = old and old.node_tree.nodes.get("Principled BSDF")
    color = source.inputs["Base Color"].default_value[:3] if source else (0.8, 0.8, 0.8)
    slot.material.use_nodes = True
    slot.material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (
        *(0.1 + 0.65 * channel for channel in color), 1)


def add_light(kind: str, energy: float, place: Vector) -> bpy.types.Object:
    light = bpy.data.objects.new(kind, bpy.data.lights.new(kind, kind))
    light.data.energy, light.location = energy, place
    bpy.context.collection.objects.link(light)
    return light


low, size = Vector(level.bound_box[0]), level.dimensions
if int(sun):
    add_light("SUN", 3, low).rotation_euler = (0.9, 0, 0.6)
for index in range(int(lamps)):
    share = Vector(((index + 0.5) / int(lamps), math.fmod(0.2 + index * 0.618, 1), 2 / 3))
    add_light("POINT", 60, low + Vector([a * (0.1 + 0.8 * b) for a, b in zip(size, share)]))

bpy.ops.export_scene.gltf(filepath=out_path, export_lights=True, convert_lighting_mode="COMPAT",
                          export_colors=False)
