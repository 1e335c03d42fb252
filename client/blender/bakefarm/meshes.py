"""Moves Blender's meshes to and from arrays, in bulk."""
from typing import Any, Optional

import bmesh
import bpy
import numpy

from .shape import Array

LAYER = "LightmapUV"
MOST_LAYERS = 8
# The Triangulate modifier's and BMesh's names for the way to cut n-gons that goes with each
# way to cut quads.
NGON_METHODS = {"FIXED": ("CLIP", "EAR_CLIP"), "BEAUTY": ("BEAUTY", "BEAUTY")}


def read(items: Any, name: str, width: int = 1, kind: Any = numpy.float32) -> Array:
    values: Array = numpy.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def positions(mesh: Any) -> Array:
    return read(mesh.vertices, "co", 3)


def corner_vertices(mesh: Any) -> Array:
    return read(mesh.loops, "vertex_index", kind=numpy.int32)


def face_starts(mesh: Any) -> Array:
    return read(mesh.polygons, "loop_start", kind=numpy.int32)


def corner_normals(mesh: Any) -> Array:
    if bpy.app.version >= (4, 1):
        return read(mesh.corner_normals, "vector", 3)
    mesh.calc_normals_split()
    return read(mesh.loops, "normal", 3)


def is_smooth(mesh: Any) -> bool:
    return bool(mesh.has_custom_normals or read(mesh.polygons, "use_smooth", kind=bool).any())


def uv_items(layer: Any) -> tuple[Any, str]:
    return (layer.uv, "vector") if bpy.app.version >= (3, 5) else (layer.data, "uv")


def default_layer(mesh: Any) -> str:
    """The one that a texture reads unless it names another."""
    return next((str(layer.name) for layer in mesh.uv_layers if layer.active_render), "")


def uvs(mesh: Any, name: str) -> Optional[Array]:
    layer = mesh.uv_layers.get(name)
    return None if layer is None else read(*uv_items(layer), 2)


def set_uvs(mesh: Any, name: str, values: Array) -> None:
    if name not in mesh.uv_layers:
        mesh.uv_layers.new(name=name, do_init=False)
    items, key = uv_items(mesh.uv_layers[name])
    items.foreach_set(key, values.astype(numpy.float32).ravel())
    mesh.update_tag()


def corner_colors(mesh: Any, name: str, vertices: Array) -> Optional[Array]:
    layers = mesh.color_attributes
    index = layers.find(name) if name else layers.render_color_index
    if not 0 <= index < len(layers):
        return None
    colors = read(layers[index].data, "color", 4)[:, :3]
    return colors[vertices] if layers[index].domain == "POINT" else colors


def triangulate(mesh: Any, quad_method: str) -> None:
    editable = bmesh.new()
    editable.from_mesh(mesh)
    bmesh.ops.triangulate(editable, faces=editable.faces, quad_method=quad_method,
                          ngon_method=NGON_METHODS[quad_method][1])
    editable.to_mesh(mesh)
    editable.free()


def triangles(mesh: Any, scratch: Any) -> tuple[Array, str]:
    """The corners of triangles that the Triangulate modifier can repeat, and its quad method.
    FIXED gives the triangles that Blender draws, but would fold a concave quad over."""
    mesh.calc_loop_triangles()
    corners = read(mesh.loop_triangles, "loops", 3, numpy.int32)
    starts = face_starts(mesh)
    sizes = numpy.diff(starts, append=len(mesh.loops))
    faces = faces_of(corners, starts)
    is_concave = ((sizes[faces] == 4) & (corners.min(axis=1) != starts[faces])).any()
    method = "BEAUTY" if is_concave else "FIXED"
    if not is_concave and sizes.max() <= 4:
        return corners, method
    scratch.clear_geometry()
    fill(scratch, positions(mesh), corner_vertices(mesh), starts)
    scratch.attributes.new("corner", "INT", "CORNER").data.foreach_set(
        "value", numpy.arange(len(scratch.loops), dtype=numpy.int32))
    triangulate(scratch, method)
    return read(scratch.attributes["corner"].data, "value", kind=numpy.int32).reshape(-1, 3), method


def faces_of(corners: Array, starts: Array) -> Array:
    faces: Array = numpy.searchsorted(starts, corners[:, 0], side="right") - 1
    return faces


def fill(mesh: Any, points: Array, vertices: Array, starts: Array) -> Any:
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", points.ravel())
    mesh.loops.add(len(vertices))
    mesh.loops.foreach_set("vertex_index", vertices.astype(numpy.int32))
    mesh.polygons.add(len(starts))
    mesh.polygons.foreach_set("loop_start", starts.astype(numpy.int32))
    if not bpy.types.MeshPolygon.bl_rna.properties["loop_total"].is_readonly:
        mesh.polygons.foreach_set(
            "loop_total", numpy.diff(starts, append=len(vertices)).astype(numpy.int32))
    mesh.update(calc_edges=True)
    return mesh


def set_normals(mesh: Any, normals: Array) -> None:
    if bpy.app.version < (4, 1):
        mesh.use_auto_smooth = True
    mesh.normals_split_custom_set(normals)
