"""Reduces shader nodes to what a bake needs: a factor, times one texture, times vertex colours."""
import math
from dataclasses import dataclass, field, replace
from typing import Any, Optional, Union

import bpy
import numpy

from . import images
from .meshes import LAYER
from .shape import Array

# Marks the images that a bake has brought back, with their batch and file.
RESULT_KEY = "bakefarm_result"
LUMINANCE = (0.2126, 0.7152, 0.0722)


@dataclass(frozen=True)
class Socket:
    """An input, with the group nodes through which it was reached."""
    socket: Any
    groups: tuple[Any, ...] = ()

    def source(self) -> Union["Socket", "Node"]:
        """The node that feeds it, or else the input that holds its value."""
        link = next((link for link in self.socket.links if link.is_valid and not link.is_muted),
                    None)
        if link is None:
            return self
        node, output, groups = link.from_node, link.from_socket, self.groups
        if node.type == "REROUTE":
            inputs = list(node.inputs)
        elif node.mute:
            inputs = [inner.from_socket for inner in node.internal_links
                      if inner.to_socket == output]
        elif node.type == "GROUP" and node.node_tree:
            groups += (node,)
            inputs = [socket for inner in node.node_tree.nodes
                      if inner.type == "GROUP_OUTPUT" and inner.is_active_output
                      for socket in inner.inputs if socket.identifier == output.identifier]
        elif node.type == "GROUP_INPUT" and groups:
            inputs = [socket for socket in groups[-1].inputs
                      if socket.identifier == output.identifier]
            groups = groups[:-1]
        else:
            return Node(node, output, groups)
        return Socket(inputs[0], groups).source() if inputs else self

    def node(self) -> Optional["Node"]:
        source = self.source()
        return source if isinstance(source, Node) else None


@dataclass(frozen=True)
class Node:
    node: Any
    output: Any
    groups: tuple[Any, ...]

    @property
    def type(self) -> str:
        return str(self.node.type)

    def inputs(self) -> list[Socket]:
        return [Socket(socket, self.groups) for socket in self.node.inputs if socket.enabled]

    def find(self, *names: str) -> Optional[Socket]:
        """Blender 4.0 renamed several inputs, so each may go by more than one name."""
        return next((found for found in self.inputs() if found.socket.name in names), None)

    def input(self, *names: str) -> Socket:
        found = self.find(*names)
        assert found, names
        return found


def output_of(owner: Any) -> Optional[Any]:
    """The output node of a material, lamp or world. Blender 5 is retiring use_nodes."""
    if not owner.node_tree or not getattr(owner, "use_nodes", True):
        return None
    return owner.node_tree.get_output_node("CYCLES")


@dataclass(frozen=True)
class Texture:
    image: str  # its name_full: no pointer into Blender may outlive an undo
    is_alpha: bool
    layer: str  # empty for the mesh's default UVs
    mapping: tuple[float, ...]  # two rows of three, from those UVs to the image's
    extension: str


@dataclass(frozen=True, eq=False)
class Paint:
    factor: Array = field(default_factory=lambda: numpy.ones(3))
    texture: Optional[Texture] = None
    colors: Optional[str] = None  # a colour attribute's name; empty for the default one
    is_lit: bool = False  # an earlier lightmap was multiplied in, and is left out
    cutoff: Optional[float] = None  # the texture is compared with this

    def scaled(self, factor: Any) -> "Paint":
        return replace(self, factor=self.factor * factor)


def plain(value: Any) -> Paint:
    return Paint(numpy.ones(3) * numpy.atleast_1d(value)[:3])


def blackbody(kelvin: float) -> Paint:
    """Planck's law at the primaries, against the white of 6500 K, with a luminance of 1."""
    waves = numpy.array([610e-9, 550e-9, 465e-9])
    color = numpy.expm1(0.014388 / (waves * 6500)) / numpy.expm1(
        0.014388 / (waves * max(kelvin, 800)))
    return plain(color / numpy.dot(color, LUMINANCE))


class Painter:
    """Sets `is_rough` whenever it meets something that it can only estimate."""

    def __init__(self) -> None:
        self.is_rough = False
        self.images = {image.name_full: image for image in bpy.data.images}
        self.missing: list[str] = []
        self._means: dict[str, Array] = {}
        self._known: dict[Node, Paint] = {}

    def mean(self, paint: Paint) -> Array:
        if not paint.texture:
            return paint.factor
        name = paint.texture.image
        if name not in self._means:
            self._means[name] = images.linear_pixels(self.images[name]).mean(
                axis=(0, 1), dtype=numpy.float64)
        mean = self._means[name]
        return numpy.array(paint.factor * (mean[3] if paint.texture.is_alpha else mean[:3]))

    def number(self, socket: Socket) -> float:
        return float(numpy.dot(self.mean(self.paint(socket)), LUMINANCE))

    def times(self, a: Paint, b: Paint) -> Paint:
        if a.texture and b.texture:
            b = replace(b, factor=self.mean(b), texture=None)
        return Paint(a.factor * b.factor, a.texture or b.texture,
                     b.colors if a.colors is None else a.colors, a.is_lit or b.is_lit,
                     b.cutoff if a.cutoff is None else a.cutoff)

    def plus(self, a: Paint, b: Paint) -> Paint:
        """The sum has the right mean, and the pattern of its larger term."""
        if not (a.factor.any() and b.factor.any()):
            return a if a.factor.any() else b
        small, large = sorted((a, b), key=lambda paint: float(self.mean(paint).sum()))
        unit = self.mean(replace(large, factor=numpy.ones(3)))
        return replace(large, factor=large.factor + self.mean(small) / numpy.maximum(unit, 1e-3))

    def blend(self, a: Paint, b: Paint, share: float) -> Paint:
        return self.plus(a.scaled(1 - share), b.scaled(share))

    def paint(self, socket: Socket) -> Paint:
        source = socket.source()
        if isinstance(source, Socket):
            return plain(numpy.array(getattr(source.socket, "default_value", 0.0)))
        if source not in self._known:
            self._known[source] = self.evaluate(source)
        return self._known[source]

    def evaluate(self, node: Node) -> Paint:
        if node.type in ("RGB", "VALUE"):
            return plain(numpy.array(node.output.default_value))
        if node.type == "TEX_IMAGE":
            return self.image(node)
        if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
            name = node.node.layer_name if node.type == "VERTEX_COLOR" else node.node.attribute_name
            return Paint(colors=name if node.output.name == "Color" else None)
        if node.type in ("MIX", "MIX_RGB"):
            return self.mix(node)
        if node.type == "MATH":
            return self.math(node)
        if node.type == "BLACKBODY":
            return blackbody(self.number(node.inputs()[0]))
        if node.type == "LIGHT_PATH":
            return plain(node.output.name in ("Is Diffuse Ray", "Is Shadow Ray"))
        if node.type in ("TEX_CHECKER", "TEX_BRICK") and node.output.name == "Color":
            return self.blend(self.paint(node.input("Color1")), self.paint(node.input("Color2")),
                              0.5)
        return self.estimate(node)

    def estimate(self, node: Node) -> Paint:
        self.is_rough = True
        if node.type == "VALTORGB":
            color = node.node.color_ramp.evaluate(self.number(node.inputs()[0]))
            return plain(color[3] if node.output.name == "Alpha" else color)
        through = node.find("Color", "Strength")
        return self.paint(through) if through else plain(0.5)

    def mix(self, node: Node) -> Paint:
        factor, *sides = node.inputs()
        share, (a, b) = min(max(self.number(factor), 0), 1), map(self.paint, sides[:2])
        kind = node.node.blend_type if node.output.type == "RGBA" else "MIX"
        if kind == "MULTIPLY":
            return self.times(a, self.blend(Paint(), b, share))
        if kind == "ADD":
            return self.plus(a, b.scaled(share))
        self.is_rough |= kind != "MIX"
        return self.blend(a, b, share) if kind == "MIX" else a

    def math(self, node: Node) -> Paint:
        a, b, *_ = [*map(self.paint, node.inputs()), plain(0.5)]
        operation = node.node.operation
        if operation == "MULTIPLY":
            return self.times(a, b)
        if operation == "ADD":
            return self.plus(a, b)
        if operation in ("GREATER_THAN", "ROUND") and a.texture:
            return replace(a, cutoff=float(self.mean(b)[0]))
        # Blender's glTF importer writes an alpha test as 1 - (alpha < cutoff).
        test = node.inputs()[1].node() if operation == "SUBTRACT" else None
        if test and test.type == "MATH" and test.node.operation == "LESS_THAN":
            return replace(self.paint(test.inputs()[0]), cutoff=self.number(test.inputs()[1]))
        if operation == "SUBTRACT":
            return plain(self.mean(a) - self.mean(b))
        return self.estimate(node)

    def image(self, node: Node) -> Paint:
        image = node.node.image
        if not image or images.is_missing(image):
            self.missing += [image.name] if image else []
            return plain(1 if node.output.name == "Alpha" else 0.5)
        place = self.coordinates(node.input("Vector"))
        if RESULT_KEY in image or (place and place[0] == LAYER
                                   and (image.colorspace_settings.is_data or image.is_float)):
            return Paint(is_lit=True)
        if node.output.name == "Alpha" and image.alpha_mode == "NONE":
            return Paint()
        layer, matrix = place or ("", numpy.eye(3))
        paint = Paint(texture=Texture(image.name_full, node.output.name == "Alpha", layer,
                                      tuple(matrix[:2].ravel()), node.node.extension))
        return paint if place and node.node.projection == "FLAT" else plain(self.mean(paint))

    def coordinates(self, socket: Socket) -> Optional[tuple[str, Array]]:
        """A UV layer's name and the matrix that is applied to it, if it is as simple as that."""
        node = socket.node()
        if not node or (node.type == "TEX_COORD" and node.output.name == "UV"):
            return "", numpy.eye(3)
        if node.type == "UVMAP":
            return node.node.uv_map, numpy.eye(3)
        if node.type != "MAPPING" or node.node.vector_type not in ("POINT", "TEXTURE"):
            return None
        inner = self.coordinates(node.input("Vector"))
        shift, turn, scale = (self.mean(self.paint(node.input(name)))
                              for name in ("Location", "Rotation", "Scale"))
        cos, sin = math.cos(turn[2]), math.sin(turn[2])
        matrix = numpy.array([[cos * scale[0], -sin * scale[1], shift[0]],
                              [sin * scale[0], cos * scale[1], shift[1]], [0, 0, 1]])
        if node.node.vector_type == "TEXTURE":
            matrix = numpy.linalg.pinv(matrix)
        return (inner[0], matrix @ inner[1]) if inner else None
