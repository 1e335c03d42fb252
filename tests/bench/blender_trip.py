"""Time the add-on's round trip on a benchmark scene.

    blender -b --factory-startup -P blender_trip.py -- ADDON.zip SCENE.glb SIZE FOLDER

The scene's lightmap UVs are dropped, so the time includes unwrapping. Prints trip_seconds, and the
parts of it that Blender spends on export and on import.
"""
import sys
import time

import bpy
import numpy

setattr(numpy, "bool", bool)  # Blender 3.4's glTF importer predates numpy 1.24

addon, scene_path, size, folder = sys.argv[sys.argv.index("--") + 1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
sys.path.insert(0, addon)

from bakefarm import ui  # noqa: E402
from bakefarm.bake import Bake  # noqa: E402

ui.register()
bpy.ops.import_scene.gltf(filepath=scene_path, convert_lighting_mode="COMPAT")
for mesh in bpy.data.meshes:
    mesh.uv_layers.remove(mesh.uv_layers[1])
for light in bpy.data.lights:
    setattr(light, "angle" if light.type == "SUN" else "shadow_soft_size", 0)
bpy.context.scene.bakefarm.size = int(size)

start = time.perf_counter()
bake = Bake(bpy.context, ui.account(), "sky.color=0.4,0.5,0.7", folder)
exported = time.perf_counter()
bake.thread.join()
fetched = time.perf_counter()
bake.finish(bpy.context)
end = time.perf_counter()
print(f"trip_seconds {end - start:.3f} {exported - start:.3f} {end - fetched:.3f}")
