"""Blender's images, as files that the farm reads."""
from pathlib import Path
from typing import Any, Optional

import bpy
import numpy

from .shape import Array

# The farm shrinks textures to this anyway.
LARGEST_SIDE = 1024


def stored_file(image: Any) -> Optional[bytes]:
    """The image's file, if that is what Blender shows. Sending it saves decoding it here."""
    if image.source != "FILE" or image.is_dirty:
        return None
    if image.packed_file:
        return bytes(image.packed_file.data)
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    return path.read_bytes() if path.is_file() else None


def is_missing(image: Any) -> bool:
    if image.source == "FILE" and not image.packed_file and not image.has_data:
        return not Path(bpy.path.abspath(image.filepath, library=image.library)).is_file()
    return False


def linear_pixels(image: Any) -> Array:
    """Rows of RGBA, top first, and at most about LARGEST_SIDE each way."""
    width, height = image.size
    if not width:
        return numpy.ones((1, 1, 4), numpy.float32)
    flat: Array = numpy.empty(width * height * image.channels, numpy.float32)
    image.pixels.foreach_get(flat)
    step = -(-max(width, height) // LARGEST_SIDE)
    given = flat.reshape(height, width, -1)[::-step, ::step]
    pixels: Array = numpy.ones((*given.shape[:2], 4), numpy.float32)
    pixels[..., :max(3, image.channels)] = given
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        color = pixels[..., :3]
        color[:] = numpy.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
    return pixels


def to_bytes(color: Array, alpha: Array) -> Array:
    """sRGB with alpha, at the size of the larger."""
    height, width = max(color.shape[:2], alpha.shape[:2])

    def stretched(rows: Array) -> Array:
        picked: Array = rows[numpy.arange(height) * rows.shape[0] // height][
            :, numpy.arange(width) * rows.shape[1] // width]
        return picked.clip(0, 1)

    color = stretched(color)
    color = numpy.where(color < 0.0031308, color * 12.92, 1.055 * color ** (1 / 2.4) - 0.055)
    pixels: Array = numpy.rint(255 * numpy.dstack([color, stretched(alpha)])).astype(numpy.uint8)
    return pixels
