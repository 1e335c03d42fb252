"""One bake: made and finished on Blender's thread, and run on another in between."""
import contextlib
import json
import os
import shlex
import tempfile
import threading
from pathlib import Path
from typing import Any, Optional
from urllib.parse import urlsplit

import bpy

from . import farm, league, results, world
from .account import Account
from .export import Exporter
from .nodes import Painter
from .report import Failure, Warnings

OUTPUTS = ("lightmap", "ao", "merged", "shadowmask", "probes", "volume", "lightgrid")


def parse_settings(text: str) -> dict[str, str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise Failure(f"More Settings: {error}.") from error
    for word in words:
        if not word.partition("=")[0].replace(".", "_").isidentifier() or "=" not in word:
            raise Failure(f'More Settings takes KEY=VALUE, such as bounces=2, not "{word}".')
    return dict(word.split("=", 1) for word in words)


def results_folder(text: str, warnings: Warnings) -> Path:
    if text.startswith("//") and not bpy.data.filepath:
        warnings.add("The .blend is not saved, so the result files last only until Blender quits.")
        return Path(bpy.app.tempdir, "bakefarm")
    folder = Path(bpy.path.abspath(text)).resolve()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise Failure(f"The results cannot be written to {folder}.")
    return folder


def check_online(address: farm.Address) -> None:
    """Blender has had this preference since 4.2."""
    if (not getattr(bpy.app, "online_access", True)
            and urlsplit(address.url).hostname not in ("localhost", "127.0.0.1", "::1")):
        raise Failure("Turn on Allow Online Access in Preferences > System, or start Blender "
                      "with --online-mode.")


class Bake:
    def __init__(self, context: Any, account: Account, more: str = "", folder: str = "") -> None:
        """Reads the scene, and starts the job."""
        scene, options = context.scene, context.scene.bakefarm
        self.scene, self.view_layer = scene.name, context.view_layer.name
        self.warnings, self.progress = Warnings(), farm.Progress()
        self.error: Optional[Exception] = None
        self.root = results_folder(folder or options.folder or "//", self.warnings)
        self.where = account.address() or farm.find_server(account.get("program"))
        if isinstance(self.where, farm.Address):
            check_online(self.where)
        self.form = farm.Form({"name": Path(bpy.data.filepath).name or "untitled.blend",
                               **parse_settings(options.more), **parse_settings(more)})
        self.describe(context)
        self.fetched = tempfile.TemporaryDirectory(prefix="bakefarm-")
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def describe(self, context: Any) -> None:
        scene, options, painter = context.scene, context.scene.bakefarm, Painter()
        target = self.form.texts.get("target", "league" if league.is_map(scene) else "generic")
        is_league = target == "league"
        self.level = Exporter(context, is_league, painter, self.warnings).run(context)
        outputs = {*options.outputs, *(["lightgrid"] if is_league and options.game_grid else [])}
        if not outputs:
            raise Failure("Choose at least one output.")
        if not any(placement.extras.get("lightmap", True) for placement in self.level.placements) \
                and outputs & set(OUTPUTS[:4]):
            raise Failure("No mesh is left to get a lightmap. Select some, or make some lit.")
        settings = {"outputs": [name for name in OUTPUTS if name in outputs],
                    "quality": options.quality, "lightmap.size": options.size,
                    "lightmap.whole_meshes": True,
                    "live_preview": isinstance(self.where, farm.Address)}
        if is_league:
            settings.update(league.settings(scene, self.level.lights))
        game_sky = league.sky_settings(scene.world) if is_league else None
        sky = world.Sky(game_sky) if game_sky else world.describe(scene.world, painter)
        self.form.texts["settings"] = json.dumps({**settings, **sky.settings})
        if sky.image:
            self.form.files.append(("file", sky.settings["sky.image"], sky.image))
        if self.level.lights:
            self.form.files.append(("lights", "lamps.json",
                                    json.dumps({"lights": self.level.lights}).encode()))

    def run(self) -> None:
        try:
            self.form.files.append(("scene", "level.glb", self.level.encode()))
            with (farm.private_farm(self.where) if isinstance(self.where, Path)
                  else contextlib.nullcontext(self.where)) as address:
                farm.Client(address, self.progress).run(self.form, Path(self.fetched.name))
        except Exception as error:  # finish() raises it on Blender's thread
            self.error = error

    def finish(self, context: Any) -> Path:
        """Waits for the job and brings it in. Returns the folder with its files."""
        try:
            self.thread.join()
            self.progress.check()
            if self.error:
                raise self.error
            scene = bpy.data.scenes.get(self.scene)
            view_layer = scene and scene.view_layers.get(self.view_layer)
            if not view_layer:
                raise Failure(f'The scene "{self.scene}" was renamed or removed during the bake.')
            with context.temp_override(scene=scene, view_layer=view_layer):
                return results.bring_in(context, self.level, Path(self.fetched.name), self.root,
                                        self.warnings)
        finally:
            self.abandon()

    def abandon(self) -> None:
        self.progress.cancelled.set()
        self.thread.join()
        self.fetched.cleanup()
