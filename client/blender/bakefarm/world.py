"""Blender's world, as the farm's sky."""
import contextlib
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import bpy

from . import images
from .materials import shade
from .nodes import Painter, Socket, output_of

FORMATS = {b"#?": "sky.hdr", b"v/": "sky.exr"}
PANORAMA_WIDTH = 1024
PANORAMA_SAMPLES = 8


@dataclass
class Sky:
    settings: dict[str, Any]
    image: Optional[bytes] = None  # the file that sky.image names


def describe(world: Any, painter: Painter) -> Sky:
    output = output_of(world) if world else None
    if not output:
        return Sky({"sky.color": list(world.color) if world else [0, 0, 0]})
    surface = Socket(output.inputs["Surface"])
    if sky := environment(surface, painter):
        return sky
    painter.is_rough = False
    emission = shade(painter, surface).emission
    if painter.is_rough or emission.texture:
        return Sky({"sky.image": "sky.exr"}, render_panorama(world))
    return Sky({"sky.color": emission.factor.clip(0).tolist()})


def environment(surface: Socket, painter: Painter) -> Optional[Sky]:
    """For an HDR file that is at most turned about Z: the file itself, with all of its sun."""
    background = surface.node()
    if not background or background.type != "BACKGROUND" or background.input("Strength").node():
        return None
    texture = background.input("Color").node()
    if (not texture or texture.type != "TEX_ENVIRONMENT" or not texture.node.image
            or texture.node.projection != "EQUIRECTANGULAR"):
        return None
    turn = rotation(texture.input("Vector"), painter)
    data = images.stored_file(texture.node.image)
    if turn is None or not data or data[:2] not in FORMATS:
        return None
    return Sky({"sky.image": FORMATS[data[:2]], "sky.rotation": math.degrees(turn) % 360,
                "sky.intensity": max(painter.number(background.input("Strength")), 0)}, data)


def rotation(vector: Socket, painter: Painter) -> Optional[float]:
    node = vector.node()
    if not node or (node.type == "TEX_COORD" and node.output.name == "Generated"):
        return 0
    if node.type != "MAPPING" or node.node.vector_type not in ("POINT", "TEXTURE"):
        return None
    shift, turn, scale = (painter.mean(painter.paint(node.input(name)))
                          for name in ("Location", "Rotation", "Scale"))
    inner = rotation(node.input("Vector"), painter)
    if inner is None or shift.any() or turn[:2].any() or (scale != 1).any():
        return None
    return inner + float(turn[2]) * (1 if node.node.vector_type == "TEXTURE" else -1)


def unseen_copy(world: Any) -> Any:
    """The world as surfaces see it, even when a camera looks."""
    copy = world.copy()
    for link in list(copy.node_tree.links):
        if link.from_node.type == "LIGHT_PATH" and link.to_socket.type == "VALUE":
            link.to_socket.default_value = float(link.from_socket.name == "Is Diffuse Ray")
            copy.node_tree.links.remove(link)
        elif link.to_node.type == "OUTPUT_WORLD" and link.to_socket.name == "Volume":
            copy.node_tree.links.remove(link)
    return copy


def render_panorama(world: Any) -> bytes:
    """Any other world, such as a Sky Texture, is rendered by Cycles in a scene of its own."""
    with contextlib.ExitStack() as stack:
        def temporary(block: Any) -> Any:
            stack.callback(bpy.data.batch_remove, [block])
            return block

        lens = temporary(bpy.data.cameras.new("panorama"))
        lens.type = "PANO"
        (lens if bpy.app.version >= (4, 0) else lens.cycles).panorama_type = "EQUIRECTANGULAR"
        camera = temporary(bpy.data.objects.new("panorama", lens))
        camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
        copy = temporary(unseen_copy(world))
        copy.cycles_visibility.camera = True
        copy.cycles.sampling_method = "NONE"
        scene = temporary(bpy.data.scenes.new("panorama"))
        scene.collection.objects.link(camera)
        scene.camera, scene.world = camera, copy
        render = scene.render
        render.engine = "CYCLES"
        render.resolution_x, render.resolution_y = PANORAMA_WIDTH, PANORAMA_WIDTH // 2
        render.image_settings.file_format = "OPEN_EXR"
        render.filepath = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "sky.exr"))
        scene.cycles.samples = PANORAMA_SAMPLES
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
        bpy.ops.render.render(write_still=True, scene=scene.name)
        panorama = Path(render.filepath).read_bytes()
    return panorama
