"""Reads the scene as Blender shows it, with modifiers and instances, into a job's files.

Blender's own glTF exporter would drop area lamps and the world, and does not say which corner
became which vertex."""
from dataclasses import dataclass, field
from typing import Any, Iterator, Optional

import bpy
import numpy

from . import glb, lamps, layers, league, meshes
from .materials import Materials, Surface, custom_properties
from .nodes import Painter
from .report import Failure, Warnings
from .shape import Array, Shape, flip_v

Y_UP = numpy.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
NODE_KEYS = ("lightmap", "shadows", "lightgrid_occluder", "lightgrid_ground", "density",
             "visibility_layer")


@dataclass
class Placement:
    """A node of the GLB."""
    name: str
    shape: int
    matrix: Array
    extras: dict[str, Any]
    takes_uvs: bool  # `name` is an object that can be given the layer


@dataclass
class Level:
    """It holds names but no pointers, as the user may go on working, and undo, during the bake."""
    writer: glb.Writer = field(default_factory=glb.Writer)
    shapes: list[Shape] = field(default_factory=list)
    surfaces: list[Surface] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)
    lights: list[dict[str, Any]] = field(default_factory=list)

    def encode(self) -> bytes:
        """Call it once, from any thread."""
        for shape in self.shapes:
            self.writer.add_mesh(shape)
        for placement in self.placements:
            self.writer.add("nodes", {"name": placement.name, "mesh": placement.shape,
                                      "matrix": (Y_UP @ placement.matrix).T.ravel().tolist(),
                                      "extras": placement.extras})
        return self.writer.finish()


def shown_objects(layer: Any, view_layer: Any) -> Iterator[Any]:
    """Those that are hidden neither in the viewport nor from renders."""
    collection = layer.collection
    if layer.exclude or layer.hide_viewport or collection.hide_viewport or collection.hide_render:
        return
    for obj in collection.objects:
        if not (obj.hide_render or obj.hide_viewport or obj.hide_get(view_layer=view_layer)):
            yield obj
    for child in layer.children:
        yield from shown_objects(child, view_layer)


def paint_corners(shape: Shape, mesh: Any, surfaces: list[Surface]) -> None:
    """Gives each material's corners the UVs and the colours that it reads."""
    count = len(shape.vertices)
    for number in numpy.unique(shape.materials):
        surface = surfaces[number]
        if not surface.texture and surface.albedo.colors is None:
            continue
        corners = shape.triangles[shape.materials == number].ravel()
        if surface.texture:
            layer = surface.texture.layer or meshes.default_layer(mesh)
            shape.is_painted |= layer == meshes.LAYER
            sent = shape.attributes.setdefault("TEXCOORD_0", numpy.zeros((count, 2), numpy.float32))
            if (uvs := meshes.uvs(mesh, layer)) is not None:
                matrix = numpy.reshape(surface.texture.mapping, (2, 3))
                sent[corners] = flip_v(uvs[corners] @ matrix[:, :2].T + matrix[:, 2])
        if surface.albedo.colors is not None:
            sent = shape.attributes.setdefault("COLOR_0", numpy.ones((count, 3), numpy.float32))
            colors = meshes.corner_colors(mesh, surface.albedo.colors, shape.vertices)
            if colors is not None:
                sent[corners] = colors[corners].clip(0, 1)


class Exporter:
    def __init__(self, context: Any, is_league: bool, painter: Painter, warnings: Warnings) -> None:
        self.options, self.view_layer = context.scene.bakefarm, context.view_layer
        self.is_league, self.painter, self.warnings = is_league, painter, warnings
        self.level = Level()
        self.materials = Materials(self.level.writer, painter, warnings)
        self.level.surfaces = self.materials.surfaces
        self.scratch: Any = None  # a mesh to work in, while run() lasts
        self.by_data: dict[tuple[Any, ...], Optional[int]] = {}
        self.by_content: dict[tuple[Any, bytes], int] = {}

    def read_shape(self, obj: Any, numbers: tuple[int, ...], holder: Any) -> Optional[Shape]:
        mesh = obj.data
        if not mesh.polygons or max(numbers) < 0:
            return None
        triangles, method = meshes.triangles(mesh, self.scratch)
        slots = meshes.read(mesh.polygons, "material_index", kind=numpy.int32)
        materials = numpy.take(numbers, slots[meshes.faces_of(triangles, meshes.face_starts(mesh))],
                               mode="clip")
        order = numpy.argsort(materials, kind="stable")[numpy.count_nonzero(materials < 0):]
        if not len(order):
            return None
        shape = Shape(mesh.name, meshes.positions(mesh), meshes.corner_vertices(mesh),
                      triangles[order], materials[order], quad_method=method)
        if not numpy.isfinite(shape.positions).all():
            raise Failure(f'"{obj.name}" has a vertex whose position is not a number.')
        if meshes.is_smooth(mesh):
            shape.attributes["NORMAL"] = meshes.corner_normals(mesh)
        paint_corners(shape, mesh, self.level.surfaces)
        shape.is_painted |= bool(holder and league.has_baked_paint(holder))
        if shape.is_painted or (self.options.keep_uvs and not self.is_league
                                and layers.is_users_own(holder.data if holder else mesh)):
            if (uvs := meshes.uvs(mesh, meshes.LAYER)) is not None:
                shape.attributes["TEXCOORD_1"] = flip_v(uvs)
                shape.attributes.setdefault("TEXCOORD_0", numpy.zeros_like(uvs))
        return shape

    def shape_number(self, obj: Any, holder: Any) -> Optional[int]:
        """Linked duplicates share a shape, as long as their modifiers have equal results."""
        numbers = tuple(self.materials.number(slot.material and slot.material.original)
                        for slot in obj.material_slots) or (self.materials.number(None),)
        base = holder and holder.data
        key = (obj.data.as_pointer(), numbers, base)
        if key not in self.by_data:
            self.by_data[key] = None
            if shape := self.read_shape(obj, numbers, holder):
                shapes = self.level.shapes
                self.by_data[key] = self.by_content.setdefault((base, shape.digest()), len(shapes))
                if self.by_data[key] == len(shapes):
                    shapes.append(shape)
        return self.by_data[key]

    def add_mesh(self, instance: Any, owner: Any) -> None:
        obj = instance.object
        holder = owner if not instance.is_instance and layers.can_hold(owner) else None
        number = self.shape_number(obj, holder)
        if number is None:
            return
        shape = self.level.shapes[number]
        extras = {**custom_properties(owner, NODE_KEYS),
                  **custom_properties(obj.original, NODE_KEYS)}
        is_scattered = (instance.is_instance and owner.type == "MESH"
                        and owner.instance_type != "COLLECTION")
        if (is_scattered or (self.is_league and not holder)
                or "OCCLUDER" in (owner.bakefarm.role, obj.original.bakefarm.role)
                or (self.options.selected_only
                    and not owner.select_get(view_layer=self.view_layer))):
            extras["lightmap"] = False
        if not obj.visible_shadow:
            extras["shadows"] = False
        if shape.is_painted:
            extras["keep_uvs"] = True
        if extras.get("lightmap", True):
            self.check_receiver(owner, holder, shape)
        name = owner.name if obj.original == owner else f"{owner.name}/{obj.name}"
        self.level.placements.append(
            Placement(name, number, numpy.array(instance.matrix_world), extras, bool(holder)))

    def check_receiver(self, owner: Any, holder: Any, shape: Shape) -> None:
        if not holder:
            self.warnings.add("the lightmap shows only in the preview and in scene.glb. Only a "
                              f"real, local mesh with room for a UV map can take {meshes.LAYER}.",
                              owner.name)
        elif self.is_league:
            league.check_mesh(holder, shape, self.warnings)
        elif layers.renders_differently(holder):
            self.warnings.add(f"{meshes.LAYER} fits the modifiers as the viewport shows them. For "
                              "renders, give them the same levels and visibility.", owner.name)

    def add_lamp(self, instance: Any) -> None:
        obj = instance.object
        if league.is_mesh_lamp(obj.original):
            return
        if light := lamps.describe(obj, instance.matrix_world, self.painter, self.warnings):
            self.level.lights.append(light)

    def add_instances(self, depsgraph: Any, shown: set[Any]) -> None:
        for instance in depsgraph.object_instances:
            obj = instance.object
            owner = (instance.parent if instance.is_instance else obj).original
            if (owner not in shown or not instance.show_self or obj.original.hide_render
                    or obj.original.bakefarm.role == "IGNORE"):
                continue
            # Curves, text and metaballs come a second time, as an instance of a mesh.
            if obj.type == "MESH":
                self.add_mesh(instance, owner)
            elif obj.type == "LIGHT":
                self.add_lamp(instance)

    def run(self, context: Any) -> Level:
        shown = {obj for obj in shown_objects(self.view_layer.layer_collection, self.view_layer)
                 if obj.bakefarm.role != "IGNORE"} - league.helpers(context.scene)
        self.scratch = bpy.data.meshes.new("scratch")
        try:
            with layers.muted(self.view_layer.objects):
                self.add_instances(context.evaluated_depsgraph_get(), shown)
        finally:
            bpy.data.meshes.remove(self.scratch)
        self.level.lights += league.mesh_lamps(sorted(shown, key=lambda obj: str(obj.name)))
        if self.painter.missing:
            self.warnings.add("the image's file is missing, so it counts as grey.",
                              *self.painter.missing)
        if not self.level.placements:
            raise Failure("There is no visible mesh to bake.")
        return self.level
