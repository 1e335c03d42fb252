"""Blender's materials, as glTF's."""
from dataclasses import dataclass, field, replace
from typing import Any, Optional

import numpy

from . import glb, images, league
from .nodes import Paint, Painter, Socket, Texture, output_of, plain
from .report import Warnings
from .shape import Array

WRAPS = {"REPEAT": 10497, "MIRROR": 33648, "EXTEND": 33071, "CLIP": 33071}
FORMATS = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}
RULE_KEYS = ("albedo", "emission", "transmission", "shadows")


@dataclass(frozen=True, eq=False)
class Surface:
    albedo: Paint = field(default_factory=lambda: plain(0))
    emission: Paint = field(default_factory=lambda: plain(0))
    alpha: Paint = field(default_factory=Paint)
    transmission: float = 0

    @property
    def texture(self) -> Optional[Texture]:
        """The one whose coordinates are sent."""
        return self.alpha.texture or self.albedo.texture or self.emission.texture


def custom_properties(owner: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    """Those that JSON can hold. The farm checks their values."""
    values = {key: owner[key].to_list() if hasattr(owner[key], "to_list") else owner[key]
              for key in keys if key in owner}
    return {key: value for key, value in values.items()
            if isinstance(value, (int, float, str, list))}


def shade(painter: Painter, socket: Socket) -> Surface:
    node = socket.node()
    if not node or node.type in ("BSDF_VELVET", "BSDF_SHEEN"):  # these reflect little
        return Surface()

    def product(color: Socket, strength: Socket) -> Paint:
        return painter.times(painter.paint(color), painter.paint(strength))

    if node.type == "BSDF_PRINCIPLED":
        return Surface(
            painter.paint(node.input("Base Color")),
            product(node.input("Emission", "Emission Color"), node.input("Emission Strength")),
            painter.paint(node.input("Alpha")),
            painter.number(node.input("Transmission", "Transmission Weight")))
    if node.type in ("EMISSION", "BACKGROUND"):
        return Surface(emission=product(node.input("Color"), node.input("Strength")))
    if node.type == "BSDF_TRANSPARENT":
        return Surface(alpha=plain(1 - painter.number(node.input("Color"))))
    if node.type == "MIX_SHADER":
        share, *sides = node.inputs()
        return mix(painter, painter.paint(share), *(shade(painter, side) for side in sides))
    if node.type == "ADD_SHADER":
        a, b = (shade(painter, side) for side in node.inputs())
        return Surface(painter.plus(a.albedo, b.albedo), painter.plus(a.emission, b.emission),
                       painter.times(a.alpha, b.alpha), max(a.transmission, b.transmission))
    if node.output.type != "SHADER":
        return Surface(emission=painter.paint(socket))
    color = node.find("Color", "Base Color")
    return Surface(painter.paint(color) if color else plain(0),
                   transmission=float(node.type in ("BSDF_GLASS", "BSDF_REFRACTION")))


def mix(painter: Painter, factor: Paint, a: Surface, b: Surface) -> Surface:
    if not a.alpha.factor.any():
        return replace(b, alpha=painter.times(factor, b.alpha))
    share = float(painter.mean(factor).mean().clip(0, 1))
    if not b.alpha.factor.any():
        return replace(a, alpha=a.alpha.scaled(1 - share))
    return Surface(painter.blend(a.albedo, b.albedo, share),
                   painter.blend(a.emission, b.emission, share),
                   painter.blend(a.alpha, b.alpha, share),
                   a.transmission + (b.transmission - a.transmission) * share)


def is_volume(material: Any) -> bool:
    output = output_of(material) if material else None
    return bool(output and output.inputs["Volume"].is_linked
                and not output.inputs["Surface"].is_linked)


class Materials:
    """Adds each material to the GLB when it is first used."""

    def __init__(self, writer: glb.Writer, painter: Painter, warnings: Warnings) -> None:
        self.writer, self.painter, self.warnings = writer, painter, warnings
        self.surfaces: list[Surface] = []
        self._numbers: dict[Any, int] = {}
        self._textures: dict[tuple[Any, ...], int] = {}

    def number(self, material: Any) -> int:
        """-1 for one that has no surface."""
        if material not in self._numbers:
            self._numbers[material] = -1 if is_volume(material) else self.add(material)
        return self._numbers[material]

    def read(self, material: Any) -> Surface:
        output = output_of(material) if material else None
        if not output:
            return Surface(plain(material.diffuse_color[:3] if material else 0.8))
        self.painter.is_rough = False
        surface = shade(self.painter, Socket(output.inputs["Surface"]))
        if self.painter.is_rough:
            self.warnings.add("the colour that bounces off is an estimate, as some nodes are not "
                              "read. A custom property albedo on the material sets it.",
                              material.name)
        if surface.emission.is_lit:
            # The preview of an earlier bake: colour times lightmap, which must not glow.
            albedo = surface.albedo if surface.albedo.factor.any() else surface.emission
            surface = replace(surface, albedo=albedo, emission=plain(0))
        return replace(surface, alpha=league.alpha_in_game(material, surface.alpha))

    def flatten_strays(self, surface: Surface) -> Surface:
        """A material has one set of coordinates, and glTF has no albedo factor above 1."""
        def fitted(paint: Paint, most: float) -> Paint:
            own, main = paint.texture, surface.texture
            if own and main and ((own.layer, own.mapping) != (main.layer, main.mapping)
                                 or paint.factor.max() > most):
                return replace(paint, factor=self.painter.mean(paint), texture=None)
            return paint
        return replace(surface, albedo=fitted(surface.albedo, 1.0001),
                       emission=fitted(surface.emission, numpy.inf))

    def add(self, material: Any) -> int:
        surface = self.flatten_strays(self.read(material))
        self.surfaces.append(surface)
        albedo, alpha, emission = surface.albedo, surface.alpha, surface.emission
        opacity = float(alpha.factor.mean().clip(0, 1))
        base: dict[str, Any] = {"baseColorFactor": [*albedo.factor.clip(0, 1).tolist(), opacity],
                                "metallicFactor": 0}
        # Cycles reflects and emits from both sides.
        entry: dict[str, Any] = {"name": material.name if material else "Default",
                                 "pbrMetallicRoughness": base, "doubleSided": True}
        extensions = {}
        if alpha.cutoff is not None:
            entry.update(alphaMode="MASK", alphaCutoff=max(alpha.cutoff, 0))
        elif alpha.texture or opacity < 0.999:
            entry["alphaMode"] = "BLEND"
        if albedo.texture or alpha.texture:
            base["baseColorTexture"] = self.texture(albedo.texture, alpha.texture,
                                                    "alphaMode" in entry)
        if (strength := float(emission.factor.max())) > 0:
            entry["emissiveFactor"] = (emission.factor / strength).clip(0, 1).tolist()
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
            if emission.texture:
                entry["emissiveTexture"] = self.texture(emission.texture, None)
        if surface.transmission > 0:
            extensions["KHR_materials_transmission"] = {
                "transmissionFactor": min(surface.transmission, 1)}
        extras = custom_properties(material, RULE_KEYS) if material else {}
        entry.update({key: value for key, value
                      in (("extensions", extensions), ("extras", extras)) if value})
        return self.writer.add("materials", entry)

    def texture(self, color: Optional[Texture], alpha: Optional[Texture],
                alpha_counts: bool = False) -> dict[str, int]:
        main = alpha or color
        assert main
        key = (*((part.image, part.is_alpha) if part else None for part in (color, alpha)),
               main.extension, alpha_counts)
        if key not in self._textures:
            data = self.image_file(color, alpha, alpha_counts)
            wrap = WRAPS[main.extension]
            self._textures[key] = self.writer.add("textures", {
                "sampler": self.writer.add("samplers", {"wrapS": wrap, "wrapT": wrap}),
                "source": self.writer.add("images", {"name": main.image,
                                                     "mimeType": FORMATS[data[:3]],
                                                     "bufferView": self.writer.add_view(data)})})
        return {"index": self._textures[key]}

    def image_file(self, color: Optional[Texture], alpha: Optional[Texture],
                   alpha_counts: bool) -> bytes:
        if color and not color.is_alpha and (
                (alpha.image, alpha.is_alpha) == (color.image, True) if alpha
                else not alpha_counts):
            image = self.painter.images[color.image]
            data = images.stored_file(image) if image.colorspace_settings.name == "sRGB" else None
            if data and data[:3] in FORMATS:
                return data
        return glb.encode_png(images.to_bytes(self.channels(color),
                                              self.channels(alpha).mean(axis=2)))

    def channels(self, texture: Optional[Texture]) -> Array:
        if not texture:
            return numpy.ones((1, 1, 3))
        pixels = images.linear_pixels(self.painter.images[texture.image])
        return pixels[..., [3, 3, 3] if texture.is_alpha else [0, 1, 2]]
