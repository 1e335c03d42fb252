"""Render a finished bake as a game would show it: base colour times lightmap, and no other light.

    blender -b --factory-startup -P tests/look/render.py -- FOLDER OUT.png [OPTION]...

FOLDER holds a job's artifacts. Without --view it looks through the scene's own camera.
"""
import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

import bpy
import mathutils
import numpy

setattr(numpy, "bool", bool)  # Blender 3.4's glTF importer predates numpy 1.24


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="render.py", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--view", type=float, nargs=6, action="append", default=[],
                        help="the eye's x y z, then the target's; several are numbered")
    parser.add_argument("--gain", type=float, default=1, help="times the job's exposure")
    parser.add_argument("--width", type=int, default=800)
    parser.add_argument("--samples", type=int, default=4)
    parser.add_argument("--light-only", action="store_true", help="as if all were white")
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1:])


def input_of(node: Any, name: str) -> Any:
    """The socket that feeds an input, or else its colour."""
    socket = node.inputs[name]
    return socket.links[0].from_socket if socket.links else socket.default_value


def combine(tree: Any, kind: str, operation: str, *inputs: Any) -> Any:
    node = tree.nodes.new(kind)
    if operation:
        node.operation = operation
    for socket, value in zip(node.inputs, inputs):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value if isinstance(value, float) else tuple(value)[:3]
    return node.outputs[0]


def light_material(material: Any, image: Any, region: Any, uv_map: str, white: bool) -> None:
    """Makes the material give off what it would reflect. Cut-outs stay as they are."""
    tree = material.node_tree
    uv = tree.nodes.new("ShaderNodeUVMap")
    uv.uv_map = uv_map
    (scale_u, scale_v), (bias_u, bias_v) = region["scale"], region["bias"]
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.extension = image, "EXTEND"
    # Blender's v is 1 - glTF's.
    tree.links.new(combine(tree, "ShaderNodeVectorMath", "MULTIPLY_ADD", uv.outputs[0],
                           (scale_u, scale_v, 0), (bias_u, 1 - scale_v - bias_v, 0)),
                   texture.inputs[0])
    for node in [n for n in tree.nodes if n.type == "BSDF_PRINCIPLED"]:
        own = combine(tree, "ShaderNodeVectorMath", "MULTIPLY", input_of(node, "Emission"),
                      [node.inputs["Emission Strength"].default_value] * 3)
        albedo = (0.8, 0.8, 0.8) if white else input_of(node, "Base Color")
        lit = combine(tree, "ShaderNodeVectorMath", "MULTIPLY_ADD", albedo, texture.outputs[0], own)
        tree.links.new(lit, node.inputs["Emission"])
        node.inputs["Emission Strength"].default_value = 1


def apply_lightmap(folder: Path, lightmap: Any, white: bool) -> None:
    bpy.ops.import_scene.gltf(filepath=str(folder / lightmap["scene"]))
    pages = [bpy.data.images.load(str(folder / page["lightmap"]["exr"]))
             for page in lightmap["pages"]]
    plain = bpy.data.materials.new("plain")
    plain.use_nodes = True
    for thing in list(bpy.data.objects):
        if thing.type == "LIGHT":
            bpy.data.objects.remove(thing)
        elif "lightmap_region" in thing:
            region = thing["lightmap_region"]
            if not thing.material_slots:
                thing.data.materials.append(plain)
            for slot in thing.material_slots:
                material = (slot.material or plain).copy()
                slot.link = "OBJECT"
                slot.material = material
                light_material(material, pages[region["page"]], region,
                               thing.data.uv_layers[1].name, white)


def camera_at(view: list[float]) -> Any:
    eye, target = (mathutils.Vector((x, -z, y)) for x, y, z in (view[:3], view[3:]))
    camera = bpy.data.objects.new("view", bpy.data.cameras.new("view"))
    camera.location = eye
    camera.rotation_euler = (target - eye).to_track_quat("-Z", "Y").to_euler()
    camera.data.lens = 20
    camera.data.clip_start, camera.data.clip_end = (target - eye).length / 100, 1e5
    bpy.context.scene.collection.objects.link(camera)
    return camera


def main() -> None:
    arguments = parse_arguments()
    manifest = json.loads((arguments.folder / "manifest.json").read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    apply_lightmap(arguments.folder.resolve(), manifest["lightmap"], arguments.light_only)

    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = arguments.samples, False
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = manifest["settings"]["sky"]["color"] or (0.5, 0.5, 0.5)
    scene.view_layers[0].use_pass_emit = scene.view_layers[0].use_pass_environment = True
    scene.cycles.max_bounces = 0
    for material in bpy.data.materials:
        material.cycles.sample_as_light = False
    # Only what the surfaces give off goes into the picture.
    scene.use_nodes = True
    layers, add = scene.node_tree.nodes["Render Layers"], scene.node_tree.nodes.new(
        "CompositorNodeMixRGB")
    add.blend_type = "ADD"
    scene.node_tree.links.new(layers.outputs["Emit"], add.inputs[1])
    scene.node_tree.links.new(layers.outputs["Env"], add.inputs[2])
    scene.node_tree.links.new(add.outputs[0], scene.node_tree.nodes["Composite"].inputs[0])
    scene.view_settings.view_transform = "Standard"
    scene.view_settings.exposure = math.log2(manifest["exposure"] * arguments.gain)
    scene.render.resolution_x = arguments.width
    scene.render.resolution_y = arguments.width * 9 // 16

    cameras = [camera_at(view) for view in arguments.view]
    cameras = cameras or [thing for thing in bpy.data.objects if thing.type == "CAMERA"][:1]
    for number, camera in enumerate(cameras):
        scene.camera = camera
        stem = arguments.out.stem + (f"_{number}" if len(cameras) > 1 else "")
        scene.render.filepath = str(arguments.out.resolve().with_stem(stem))
        bpy.ops.render.render(write_still=True)


main()
