"""Brings a finished job into the .blend. All that can fail comes before the first change."""
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy

from . import glb, layers, league, preview
from .export import Level
from .layers import Group, Region, Unwrapped
from .nodes import RESULT_KEY
from .report import Failure, Warnings
from .shape import flip_v


def read_atlas(level: Level, manifest: Any, folder: Path) -> list[Unwrapped]:
    if "scene" not in manifest.get("lightmap", {}):
        return []
    reader = glb.Reader((folder / manifest["lightmap"]["scene"]).read_bytes())
    found: dict[int, Unwrapped] = {}
    for entry in manifest["lightmap"]["nodes"]:
        if entry["node"] >= len(level.placements):
            raise Failure("A mesh lies on several pages. Leave lightmap.whole_meshes on.")
        number = level.placements[entry["node"]].shape
        if number not in found:
            shape, uvs = level.shapes[number], reader.lightmap_uvs(number)
            sent = shape.attributes.get("TEXCOORD_1")
            is_kept = sent is not None and numpy.array_equal(sent[shape.triangles], uvs)
            found[number] = Unwrapped(shape, flip_v(uvs), is_kept, {})
        (scale_u, scale_v), (bias_u, bias_v) = map(float, entry["scale"]), map(float, entry["bias"])
        found[number].regions[entry["node"]] = Region(entry["page"], (scale_u, scale_v),
                                                      (bias_u, bias_v))
    return list(found.values())


def find_groups(context: Any, level: Level, atlas: list[Unwrapped],
                warnings: Warnings) -> list[Group]:
    """The objects that still have the shape that was baked."""
    objects = {obj.name: obj for obj in context.view_layer.objects
               if obj.type == "MESH" and layers.can_hold(obj)}
    groups = []
    with layers.muted(objects.values()):
        depsgraph = context.evaluated_depsgraph_get()
        for unwrapped in atlas:
            by_mesh: dict[Any, dict[Any, Region]] = {}
            for number, region in unwrapped.regions.items():
                placement = level.placements[number]
                if not placement.takes_uvs:
                    continue
                obj = objects.get(placement.name)
                if obj and layers.is_shaped_like(obj.evaluated_get(depsgraph).data,
                                                 unwrapped.shape):
                    by_mesh.setdefault(obj.data, {})[obj] = region
                else:
                    warnings.add("edited, renamed or removed during the bake, and so left as it "
                                 "is. Bake again.", placement.name)
            groups += [Group(unwrapped, members) for members in by_mesh.values()]
    return groups


def choose_batch(scene: Any, level: Level, is_league: bool) -> str:
    """Names a bake's folder and images. An earlier bake is replaced only if no object that is
    left out of this one still has its lightmap there."""
    baked = {placement.name for placement in level.placements
             if placement.takes_uvs and placement.extras.get("lightmap", True)}
    taken = {obj.bakefarm.batch for other in bpy.data.scenes for obj in other.objects
             if obj.name not in baked and (is_league or obj.bakefarm.role == "LIT")}
    stem = Path(bpy.data.filepath).stem or "untitled"
    if sum(preview.PREVIEW_KEY not in other for other in bpy.data.scenes) > 1:
        stem += "-" + bpy.path.clean_name(scene.name)
    names = (f"{stem}-{count}" if count > 1 else stem for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def save_files(sources: dict[str, Path], folder: Path) -> None:
    """Nothing in the folder is replaced until every file has been copied beside it."""
    for name in sources:
        if ".." in Path(name).parts:
            raise Failure(f'The result "{name}" would lie outside {folder}.')
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        copies = {folder / name: shutil.copyfile(source, Path(staging, str(number)))
                  for number, (name, source) in enumerate(sources.items())}
        for path, copy in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.replace(copy, path)


def load_image(path: Path, key: str, earlier: Any, is_data: bool) -> Any:
    """It is packed, so that undo brings back the earlier pixels with the earlier UVs. Whatever
    used the earlier image now uses this one."""
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = is_data
    image.alpha_mode = "CHANNEL_PACKED"
    image.pack()
    image[RESULT_KEY], image.use_fake_user = key, True
    if earlier:
        earlier.user_remap(image)
        bpy.data.images.remove(earlier)
    image.name = key
    return image


def load_images(manifest: Any, folder: Path, batch: str) -> list[Any]:
    """Return each page's lightmap, or else its occlusion."""
    earlier = {image[RESULT_KEY]: image for image in bpy.data.images
               if str(image.get(RESULT_KEY)).startswith(f"{batch}/") and not image.library}
    pages = []
    for page in manifest.get("lightmap", {}).get("pages", []):
        loaded = {}
        for kind, files in page.items():
            name = files["png"] if "tex" in files else files.get("exr", files["png"])
            key = f"{batch}/{name}"
            loaded[kind] = load_image(folder / name, key, earlier.pop(key, None), kind != "merged")
        pages.append(loaded.get("lightmap") or loaded["ao"])
    for image in earlier.values():
        image.use_fake_user = False
    return pages


def assign_images(scene: Any, groups: list[Group], pages: list[Any], batch: str) -> None:
    for obj in scene.objects:
        if obj.bakefarm.batch == batch and not obj.library:
            obj.bakefarm.batch, obj.bakefarm.image = "", None
    for group in groups:
        for obj, region in group.objects.items():
            obj.bakefarm.batch, obj.bakefarm.image = batch, pages[region.page]


def bring_in(context: Any, level: Level, fetched: Path, root: Path, warnings: Warnings) -> Path:
    """Return the folder under `root` that has the files."""
    scene = context.scene
    manifest = json.loads((fetched / "manifest.json").read_bytes())
    atlas = read_atlas(level, manifest, fetched)
    groups = find_groups(context, level, atlas, warnings)
    is_league = "game_path" in manifest.get("league", {})
    batch = choose_batch(scene, level, is_league)
    files = {path.name: path for path in fetched.iterdir()}
    if is_league:
        for group in groups:
            league.check_size(group)
        del files["mod.zip"]  # its pages have other names
        files.update({f"game/{path}": fetched / name for path, name
                      in league.game_files(scene, manifest, batch).items()})
    save_files(files, root / batch)

    for sentence in manifest["warnings"]:
        warnings.add(sentence)
    if not atlas:
        return root / batch
    pages = load_images(manifest, root / batch, batch)
    if is_league:
        league.apply(groups, league.page_paths(manifest, batch))
    else:
        layers.apply(context, groups, warnings)
    assign_images(scene, groups, pages, batch)
    preview.remove(batch)
    scene.bakefarm.batch = batch
    if scene.bakefarm.preview:
        preview.Builder(level, manifest, pages, batch).build(scene, atlas)
    return root / batch
