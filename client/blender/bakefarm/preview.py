"""A scene that shows the bake, from meshes and materials of its own."""
from typing import Any, Optional

import bpy
import mathutils
import numpy

from . import meshes
from .export import Level
from .layers import Unwrapped
from .league import GAMMA
from .materials import Surface
from .nodes import Paint
from .shape import flip_v

# Marks the scene, and all that was made for it, with the batch.
PREVIEW_KEY = "bakefarm_preview"
SOURCE_KEY = "bakefarm_source"


class Graph:
    def __init__(self, material: Any, images: dict[str, Any]) -> None:
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        self.tree, self.images = material.node_tree, images
        self.tree.nodes.clear()

    def add(self, kind: str, *inputs: Any, **values: Any) -> Any:
        """Return the outputs. An input is a socket, a value, or None to leave it."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        node.location = (200 * len(self.tree.nodes), 0)
        for key, value in values.items():
            setattr(node, key, value)
        for socket, value in zip(node.inputs, inputs):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node.outputs

    def math(self, operation: str, *inputs: Any) -> Any:
        outputs = self.add("VectorMath", *inputs, operation=operation)
        return outputs["Value" if operation == "DOT_PRODUCT" else "Vector"]

    def paint(self, paint: Paint, base: Any) -> Any:
        color = self.math("MULTIPLY", base, paint.factor.tolist())
        if paint.texture and (image := self.images.get(paint.texture.image)):
            outputs = self.add("TexImage", self.add("UVMap", uv_map="UVMap")[0], image=image,
                               extension=paint.texture.extension)
            color = self.math("MULTIPLY", color, outputs[int(paint.texture.is_alpha)])
        return color

    def light(self, image: Any, manifest: Any) -> Any:
        scale, shift = (self.add("Attribute", attribute_type="OBJECT", attribute_name=name)[1]
                        for name in ("region_scale", "region_shift"))
        place = self.math("MULTIPLY_ADD", self.add("UVMap", uv_map=meshes.LAYER)[0], scale, shift)
        color, alpha = self.add("TexImage", place, image=image, extension="EXTEND")
        game = manifest.get("league")
        if not game:
            return color
        x, y, z = game["sun_direction"]
        facing = self.math("DOT_PRODUCT", self.add("NewGeometry")["Normal"], (x, z, y))
        sun = self.math("MULTIPLY", self.math("MAXIMUM", facing, (0, 0, 0)), game["sun_color"])
        light = self.math("MULTIPLY_ADD", color, [game["color_scale"]] * 3,
                          self.math("MULTIPLY", sun, alpha))
        return self.add("Gamma", light, GAMMA)[0]

    def show(self, surface: Surface, light: Any) -> None:
        if surface.albedo.colors is not None:
            light = self.math("MULTIPLY", light, self.add("VertexColor", layer_name="Color")[0])
        color = self.paint(surface.albedo, light)
        if surface.emission.factor.any():
            color = self.math("ADD", color, self.paint(surface.emission, (1, 1, 1)))
        shader = self.add("Emission", color)[0]
        if is_see_through(surface):
            alpha = self.paint(surface.alpha, [1 - 0.9 * surface.transmission] * 3)
            shader = self.add("MixShader", alpha, self.add("BsdfTransparent")[0], shader)[0]
        self.add("OutputMaterial", shader)


def is_see_through(surface: Surface) -> bool:
    return bool(surface.alpha.texture or surface.alpha.factor.min() < 1 or surface.transmission)


def find(batch: str) -> Optional[Any]:
    return next((scene for scene in bpy.data.scenes
                 if scene.get(PREVIEW_KEY) == batch and not scene.library), None)


def remove(batch: str) -> None:
    """What the user has since put to use elsewhere stays."""
    if scene := find(batch):
        bpy.data.scenes.remove(scene)
    for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.materials):
        bpy.data.batch_remove([block for block in blocks
                               if block.get(PREVIEW_KEY) == batch and not block.users])


class Builder:
    def __init__(self, level: Level, manifest: Any, pages: list[Any], batch: str) -> None:
        self.level, self.manifest, self.pages, self.batch = level, manifest, pages, batch
        self.images = {image.name_full: image for image in bpy.data.images}
        self.materials: dict[tuple[int, int], Any] = {}
        self.patterns: dict[tuple[int, ...], Any] = {}

    def marked(self, block: Any) -> Any:
        block[PREVIEW_KEY] = self.batch
        return block

    def material(self, number: int, page: int) -> Any:
        if (number, page) not in self.materials:
            name = self.level.writer.root["materials"][number]["name"]
            surface = self.level.surfaces[number]
            material = self.materials[number, page] = self.marked(
                bpy.data.materials.new(f"{name} baked"))
            graph = Graph(material, self.images)
            graph.show(surface, graph.light(self.pages[page], self.manifest))
            if is_see_through(surface) and bpy.app.version < (4, 2):
                material.blend_method = "HASHED"
        return self.materials[number, page]

    def blank(self, numbers: list[int], page: int) -> Any:
        """An empty mesh with these materials. It is copied from a pattern, because appending a
        material visits every object in the file."""
        key = (*numbers, page)
        if key not in self.patterns:
            self.patterns[key] = bpy.data.meshes.new("pattern")
            for number in numbers:
                self.patterns[key].materials.append(self.material(number, page))
        return self.patterns[key].copy()

    def mesh(self, unwrapped: Unwrapped, page: int) -> Any:
        shape = unwrapped.shape
        corners = shape.triangles.ravel()
        numbers, slots = numpy.unique(shape.materials, return_inverse=True)
        mesh = meshes.fill(self.blank(numbers.tolist(), page), shape.positions,
                           shape.vertices[corners], numpy.arange(0, len(corners), 3))
        mesh.name = f"{shape.name} baked"
        if "TEXCOORD_0" in shape.attributes:
            meshes.set_uvs(mesh, "UVMap", flip_v(shape.attributes["TEXCOORD_0"][corners]))
        meshes.set_uvs(mesh, meshes.LAYER, unwrapped.uvs)
        if "COLOR_0" in shape.attributes:
            mesh.color_attributes.new("Color", "FLOAT_COLOR", "CORNER").data.foreach_set(
                "color", numpy.insert(shape.attributes["COLOR_0"][corners], 3, 1, axis=1).ravel())
        mesh.polygons.foreach_set("use_smooth",
                                  numpy.full(len(mesh.polygons), "NORMAL" in shape.attributes))
        mesh.polygons.foreach_set("material_index", slots.astype(numpy.int32))
        return self.marked(mesh)

    def build(self, source: Any, results: list[Unwrapped]) -> None:
        scene = self.marked(bpy.data.scenes.new(f"{self.batch} baked"))
        scene[SOURCE_KEY] = source.name
        scene.world = source.world
        for key in ("view_transform", "look", "exposure", "gamma"):
            setattr(scene.view_settings, key, getattr(source.view_settings, key))
        if "league" in self.manifest:
            scene.view_settings.view_transform = "Standard"
        for unwrapped in results:
            by_page = {page: self.mesh(unwrapped, page)
                       for page in {region.page for region in unwrapped.regions.values()}}
            for number, region in unwrapped.regions.items():
                placement = self.level.placements[number]
                obj = self.marked(bpy.data.objects.new(f"{placement.name} baked",
                                                       by_page[region.page]))
                obj["region_scale"] = (*region.scale, 1.0)
                obj["region_shift"] = (*region.shift, 0.0)
                obj.matrix_world = mathutils.Matrix(placement.matrix.tolist())
                scene.collection.objects.link(obj)
        bpy.data.batch_remove(list(self.patterns.values()))
