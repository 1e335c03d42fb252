"""Gives objects their LightmapUV, and leaves their meshes and modifiers as they are.

The layer goes on the mesh wherever it can. What a mesh cannot hold is added by modifiers at the
end of the stack: UVs for faces that other modifiers make, a seam through a face, and the place of
each linked duplicate."""
import contextlib
import zlib
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, Optional

import bpy
import numpy

from . import meshes
from .meshes import LAYER
from .report import Warnings
from .shape import SAME_UV, Array, Shape

TRIANGLES, TRANSFER, REGION = MODIFIERS = ("bakefarm triangles", "bakefarm UVs", "bakefarm region")
CHECKSUM_KEY = "bakefarm_uvs"
CARRIER_KEY = "bakefarm_carrier"


@dataclass(frozen=True)
class Region:
    """Where an instance lies, in glTF's convention: at uv * scale + bias, with v down."""
    page: int
    scale: tuple[float, float]
    bias: tuple[float, float]

    @property
    def shift(self) -> tuple[float, float]:
        """The bias with v up."""
        return self.bias[0], 1 - self.scale[1] - self.bias[1]

    @property
    def is_whole(self) -> bool:
        return self.scale == (1, 1) and self.bias == (0, 0)


@dataclass
class Unwrapped:
    shape: Shape
    uvs: Array  # by triangle, with v up
    is_kept: bool  # they are the ones that were sent
    regions: dict[int, Region]  # by placement


def can_hold(obj: Any) -> bool:
    layers = obj.data.uv_layers
    return (not any(block.library or block.override_library for block in (obj, obj.data))
            and (LAYER in layers or len(layers) < meshes.MOST_LAYERS))


def checksum(uvs: Array) -> str:
    return f"{zlib.crc32(uvs.tobytes()):08x}"


def is_users_own(mesh: Any) -> bool:
    """Whether it has a layer that no bake made, or that was edited since."""
    uvs = meshes.uvs(mesh, LAYER)
    return uvs is not None and bool(uvs.any()) and mesh.get(CHECKSUM_KEY) != checksum(uvs)


def renders_differently(obj: Any) -> bool:
    return any(modifier.show_viewport != modifier.show_render
               or (modifier.show_viewport and modifier.type in ("SUBSURF", "MULTIRES")
                   and modifier.levels != modifier.render_levels)
               for modifier in obj.modifiers if modifier.name not in MODIFIERS)


@contextlib.contextmanager
def muted(objects: Iterable[Any]) -> Iterator[None]:
    """Shows the objects without an earlier bake's modifiers."""
    ours = [modifier for obj in objects for modifier in obj.modifiers
            if modifier.name in MODIFIERS and modifier.show_viewport]
    for modifier in ours:
        modifier.show_viewport = False
    try:
        yield
    finally:
        for modifier in ours:
            modifier.show_viewport = True


def has_faces_of(mesh: Any, shape: Shape) -> bool:
    return numpy.array_equal(meshes.corner_vertices(mesh), shape.vertices)


def is_shaped_like(mesh: Any, shape: Shape) -> bool:
    return has_faces_of(mesh, shape) and numpy.array_equal(meshes.positions(mesh), shape.positions)


def write(mesh: Any, uvs: Array) -> None:
    # Engines take the second layer for the lightmap, and textures would start to read a first.
    if not mesh.uv_layers:
        meshes.set_uvs(mesh, "UVMap", numpy.zeros_like(uvs))
    active = mesh.uv_layers.active_index
    meshes.set_uvs(mesh, LAYER, uvs)
    mesh.uv_layers.active_index = active
    mesh[CHECKSUM_KEY] = checksum(uvs)


def strip(obj: Any) -> None:
    for modifier in [modifier for modifier in obj.modifiers if modifier.name in MODIFIERS]:
        obj.modifiers.remove(modifier)


def add_modifier(obj: Any, name: str, kind: str, **values: Any) -> None:
    modifier = obj.modifiers.new(name, kind)
    modifier.show_expanded = modifier.show_in_editmode = False
    for key, value in values.items():
        setattr(modifier, key, value)


def add_triangulation(obj: Any, shape: Shape) -> None:
    add_modifier(obj, TRIANGLES, "TRIANGULATE", quad_method=shape.quad_method,
                 ngon_method=meshes.NGON_METHODS[shape.quad_method][0])
    if hasattr(obj.modifiers[TRIANGLES], "keep_custom_normals"):
        obj.modifiers[TRIANGLES].keep_custom_normals = obj.data.has_custom_normals


def add_region(obj: Any, region: Region) -> None:
    """UV Warp adds its offset before it scales."""
    add_modifier(obj, REGION, "UV_WARP", uv_layer=LAYER, center=(0, 0), scale=region.scale,
                 offset=numpy.divide(region.shift, region.scale))


def new_carrier(evaluated: Any, uvs: Array) -> Any:
    """An object in no scene, from which Data Transfer copies the UVs corner by corner."""
    name = f"{evaluated.name} {LAYER}"
    mesh = meshes.fill(bpy.data.meshes.new(name), meshes.positions(evaluated),
                       meshes.corner_vertices(evaluated), meshes.face_starts(evaluated))
    meshes.set_uvs(mesh, LAYER, uvs)
    carrier = bpy.data.objects.new(name, mesh)
    carrier.use_fake_user = carrier[CARRIER_KEY] = True
    return carrier


def drop_unused_carriers() -> None:
    used = {modifier.object for obj in bpy.data.objects for modifier in obj.modifiers
            if modifier.type == "DATA_TRANSFER"}
    bpy.data.batch_remove([block for obj in bpy.data.objects
                           if CARRIER_KEY in obj and obj not in used and not obj.library
                           for block in (obj, obj.data)])


def users_by_mesh() -> dict[Any, list[Any]]:
    users: dict[Any, list[Any]] = {}
    for obj in bpy.data.objects:
        users.setdefault(obj.data, []).append(obj)
    return users


@dataclass
class Group:
    """The objects that share a shape, and so a mesh."""
    unwrapped: Unwrapped
    objects: dict[Any, Region]
    corners: Optional[Array] = None  # the UVs by corner of the evaluated mesh, if known
    is_torn: bool = False
    needs_carrier: bool = False

    @property
    def first(self) -> Any:
        return next(iter(self.objects))

    def has_outsiders(self, users: dict[Any, list[Any]]) -> bool:
        """Whether other objects read the layer on its mesh, and would lose their lightmap."""
        mesh = self.first.data
        return LAYER in mesh.uv_layers and any(
            obj not in self.objects and TRANSFER not in obj.modifiers for obj in users[mesh])


def write_layer(group: Group, users: dict[Any, list[Any]]) -> None:
    mesh, shape = group.first.data, group.unwrapped.shape
    group.corners, group.is_torn = shape.corner_uvs(group.unwrapped.uvs)
    if group.unwrapped.is_kept:
        return
    fits = has_faces_of(mesh, shape) and not group.has_outsiders(users)
    group.needs_carrier = group.is_torn or not fits
    if fits:
        write(mesh, group.corners)
    elif LAYER not in mesh.uv_layers:
        write(mesh, numpy.zeros((len(mesh.loops), 2), numpy.float32))
    for obj in group.objects if group.is_torn else ():
        add_triangulation(obj, shape)


def carry(group: Group, evaluated: Any) -> None:
    if group.is_torn:
        group.corners = group.unwrapped.shape.reorder(group.unwrapped.uvs,
                                                      meshes.corner_vertices(evaluated))
    if group.corners is None:
        return
    carrier = new_carrier(evaluated, group.corners)
    for obj in group.objects:
        add_modifier(obj, TRANSFER, "DATA_TRANSFER", object=carrier, use_object_transform=False,
                     use_loop_data=True, data_types_loops={"UV"}, loop_mapping="TOPOLOGY")


def arrived(group: Group, obj: Any, evaluated: Any) -> bool:
    uvs, region = meshes.uvs(evaluated, LAYER), group.objects[obj]
    if uvs is None or group.corners is None or len(uvs) != len(group.corners):
        return False
    wanted = group.corners * region.scale + region.shift
    return group.unwrapped.shape.is_painted or bool(abs(uvs - wanted).max() < 10 * SAME_UV)


def apply(context: Any, groups: list[Group], warnings: Warnings) -> None:
    users = users_by_mesh()
    for group in groups:
        for obj in group.objects:
            strip(obj)
        write_layer(group, users)
    drop_unused_carriers()
    depsgraph = context.evaluated_depsgraph_get()
    for group in groups:
        if group.needs_carrier:
            carry(group, group.first.evaluated_get(depsgraph).data)
        for obj, region in group.objects.items():
            if group.unwrapped.shape.is_painted:  # moving its UVs would move its texture
                obj["lightmap_scale"], obj["lightmap_bias"] = region.scale, region.bias
            elif not region.is_whole:
                add_region(obj, region)
    depsgraph = context.evaluated_depsgraph_get()
    for group in groups:
        for obj in group.objects:
            if obj.modifiers and not arrived(group, obj, obj.evaluated_get(depsgraph).data):
                warnings.add(f"{LAYER} does not get through the modifiers. Apply them, and bake "
                             "again.", obj.name)
