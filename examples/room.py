"""Build the example room, in metres with Z up, and export it as glTF.

    blender -b --factory-startup -P examples/room.py -- examples/room.glb
"""
import math
import random
import sys

import bmesh
import bpy
import numpy
from mathutils import Matrix, Vector

setattr(numpy, "bool", bool)  # Blender 3.4's glTF add-on predates numpy 1.24

Triple = tuple[float, float, float]
Span = tuple[float, float]

ALBEDOS: dict[str, Triple] = {
    "plaster": (0.80, 0.78, 0.73),
    "terracotta": (0.68, 0.24, 0.13),
    "teal": (0.09, 0.36, 0.38),
    "oak": (0.56, 0.38, 0.21),
    "walnut": (0.20, 0.10, 0.05),
    "linen": (0.76, 0.70, 0.58),
    "mustard": (0.78, 0.50, 0.08),
    "indigo": (0.10, 0.17, 0.36),
    "leaf": (0.13, 0.33, 0.09),
    "iron": (0.05, 0.05, 0.05),
}


class Prop:
    """One named mesh, put together from simple solids."""

    def __init__(self, name: str) -> None:
        self.mesh = bpy.data.meshes.new(name)
        self.solids = bmesh.new()
        link(name, self.mesh)

    def __enter__(self) -> "Prop":
        return self

    def __exit__(self, *failure: object) -> None:
        self.solids.to_mesh(self.mesh)
        self.mesh.use_auto_smooth = True
        self.mesh.auto_smooth_angle = math.radians(50)

    def add(self, paint: str, solid: bmesh.types.BMesh, smooth: bool) -> None:
        if paint not in self.mesh.materials:
            self.mesh.materials.append(bpy.data.materials[paint])
        copies = {vertex: self.solids.verts.new(vertex.co) for vertex in solid.verts}
        for face in solid.faces:
            copy = self.solids.faces.new(copies[vertex] for vertex in face.verts)
            copy.material_index = self.mesh.materials.find(paint)
            copy.smooth = smooth

    def box(self, paint: str, x: Span, y: Span, z: Span, bevel: float = 0) -> None:
        solid = bmesh.new()
        for vertex in bmesh.ops.create_cube(solid)["verts"]:
            vertex.co = [span[side > 0] for span, side in zip((x, y, z), vertex.co)]
        if bevel:
            bmesh.ops.bevel(solid, geom=solid.edges, offset=bevel, segments=2, profile=0.5,
                            affect="EDGES")
        self.add(paint, solid, smooth=False)

    def turned(self, paint: str, x: float, y: float, outline: list[Span], sides: int = 20) -> None:
        """Spin (radius, height) points, listed anticlockwise, about an upright axis."""
        solid = bmesh.new()
        points = [solid.verts.new((x + radius, y, height)) for radius, height in outline]
        edges = [solid.edges.new(pair) for pair in zip(points, points[1:])]
        bmesh.ops.spin(solid, geom=edges, cent=(x, y, 0), axis=(0, 0, 1), angle=math.tau,
                       steps=sides)
        bmesh.ops.remove_doubles(solid, verts=solid.verts, dist=1e-4)
        bmesh.ops.recalc_face_normals(solid, faces=solid.faces)
        self.add(paint, solid, smooth=True)

    def post(self, paint: str, x: float, y: float, radius: float, z: Span, sides: int = 8) -> None:
        self.turned(paint, x, y, [(0, z[0]), (radius, z[0]), (radius, z[1]), (0, z[1])], sides)

    def ball(self, paint: str, center: Triple, radius: float) -> None:
        solid = bmesh.new()
        bmesh.ops.create_uvsphere(solid, u_segments=14, v_segments=8, radius=radius,
                                  matrix=Matrix.Translation(center))
        self.add(paint, solid, smooth=True)


def link(name: str, data: bpy.types.ID, at: Triple = (0, 0, 0)) -> bpy.types.Object:
    node = bpy.data.objects.new(name, data)
    node.location = at
    bpy.context.scene.collection.objects.link(node)
    return node


def aim(node: bpy.types.Object, direction: Triple) -> None:
    node.rotation_euler = Vector(direction).to_track_quat("-Z", "Y").to_euler()


def add_materials() -> None:
    for name, albedo in ALBEDOS.items():
        material = bpy.data.materials.new(name)
        material.use_nodes = True
        material.use_backface_culling = True
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value = (*albedo, 1)
        inputs["Roughness"].default_value = 1


def add_shell() -> None:
    """Solid walls around x = ±2.4, y = ±2, z = 0 to 2.7, with a window to the west."""
    with Prop("Floor") as floor:
        floor.box("oak", (-2.6, 2.6), (-2.2, 2.2), (-0.2, 0))
    with Prop("Ceiling") as ceiling:
        ceiling.box("plaster", (-2.6, 2.6), (-2.2, 2.2), (2.7, 2.9))
    with Prop("Walls") as walls:
        walls.box("teal", (-2.6, 2.6), (2, 2.2), (0, 2.7))
        walls.box("plaster", (-2.6, 2.6), (-2.2, -2), (0, 2.7))
        walls.box("terracotta", (2.4, 2.6), (-2, 2), (0, 2.7))
        walls.box("plaster", (-2.6, -2.4), (-2, -1.1), (0, 2.7))
        walls.box("plaster", (-2.6, -2.4), (1.1, 2), (0, 2.7))
        walls.box("plaster", (-2.6, -2.4), (-1.1, 1.1), (0, 0.6))
        walls.box("plaster", (-2.6, -2.4), (-1.1, 1.1), (2.4, 2.7))
    with Prop("Skirting") as skirting:
        skirting.box("plaster", (-2.4, 2.4), (1.98, 2), (0, 0.12))
        skirting.box("plaster", (2.38, 2.4), (-2, 1.98), (0, 0.12))
        skirting.box("plaster", (-2.4, -2.38), (-2, 1.98), (0, 0.12))
    with Prop("Window") as window:
        window.box("plaster", (-2.56, -2.3), (-1.18, 1.18), (0.58, 0.63))
        for y in (-1.08, -0.54, 0, 0.54, 1.08):
            window.box("plaster", (-2.54, -2.49), (y - 0.025, y + 0.025), (0.63, 2.4))
        for z in (1.21, 1.8, 2.38):
            window.box("plaster", (-2.53, -2.5), (-1.1, 1.1), (z - 0.022, z + 0.022))


def add_seating() -> None:
    with Prop("Sofa") as sofa:
        sofa.box("linen", (-0.6, 1.2), (1.1, 1.9), (0.14, 0.32), 0.02)
        sofa.box("linen", (-0.6, 1.2), (1.72, 1.92), (0.3, 0.88), 0.05)
        for x in (-0.76, 1.2):
            sofa.box("linen", (x, x + 0.16), (1.06, 1.92), (0.14, 0.64), 0.04)
            for y in (1.16, 1.82):
                sofa.post("walnut", x + 0.08, y, 0.025, (0, 0.14))
        for x in (-0.595, 0.305):
            sofa.box("linen", (x, x + 0.89), (1.05, 1.72), (0.32, 0.47), 0.04)
        sofa.box("mustard", (-0.55, -0.13), (1.57, 1.72), (0.47, 0.83), 0.06)
        sofa.box("terracotta", (0.73, 1.15), (1.57, 1.72), (0.47, 0.83), 0.06)
    with Prop("Rug") as rug:
        rug.post("plaster", 0.2, 0.05, 1.05, (0, 0.015), 48)
    with Prop("Table") as table:
        table.post("walnut", 0.35, 0.15, 0.42, (0.38, 0.41), 32)
        for leg in range(3):
            turn = leg * math.tau / 3
            table.post("walnut", 0.35 + 0.3 * math.cos(turn), 0.15 + 0.3 * math.sin(turn), 0.02,
                       (0.015, 0.38))
        table.box("indigo", (0.08, 0.32), (-0.06, 0.12), (0.41, 0.44))
        table.turned("plaster", 0.5, 0.25, [(0, 0.41), (0.045, 0.41), (0.08, 0.48), (0.07, 0.55),
                                            (0.03, 0.61), (0.03, 0.66), (0, 0.66)], 16)
    with Prop("Pouffe") as pouffe:
        pouffe.turned("mustard", -1.15, 0.1, [(0, 0), (0.24, 0), (0.3, 0.08), (0.31, 0.18),
                                              (0.29, 0.29), (0.22, 0.36), (0, 0.37)], 20)


def add_decor() -> None:
    with Prop("Picture") as picture:
        picture.box("walnut", (-0.3, 0.9), (1.96, 2), (1.3, 2.1))
        picture.box("plaster", (-0.27, 0.87), (1.95, 1.96), (1.33, 2.07))
        picture.box("terracotta", (-0.15, 0.25), (1.945, 1.95), (1.45, 1.95))
        picture.box("mustard", (0.3, 0.75), (1.945, 1.95), (1.68, 1.95))
        picture.box("indigo", (0.3, 0.75), (1.945, 1.95), (1.45, 1.63))
    with Prop("Plant") as plant:
        plant.turned("terracotta", -1.85, 1.5, [(0, 0), (0.15, 0), (0.21, 0.38), (0, 0.38)])
        plant.post("walnut", -1.85, 1.5, 0.02, (0.38, 1.2))
        plant.ball("leaf", (-1.85, 1.5, 1.35), 0.3)
        plant.ball("leaf", (-1.68, 1.42, 1.12), 0.19)
        plant.ball("leaf", (-2.0, 1.38, 1.1), 0.16)
    with Prop("Bookcase") as case:
        for y in (-0.5, 0.87):
            case.box("oak", (2.06, 2.38), (y, y + 0.03), (0, 1.63))
        chance = random.Random(4)
        for z in (0.1, 0.48, 0.86, 1.24):
            case.box("oak", (2.06, 2.38), (-0.47, 0.87), (z, z + 0.03))
            y = chance.uniform(-0.46, 0.3)
            for _ in range(7):
                width = chance.uniform(0.04, 0.08)
                case.box(chance.choice(["teal", "linen", "mustard", "indigo", "plaster"]),
                         (chance.uniform(2.1, 2.16), 2.36), (y, y + width),
                         (z + 0.03, z + chance.uniform(0.22, 0.32)))
                y += width
        case.box("oak", (2.06, 2.38), (-0.47, 0.87), (1.6, 1.63))


def add_lights() -> None:
    with Prop("Lamp") as lamp:
        lamp.post("iron", 1.85, 1.55, 0.16, (0, 0.025), 20)
        lamp.post("iron", 1.85, 1.55, 0.012, (0.025, 1.36))
        lamp.turned("linen", 1.85, 1.55, [(0.24, 1.38), (0.16, 1.72), (0.15, 1.72), (0.23, 1.38),
                                          (0.24, 1.38)], 24)
    bulb = bpy.data.lights.new("Bulb", "POINT")
    bulb.color, bulb.energy = (1, 0.72, 0.42), 3.5  # candela
    link("Bulb", bulb, (1.85, 1.55, 1.54))
    sun = bpy.data.lights.new("Sun", "SUN")
    sun.color, sun.energy = (1, 0.92, 0.78), 8  # lux
    aim(link("Sun", sun, (-5, -2, 3)), (1, 0.5, -0.46))


def add_camera() -> None:
    camera = bpy.data.cameras.new("Camera")
    camera.lens = 16
    aim(link("Camera", camera, (0.35, -1.92, 1.3)), (-0.1, 1, -0.07))


bpy.ops.wm.read_factory_settings(use_empty=True)
add_materials()
add_shell()
add_seating()
add_decor()
add_lights()
add_camera()
bpy.ops.export_scene.gltf(filepath=sys.argv[-1], export_lights=True, export_cameras=True,
                          export_texcoords=False, convert_lighting_mode="RAW")
