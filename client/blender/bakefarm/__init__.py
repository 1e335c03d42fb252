"""Bakes a Blender scene's light on a bakefarm."""

# Blender 4.2 and later read blender_manifest.toml instead.
bl_info = {
    "name": "bakefarm",
    "description": "Bake lightmaps, probes and light grids on a bakefarm",
    "author": "The bakefarm authors",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > bakefarm",
    "category": "Lighting",
}


# These import late, so that the modules that need no Blender can be used without it.
def register() -> None:
    from . import ui
    ui.register()


def unregister() -> None:
    from . import ui
    ui.unregister()
