"""Blender's lamps, as the entries of a lights file that match this Blender's Cycles."""
import math
from typing import Any, Optional

import bpy
import numpy

from .materials import shade
from .nodes import Painter, Socket, output_of
from .report import Warnings


def y_up(vector: Any) -> list[float]:
    return [float(vector[0]), float(vector[2]), -float(vector[1])]


def area_shape(lamp: Any, matrix: Any) -> tuple[dict[str, Any], float]:
    """Its keys, and its area. An ellipse becomes the disc of equal area."""
    scale = matrix.to_scale()
    width = abs(lamp.size * scale.x)
    height = abs((lamp.size if lamp.shape in ("SQUARE", "DISK") else lamp.size_y) * scale.y)
    width, height = max(width, 1e-6), max(height, 1e-6)
    if lamp.shape in ("DISK", "ELLIPSE"):
        return ({"type": "disc", "radius": math.sqrt(width * height) / 2},
                math.pi / 4 * width * height)
    return {"type": "rectangle", "size": [width, height], "up": y_up(matrix.col[1])}, width * height


def cone(lamp: Any) -> dict[str, Any]:
    """Blend is a share of the cone's range of cosines, not of its angle."""
    outer = min(lamp.spot_size / 2, math.pi / 2)
    inner = math.acos(min(math.cos(outer) + (1 - math.cos(outer)) * lamp.spot_blend, 1))
    return {"outer_angle": math.degrees(outer), "inner_angle": math.degrees(min(inner, outer)),
            "fade": "smooth" if bpy.app.version >= (3, 6) else "smooth_cosine"}


def shape(lamp: Any, matrix: Any) -> tuple[dict[str, Any], float]:
    """Its keys, and the candela or lux that one unit of its strength gives."""
    aimed = {"direction": y_up(-matrix.col[2])}
    if lamp.type == "SUN":
        return {"type": "sun", "angle": min(math.degrees(lamp.angle), 180), **aimed}, 1
    placed = {"position": y_up(matrix.translation)}
    if lamp.type == "AREA":
        keys, area = area_shape(lamp, matrix)
        # Before Blender 4.0, an area lamp gave only pi / 4 of its watts.
        keys, unit = {**keys, **aimed}, 1 / math.pi if bpy.app.version >= (4, 0) else 1 / 4
    else:
        radius = lamp.shadow_soft_size
        keys = {"type": lamp.type.lower(), "radius": radius,
                **({**aimed, **cone(lamp)} if lamp.type == "SPOT" else {})}
        area, unit = 4 * math.pi * radius ** 2 if radius else 4, 1 / (4 * math.pi)
    return {**keys, **placed}, unit * (1 if getattr(lamp, "normalize", True) else area)


def describe(obj: Any, matrix: Any, painter: Painter,
             warnings: Warnings) -> Optional[dict[str, Any]]:
    lamp = obj.data
    if getattr(getattr(lamp, "cycles", None), "is_portal", False) or not matrix.col[2].length:
        return None
    # Exposure and temperature came with Blender 4.5.
    color = numpy.array(lamp.color) * lamp.energy * 2 ** getattr(lamp, "exposure", 0)
    if getattr(lamp, "use_temperature", False):
        color *= lamp.temperature_color
    painter.is_rough = False
    if output := output_of(lamp):
        color *= painter.mean(shade(painter, Socket(output.inputs["Surface"])).emission)
    if painter.is_rough:
        warnings.add("some of the lamp's nodes are not read, so its light is an estimate.",
                     obj.name)
    if lamp.type == "AREA" and lamp.spread < math.radians(170):
        warnings.add("an area lamp is baked with a spread of 180 degrees.", obj.name)
    if color.min() < 0:
        warnings.add("negative light is left out.", obj.name)
    if color.max() <= 0:
        return None
    keys, unit = shape(lamp, matrix)
    bake = obj.original.get("bake")
    return {"name": obj.name, **keys, "color": (color / color.max()).clip(0, 1).tolist(),
            "intensity": float(color.max()) * unit,
            **({"bake": bake} if bake in ("full", "indirect", "none") else {})}
