"""A mesh as arrays, and the arithmetic between Blender's corners and glTF's vertices."""
import hashlib
from dataclasses import dataclass, field
from typing import Any, Iterator, Optional

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]

# Two triangles that put a corner further apart than this in UV are on different charts.
SAME_UV = 1e-5


@dataclass
class Shape:
    name: str
    positions: Array  # by vertex
    vertices: Array  # by corner
    triangles: Array  # three corners each, sorted by material
    materials: Array  # by triangle: the glTF material's number
    attributes: dict[str, Array] = field(default_factory=dict)  # by corner, under glTF's names
    quad_method: str = "FIXED"  # how the Triangulate modifier arrives at the same triangles
    is_painted: bool = False  # a texture is read through the lightmap's UVs

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for array in (self.positions, self.vertices, self.triangles, self.materials,
                      *self.attributes.values()):
            digest.update(array.tobytes())
        return digest.digest()

    def primitives(self) -> Iterator[tuple[int, dict[str, Array], Array]]:
        """Each material's number, attributes and indices."""
        shared = self.shared_corners()
        numbers, starts = numpy.unique(self.materials, return_index=True)
        for number, triangles in zip(numbers, numpy.split(self.triangles, starts[1:])):
            corners, indices = numpy.unique(shared[triangles.ravel()], return_inverse=True)
            attributes = {name: values[corners] for name, values in self.attributes.items()}
            yield (int(number), {"POSITION": self.positions[self.vertices[corners]], **attributes},
                   indices)

    def shared_corners(self) -> Array:
        """For each corner, one that can stand for it: its vertex's first, if they are alike."""
        own = numpy.arange(len(self.vertices))
        first = numpy.full(len(self.positions), len(own))
        numpy.minimum.at(first, self.vertices, own)
        first = first[self.vertices]
        alike = numpy.ones(len(own), bool)
        for values in self.attributes.values():
            alike &= (values == values[first]).all(axis=1)
        return numpy.where(alike, first, own)

    def corner_uvs(self, uvs: Array) -> tuple[Array, bool]:
        """From UVs by triangle. Also whether a seam runs through a face, which corners cannot
        hold. Triangles with no area have no say, as the atlas gives them no place."""
        corners = numpy.zeros((len(self.vertices), 2), numpy.float32)
        corners[self.triangles] = uvs
        if numpy.array_equal(corners[self.triangles], uvs):
            return corners, False
        a, b, c = self.positions[self.vertices[self.triangles.T]].astype(numpy.float64)
        longest = numpy.max([numpy.square(side).sum(axis=1) for side in (b - a, c - b, a - c)], 0)
        counts = numpy.linalg.norm(numpy.cross(b - a, c - a), axis=1) > 1e-6 * longest
        corners[self.triangles[counts]] = uvs[counts]
        return corners, bool((abs(corners[self.triangles] - uvs)[counts] > SAME_UV).any())

    def reorder(self, uvs: Array, vertices: Array) -> Optional[Array]:
        """The same UVs by corner of a triangulated copy, whose corners have these vertices. The
        copy may lack a doubled triangle, or have some that were not sent. None if it was cut
        along other diagonals."""
        own = self.vertices[self.triangles].ravel()
        ours, theirs = from_least_vertex(own), from_least_vertex(vertices)
        _, firsts, kinds = numpy.unique(numpy.concatenate([own[ours], vertices[theirs]]), axis=0,
                                        return_index=True, return_inverse=True)
        matches = firsts[kinds.ravel()[len(ours):]]
        found = matches < len(ours)
        if numpy.count_nonzero(~found) > max(len(theirs) - len(ours), 0):
            return None
        corners = numpy.zeros((len(vertices), 2), numpy.float32)
        corners[theirs[found]] = uvs.reshape(-1, 2)[ours[matches[found]]]
        return corners


def from_least_vertex(vertices: Array) -> Array:
    """Each triangle's corners, in an order that does not depend on where it starts."""
    triples = vertices.reshape(-1, 3)
    corners: Array = (triples.argmin(axis=1)[:, None] + numpy.arange(3)) % 3
    corners += 3 * numpy.arange(len(triples))[:, None]
    return corners


def flip_v(uvs: Array) -> Array:
    """Blender's v runs up and glTF's down."""
    flipped = uvs.copy()
    flipped[..., 1] = 1 - uvs[..., 1]
    return flipped
