"""Inside a Blender that has a window: the panel's bake, which runs while Blender does."""
import os
import sys
import traceback

import bpy

import studio
from bakefarm import ui


def press(operator, *arguments):
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    area.spaces[0].show_region_ui = True
    with bpy.context.temp_override(window=window, area=area):
        return operator(*arguments)


def until_done():
    while ui.BAKEFARM_OT_bake.running:
        yield


def steps():
    # The sidebar draws only its first tab.
    bpy.utils.unregister_class(ui.BAKEFARM_PT_panel)
    ui.BAKEFARM_PT_panel.bl_category = "Item"
    bpy.utils.register_class(ui.BAKEFARM_PT_panel)
    bpy.data.batch_remove(list(bpy.data.objects))
    studio.yard()
    options = bpy.context.scene.bakefarm
    options.size, options.quality = 2048, "final"
    before = studio.everything()
    assert press(bpy.ops.bakefarm.bake, "INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    while ui.BAKEFARM_OT_bake.running.progress.fraction == 0:
        yield
    press(bpy.ops.bakefarm.cancel)
    yield from until_done()
    assert ui.BAKEFARM_OT_bake.last_lines == ["The bake was cancelled."]
    assert studio.everything() == before

    options.size, options.quality = 128, "draft"
    press(lambda: bpy.ops.ed.undo_push(message="Before"))
    press(bpy.ops.bakefarm.bake, "INVOKE_DEFAULT", True)
    yield from until_done()
    after = studio.everything()
    assert after != before and after[0] == before[0]
    press(bpy.ops.ed.undo)
    yield
    assert studio.everything() == before
    press(bpy.ops.ed.redo)
    yield
    assert studio.everything() == after
    for name in ("untitled baked", "Scene"):
        press(bpy.ops.bakefarm.preview)
        assert bpy.context.window_manager.windows[0].scene.name == name
    print("# passed")


def main():
    running = steps()

    def tick():
        try:
            next(running)
            return 0.1
        except Exception as error:
            failed = not isinstance(error, StopIteration)
            if failed:
                traceback.print_exc()
            sys.stdout.flush()
            os._exit(int(failed))
    bpy.app.timers.register(tick, first_interval=0.5, persistent=True)
