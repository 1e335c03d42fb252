"""Maps that MapgeoAddon has imported: its custom properties, and what its exporter expects."""
import json
import math
import re
from dataclasses import replace
from typing import Any, Iterable, Optional

import bmesh
import numpy

from . import layers, meshes
from .meshes import LAYER
from .nodes import Paint
from .report import Failure, Warnings
from .shape import Array, Shape

GAMMA = 2.2
MOST_VERTICES = 65535
TEXCOORD7 = 14
LIGHTMAPS = "ASSETS/Maps/Lightmaps"
HELPER_KEYS = ("is_bucket_grid", "is_bucket_grid_bounds", "fog_density")
GRID_KEYS = {"lightgrid_width": "lightgrid.width", "lightgrid_height": "lightgrid.height",
             "lightgrid_bounds": "lightgrid.bounds",
             "lightgrid_light_scale": "lightgrid.light_scale",
             "lightgrid_fullbright_intensity": "lightgrid.fullbright"}
WORLD_KEYS = {"lightmap_color_scale": "league.color_scale",
              "bake_light_grid_fullbright_intensity": "lightgrid.fullbright"}
# As for a .mapgeo: a sky that fills open ground past the first share of the brightest light that
# can be stored is dimmed to the second.
FULLEST_SKY, DIMMED_SKY = 0.9, 2 / 3


def is_map(scene: Any) -> bool:
    return any("visibility_layer" in obj and "render_flags" in obj for obj in scene.objects)


def helpers(scene: Any) -> set[Any]:
    return {obj for obj in scene.objects if any(key in obj for key in HELPER_KEYS)} | {
        obj for collection in scene.collection.children_recursive
        if collection.get("is_bucket_grid_collection") for obj in collection.all_objects}


def has_baked_paint(obj: Any) -> bool:
    return bool(obj.get("baked_paint_texture")) or "baked_paint_scale" in obj


def stored_json(owner: Any, key: str) -> Any:
    return json.loads(owner.get(key) or "[]")


def alpha_in_game(material: Any, alpha: Paint) -> Paint:
    """MapgeoAddon wires up every texture's alpha, but most of the game's shaders ignore it."""
    if "league_material_name" not in material or not alpha.texture:
        return alpha
    passes = [step for technique in stored_json(material, "techniques")
              for step in technique.get("passes", [])]
    cutoffs = [entry["value"][0] for entry in stored_json(material, "parameters")
               if entry["name"] == "AlphaTestValue" and entry.get("value")]
    if cutoffs or any("AlphaTest" in str(step.get("shader")) for step in passes):
        return replace(alpha, cutoff=cutoffs[0] if cutoffs else 0.5)
    return alpha if any(step.get("blendEnable") for step in passes) else Paint()


def is_mesh_lamp(obj: Any) -> bool:
    """MapgeoAddon's stand-in for a mesh's point light, which it parents into the wrong place."""
    return bool(obj.parent and obj.parent.get("point_light_enabled") and "_PointLight" in obj.name)


def mesh_lamps(objects: Iterable[Any]) -> list[dict[str, Any]]:
    lights = []
    for obj in objects:
        if obj.get("point_light_enabled"):
            x, y, z = obj.matrix_world.translation
            lights.append({"type": "point", "name": f"{obj.name}_PointLight",
                           "position": [x, z + obj.get("point_light_offset_z", 0), -y],
                           "color": list(obj.get("point_light_color", (1, 0.95, 0.8)))[:3],
                           "intensity": obj.get("point_light_intensity", 500) / (4 * math.pi),
                           "radius": obj.get("point_light_radius", 5)})
    return lights


def check_mesh(obj: Any, shape: Shape, warnings: Warnings) -> None:
    if not layers.is_shaped_like(obj.data, shape):
        raise Failure(f'Apply the modifiers of "{obj.name}", or make it an occluder: '
                      "MapgeoAddon's exporter needs its seams split in the mesh itself.")
    for material in obj.data.materials:
        if material and "NO_BAKED_LIGHTING" in material.get("shader_macros", ""):
            warnings.add("the game shows no lightmap on a material that has NO_BAKED_LIGHTING.",
                         material.name)


def sky_settings(world: Any) -> Optional[dict[str, Any]]:
    """The game's three colours are gamma-encoded, which the world's nodes ignore."""
    if not world or "sky_light_color" not in world:
        return None
    colors = numpy.array([list(world.get(key, world["sky_light_color"]))[:3] for key in
                          ("ground_color", "horizon_color", "sky_light_color")])
    light = (colors.clip(0) * world.get("sky_light_scale", 1)) ** GAMMA
    filled = (((light[1] + 2 * light[2]) / 3).max() ** (1 / GAMMA)
              / max(world.get("lightmap_color_scale", 1), 0.01))
    if filled > FULLEST_SKY:
        light *= (DIMMED_SKY / filled) ** GAMMA
    return dict(zip(("sky.ground", "sky.horizon", "sky.zenith"), light.tolist()))


def settings(scene: Any, lights: list[dict[str, Any]]) -> dict[str, Any]:
    """Also gives the map's sun the game's strength, in place of the one for previews."""
    values: dict[str, Any] = {"target": "league", "game_path": lightmap_folder(scene)}
    for owner, keys in ((scene.world or {}, WORLD_KEYS), (scene, GRID_KEYS)):
        values.update({key: numpy.array(owner[name]).tolist() for name, key in keys.items()
                       if name in owner})
    for light in lights:
        sun = scene.objects.get(light["name"])
        if light["type"] == "sun" and sun and "sun_direction_league" in sun:
            color = list(sun.data.color)
            light.update(color=[part ** GAMMA for part in color], intensity=math.pi)
            values["league.sun_color"] = color
    return values


def lightmap_folder(scene: Any) -> str:
    """Where the map's lightmaps or its grid are now."""
    paths = [*(obj.get("lightmap_texture", "") for obj in scene.objects), grid_path(scene)]
    folders = (path.replace("\\", "/").rpartition("/")[0] for path in paths)
    return next(filter(None, folders), LIGHTMAPS)


def grid_path(scene: Any) -> str:
    return str((scene.world or {}).get("bake_light_grid_file", ""))


def page_paths(manifest: Any, batch: str) -> list[str]:
    """Named after the batch, so that they replace no page that other meshes still use."""
    stem = re.sub(r"[^\w-]", "_", batch, flags=re.ASCII)
    return [f"{manifest['league']['game_path']}/{stem}_{page}.tex"
            for page in range(len(manifest.get("lightmap", {}).get("pages", [])))]


def game_files(scene: Any, manifest: Any, batch: str) -> dict[str, str]:
    """The name of the result that belongs at each path in the game."""
    files = {path: manifest["lightmap"]["pages"][page]["lightmap"]["tex"]
             for page, path in enumerate(page_paths(manifest, batch))}
    if "lightgrid" in manifest:
        named = grid_path(scene)
        is_plain = re.fullmatch(r"([\w-][\w. -]*/)+[\w-][\w. -]*", named)
        files[named if is_plain else manifest["league"]["lightgrid_path"]] = (
            manifest["lightgrid"]["file"])
    return files


def check_size(group: layers.Group) -> None:
    shape, uvs = group.unwrapped.shape, group.unwrapped.uvs
    if len(shape.positions) + shape.triangles.size <= MOST_VERTICES:
        return
    pairs = numpy.column_stack([shape.vertices[shape.triangles].ravel(), uvs.reshape(-1, 2)])
    if (count := len(numpy.unique(pairs, axis=0))) > MOST_VERTICES:
        raise Failure(f'With its seams split, "{group.first.name}" has {count} vertices, and the '
                      f"game takes {MOST_VERTICES}. Divide it, and bake again.")


def torn_vertices(mesh: Any) -> Array:
    """Whether each vertex has more than one lightmap UV."""
    vertices, uvs = meshes.corner_vertices(mesh), meshes.uvs(mesh, LAYER)
    assert uvs is not None
    one = numpy.zeros((len(mesh.vertices), 2), numpy.float32)
    one[vertices] = uvs
    torn: Array = numpy.zeros(len(mesh.vertices), bool)
    torn[vertices[(one[vertices] != uvs).any(axis=1)]] = True
    return torn


def seam_edges(mesh: Any) -> Array:
    """Those on which two faces disagree about the UV of either end."""
    vertices, uvs = meshes.corner_vertices(mesh), meshes.uvs(mesh, LAYER)
    assert uvs is not None
    starts = meshes.face_starts(mesh)
    following = numpy.arange(1, len(vertices) + 1)
    following[numpy.append(starts[1:], len(vertices)) - 1] = starts
    ends = numpy.where((vertices < vertices[following])[:, None],
                       numpy.hstack([uvs, uvs[following]]), numpy.hstack([uvs[following], uvs]))
    edges = meshes.read(mesh.loops, "edge_index", kind=numpy.int32)
    one = numpy.zeros((len(mesh.edges), 4), numpy.float32)
    one[edges] = ends
    seams: Array = numpy.unique(edges[(one[edges] != ends).any(axis=1)])
    return seams


def split(mesh: Any, edges: Array, vertices: Array) -> None:
    editable = bmesh.new()
    editable.from_mesh(mesh)
    editable.edges.ensure_lookup_table()
    editable.verts.ensure_lookup_table()
    chosen = [editable.verts[index] for index in vertices.tolist()]
    bmesh.ops.split_edges(editable, edges=[editable.edges[index] for index in edges.tolist()])
    for vertex in chosen:
        bmesh.utils.vert_separate(vertex, vertex.link_edges[:])
    editable.to_mesh(mesh)
    editable.free()


def split_seams(mesh: Any) -> None:
    """The exporter writes one UV a vertex. It also writes vertex normals, which a split would
    change, unless it finds raw_normals."""
    if not torn_vertices(mesh).any():
        return
    normals = meshes.corner_normals(mesh) if meshes.is_smooth(mesh) else None
    if "raw_normals" not in mesh.attributes:
        before = meshes.read(mesh.vertices, "normal", 3)
        mesh.attributes.new("raw_normals", "FLOAT_VECTOR", "POINT").data.foreach_set(
            "vector", before.ravel())
    none = numpy.empty(0, int)
    split(mesh, seam_edges(mesh), none)
    # Charts that touch in a vertex alone have no edge to split.
    if len(touching := numpy.flatnonzero(torn_vertices(mesh))):
        split(mesh, none, touching)
    if normals is not None:
        meshes.set_normals(mesh, normals)


def write_layer(group: layers.Group, users: dict[Any, list[Any]]) -> None:
    if group.has_outsiders(users):
        copy = group.first.data.copy()
        for obj in group.objects:
            obj.data = copy
    mesh, shape, uvs = group.first.data, group.unwrapped.shape, group.unwrapped.uvs
    corners, is_torn = shape.corner_uvs(uvs)
    if is_torn:
        meshes.triangulate(mesh, shape.quad_method)
        reordered = shape.reorder(uvs, meshes.corner_vertices(mesh))
        assert reordered is not None
        corners = reordered
    layers.write(mesh, corners)
    split_seams(mesh)


def apply(groups: list[layers.Group], paths: list[str]) -> None:
    """A mesh of its own has the page's UVs, with scale 1 and bias 0. Only linked duplicates and
    meshes with baked paint, whose UVs cannot be the page's, get other values."""
    users = layers.users_by_mesh()
    for group in groups:
        if not group.unwrapped.is_kept:
            write_layer(group, users)
        for obj, region in group.objects.items():
            layers.strip(obj)
            obj["lightmap_texture"] = paths[region.page]
            obj["lightmap_scale"], obj["lightmap_bias"] = region.scale, region.bias
            # With several streams, the exporter writes only the elements that it imported.
            if not any(TEXCOORD7 in stream for stream in stored_json(obj, "vb_stream_elements")):
                obj["vertex_declaration_count"] = 1
