"""The panel, its properties and its operators."""
import functools
import textwrap
from pathlib import Path
from typing import Any, Optional

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from . import league, preview
from .account import Account
from .bake import OUTPUTS, Bake
from .report import Cancelled, Failure

# Blender's classes have no types to check against.
Operator: Any = bpy.types.Operator
Panel: Any = bpy.types.Panel
PropertyGroup: Any = bpy.types.PropertyGroup

LOG_SECONDS = 5
OUTPUT_LABELS = ("Lightmap", "Occlusion", "Merged", "Shadow Mask", "Godot Probes", "Volume",
                 "Light Grid")
QUALITIES = [("draft", "Draft", "For placing lights"), ("standard", "Standard", "For most builds"),
             ("final", "Final", "For a release")]
ROLES = [("LIT", "Lit", "Gets a lightmap, and blocks and bounces light"),
         ("OCCLUDER", "Occluder", "Blocks and bounces light, but gets no lightmap"),
         ("IGNORE", "Ignore", "Takes no part in the bake")]
# Blender 4.5 and later flag a path that starts with // unless the property allows it.
RELATIVE = {"options": {"PATH_SUPPORTS_BLEND_RELATIVE"}} if bpy.app.version >= (4, 5) else {}


@functools.cache
def account() -> Account:
    return Account(Path(bpy.utils.user_resource("CONFIG")))


def account_property(key: str, **values: Any) -> Any:
    """With a getter and a setter, Blender itself stores nothing."""
    return StringProperty(get=lambda _: account().get(key),
                          set=lambda _, value: account().set(key, value), **values)


class BakefarmAccount(PropertyGroup):  # type: ignore[misc]
    __annotations__ = {
        "server": account_property("server", name="Server", description=(
            "A farm's URL, such as http://farm:8420. Leave it empty to bake on this machine")),
        "token": account_property("token", name="Token", subtype="PASSWORD", description=(
            "A submitter's token. It is kept in your own settings, never in a .blend")),
        "program": account_property("program", name="Program", subtype="FILE_PATH", description=(
            "The bakefarm program. Leave it empty if that is on PATH")),
    }


class BakefarmScene(PropertyGroup):  # type: ignore[misc]
    __annotations__ = {
        "outputs": EnumProperty(name="Outputs", options={"ENUM_FLAG"}, default={"lightmap"}, items=[
            (name, label, "Hold Shift to choose several")
            for name, label in zip(OUTPUTS, OUTPUT_LABELS)]),
        "game_grid": BoolProperty(name="League Light Grid", default=True,
                                  description="Also bake lightgrid.dat, which lights characters"),
        "quality": EnumProperty(name="Quality", items=QUALITIES, default="standard"),
        "size": IntProperty(name="Size", default=2048, min=16, max=16384, subtype="PIXEL",
                            description="The side of a lightmap page"),
        "selected_only": BoolProperty(name="Selected Only", description=(
            "Only selected objects get a lightmap. The others still block and bounce light")),
        "keep_uvs": BoolProperty(name="Keep My LightmapUV", default=True, description=(
            "Use a LightmapUV that you made or edited, if it has no overlaps")),
        "preview": BoolProperty(name="Preview Scene", default=True,
                                description="Make a scene that shows the baked light"),
        "folder": StringProperty(name="Folder", default="//bakefarm", subtype="DIR_PATH",
                                 description="Where the result files go", **RELATIVE),
        "more": StringProperty(name="More Settings", description=(
            "Any of the farm's settings, such as bounces=2 lightmap.margin=4")),
        "batch": StringProperty(description="The name of the last bake"),
    }


class BakefarmObject(PropertyGroup):  # type: ignore[misc]
    __annotations__ = {
        "role": EnumProperty(name="Role", items=ROLES),
        "image": PointerProperty(name="Lightmap", type=bpy.types.Image),
        "batch": StringProperty(description="The name of the bake that its lightmap is from"),
    }


class BAKEFARM_OT_bake(Operator):  # type: ignore[misc]
    """Bake the scene's light, and bring back LightmapUV and the images"""
    bl_idname = "bakefarm.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}
    __annotations__ = {
        "settings": StringProperty(options={"SKIP_SAVE"}, description="Added to More Settings"),
        "folder": StringProperty(options={"SKIP_SAVE"}, description="In place of the panel's"),
    }

    running: Optional[Bake] = None
    last_lines: list[str] = []

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not cls.running and preview.PREVIEW_KEY not in context.scene

    def start(self, context: Any) -> Bake:
        BAKEFARM_OT_bake.last_lines = []
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        return Bake(context, account(), self.settings, self.folder)

    def tell(self, level: str, line: str) -> None:
        BAKEFARM_OT_bake.last_lines.append(line)
        self.report({level}, line)

    def fail(self, error: Exception) -> set[str]:
        self.tell("INFO" if isinstance(error, Cancelled) else "ERROR", str(error))
        return {"CANCELLED"}

    def finish(self, context: Any, bake: Bake) -> set[str]:
        try:
            folder = bake.finish(context)
        except (Failure, OSError) as error:
            return self.fail(error)
        for line in bake.warnings.lines():
            self.tell("WARNING", line)
        self.tell("INFO", f"Baked to {folder}")
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        """For scripts: it returns when the bake is done."""
        try:
            bake = self.start(context)
        except (Failure, OSError) as error:
            return self.fail(error)
        while bpy.app.background and bake.thread.is_alive():
            print(f"bakefarm: {bake.progress}", flush=True)
            bake.thread.join(LOG_SECONDS)
        return self.finish(context, bake)

    def invoke(self, context: Any, event: Any) -> set[str]:
        try:
            BAKEFARM_OT_bake.running = self.start(context)
        except (Failure, OSError) as error:
            return self.fail(error)
        self.timer = context.window_manager.event_timer_add(0.1, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        bake = BAKEFARM_OT_bake.running
        if not bake or event.type != "TIMER":
            return {"PASS_THROUGH"}
        for area in context.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
        if bake.thread.is_alive():
            return {"PASS_THROUGH"}
        if context.mode != "OBJECT" and not (bake.error or bake.progress.cancelled.is_set()):
            bake.progress.message = "Done. Return to Object Mode"
            return {"PASS_THROUGH"}
        self.stop(context)
        return self.finish(context, bake)

    def stop(self, context: Any) -> None:
        BAKEFARM_OT_bake.running = None
        context.window_manager.event_timer_remove(self.timer)

    def cancel(self, context: Any) -> None:
        """Blender is closing the window, or loading another file."""
        if BAKEFARM_OT_bake.running:
            BAKEFARM_OT_bake.running.abandon()
        self.stop(context)


class BAKEFARM_OT_cancel(Operator):  # type: ignore[misc]
    """Stop the bake. Nothing is changed"""
    bl_idname = "bakefarm.cancel"
    bl_label = "Cancel"

    def execute(self, context: Any) -> set[str]:
        if BAKEFARM_OT_bake.running:
            BAKEFARM_OT_bake.running.progress.cancelled.set()
        return {"FINISHED"}


class BAKEFARM_OT_set_role(Operator):  # type: ignore[misc]
    bl_idname = "bakefarm.set_role"
    bl_label = "Set Role in Bakes"
    bl_options = {"UNDO"}
    __annotations__ = {"role": EnumProperty(items=ROLES)}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for role, _, text in ROLES if role == properties.role)

    def execute(self, context: Any) -> set[str]:
        for obj in context.selected_editable_objects:
            obj.bakefarm.role = self.role
        return {"FINISHED"}


def other_scene(scene: Any) -> Optional[Any]:
    if preview.SOURCE_KEY in scene:
        return bpy.data.scenes.get(scene[preview.SOURCE_KEY])
    return preview.find(scene.bakefarm.batch)


class BAKEFARM_OT_preview(Operator):  # type: ignore[misc]
    """Switch between your scene and the one that shows the baked light"""
    bl_idname = "bakefarm.preview"
    bl_label = "Show Preview"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return other_scene(context.scene) is not None

    def execute(self, context: Any) -> set[str]:
        shading = getattr(context.space_data, "shading", None)
        if shading and preview.PREVIEW_KEY not in context.scene:
            shading.type = "MATERIAL"
        context.window.scene = other_scene(context.scene)
        return {"FINISHED"}


class BAKEFARM_PT_panel(Panel):  # type: ignore[misc]
    bl_label = bl_category = "bakefarm"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Any) -> None:
        layout = self.layout
        if preview.PREVIEW_KEY in context.scene:
            layout.operator("bakefarm.preview", text="Back to My Scene", icon="BACK")
            return
        farm = context.window_manager.bakefarm
        layout.prop(farm, "server")
        layout.prop(farm, "token" if farm.server else "program")
        self.draw_options(context)
        row = layout.row(align=True)
        current = context.object.bakefarm.role if context.object else None
        for role, label, _ in ROLES:
            row.operator("bakefarm.set_role", text=label, depress=role == current).role = role
        self.draw_state(context)

    def draw_options(self, context: Any) -> None:
        layout, options = self.layout, context.scene.bakefarm
        layout.grid_flow(columns=2, align=True).prop(options, "outputs", expand=True)
        layout.row().prop(options, "quality", expand=True)
        column = layout.column()
        own = "game_grid" if league.is_map(context.scene) else "keep_uvs"
        for name in ("size", "selected_only", own, "preview", "folder"):
            column.prop(options, name)
        column.prop(options, "more", text="More")

    def draw_state(self, context: Any) -> None:
        layout, bake = self.layout, BAKEFARM_OT_bake.running
        row = layout.row()
        row.scale_y = 1.5
        if bake:
            row.operator("bakefarm.cancel", icon="CANCEL")
            layout.label(text=str(bake.progress))
            return
        row.operator("bakefarm.bake", icon="RENDER_STILL")
        layout.operator("bakefarm.preview", icon="SHADING_TEXTURE")
        letters = max(int(context.region.width / 8 / context.preferences.system.ui_scale), 16)
        for message in BAKEFARM_OT_bake.last_lines:
            column = layout.box().column(align=True)
            for line in textwrap.wrap(message, letters):
                column.label(text=line)


GROUPS = {bpy.types.WindowManager: BakefarmAccount, bpy.types.Scene: BakefarmScene,
          bpy.types.Object: BakefarmObject}
CLASSES = (*GROUPS.values(), BAKEFARM_OT_bake, BAKEFARM_OT_cancel, BAKEFARM_OT_set_role,
           BAKEFARM_OT_preview, BAKEFARM_PT_panel)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    for owner, group in GROUPS.items():
        owner.bakefarm = PointerProperty(type=group)


def unregister() -> None:
    if BAKEFARM_OT_bake.running:
        BAKEFARM_OT_bake.running.abandon()
        BAKEFARM_OT_bake.running = None
    for owner in GROUPS:
        del owner.bakefarm
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
