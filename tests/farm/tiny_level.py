"""A level that bakes in a moment and without a warning: a block on a floor, under a sky."""
from pathlib import Path

FLOOR = [(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)]
FACES = [(1, 2, 3, 4), (9, 10, 11, 12),
         *((5 + i, 5 + (i + 1) % 4, 9 + (i + 1) % 4, 9 + i) for i in range(4))]


def write_tiny_level(folder):
    """Write level.obj and level.mtl, and return the first."""
    corners = FLOOR + [(x / 4, y, z / 4) for y in (0, 0.5) for x, _, z in FLOOR]
    Path(folder, "level.mtl").write_text("newmtl stone\nKd 0.6 0.5 0.4\n")
    Path(folder, "level.obj").write_text("\n".join([
        "mtllib level.mtl", "usemtl stone", *("v %g %g %g" % corner for corner in corners),
        *("f %d %d %d %d" % face for face in FACES), ""]))
    return Path(folder, "level.obj")
