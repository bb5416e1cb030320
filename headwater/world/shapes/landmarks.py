"""Landmarks as they stand: their footprints, and their triangles for walkers and rays."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.world.boxes import BoxTree
from headwater.world.queries.soups import placed, strike_spheres, with_radius
from headwater.world.scatter.catalogue import Catalogue
from headwater.world.shapes.kinds import Landmark
from headwater.world.shapes.shaper import Shaper

_FOOT = 2.5  # metres; what is lower than this gives a mesh its footprint
_MARGIN = 1.0  # metres round that
_SOLIDS_KEPT = 64


def footprint_of(mesh: Mesh) -> Float64Array:
    """An octagon round the mesh's foot, to the quarter metre so that its last bits do not matter."""
    import shapely

    low = mesh.positions[:, 1] < _FOOT
    x, z = mesh.positions[low if low.any() else ~low][:, ::2].astype(np.float64).T
    margins = np.array([1, 1, 1.5, 1.5]) * _MARGIN
    ways = np.array([x, z, x + z, x - z])
    (x0, z0, s0, d0), (x1, z1, s1, d1) = (
        sign * np.ceil(4 * np.round((sign * ways).max(axis=1) + margins, 3)) / 4 for sign in (-1, 1)
    )
    diamond = [((s + d) / 2, (s - d) / 2) for s, d in ((s0, d0), (s0, d1), (s1, d1), (s1, d0))]
    return shapely.get_coordinates(shapely.box(x0, z0, x1, z1) & shapely.Polygon(diamond))  # type: ignore[no-any-return]


class Landmarks:
    """`entities` has one for each of `footprints`, once the world has spawned them."""

    def __init__(self, shaper: Shaper, catalogue: Catalogue) -> None:
        pairs = zip(shaper.shapes, shaper.table.rows, strict=True)
        self.footprints = [_standing(shape, row) for shape, row in pairs if isinstance(shape, Landmark)]
        self.entities: list[int] = []
        self._catalogue = catalogue
        self._solid = functools.lru_cache(_SOLIDS_KEPT)(self._solid_afresh)

    def near(self, region: Region) -> Iterator[Float64Array]:
        """Arrays of (n, 3, 3) in world space."""
        for index in self._tree.within(region).tolist() if self.footprints else ():
            soup, tree = self._solid(index)
            yield soup[tree.within(region)]

    def strike(
        self, starts: Float64Array, ways: Float64Array, reach: float, hits: Float64Array
    ) -> Int64Array:
        """Shorten `hits` (distance, normal). Returns the entity that each ray now ends on, or −1."""
        if not self.footprints:
            return np.full(len(hits), -1)
        struck = strike_spheres(self._spheres, lambda index: self._solid(index)[0], starts, ways, reach, hits)
        return np.where(struck < 0, -1, np.take(self.entities, struck))

    @functools.cached_property
    def _spheres(self) -> Float64Array:
        return np.array(
            [(*each.position, each.scale * _form(self._mesh(each))[1]) for each in self.footprints]
        )

    @functools.cached_property
    def _tree(self) -> BoxTree:
        xz, radii = self._spheres[:, :3:2], self._spheres[:, 3:]
        return BoxTree(np.hstack([xz - radii, xz + radii]))

    def _mesh(self, footprint: Footprint) -> Mesh:
        return self._catalogue.meshes(footprint.mesh)[footprint.variant]

    def _solid_afresh(self, index: int) -> tuple[Float64Array, BoxTree]:
        each = self.footprints[index]
        soup = placed(
            _form(self._mesh(each))[0], each.position, np.array(each.rotation), np.full(3, each.scale)
        )
        return soup, BoxTree(np.hstack([soup[..., ::2].min(axis=1), soup[..., ::2].max(axis=1)]))


def _standing(shape: Landmark, row: Any) -> Footprint:
    (x, z), height, (east, south) = shape.position, float(row["height"]), row["tilt"][2:].tolist()
    outline, (sin, cos) = shape.outline(), shape.turn(0.5)
    heights = height + (outline[:, 0] - x) * east + (outline[:, 1] - z) * south
    w = 1 + math.sqrt(east * east + 1 + south * south)  # halfway from upright to the ground's normal
    turn = -south * cos - east * sin, w * sin, east * cos - south * sin, w * cos
    size = math.sqrt(sum(part * part for part in turn))
    rotation: Any = tuple(part / size + 0.0 for part in turn)
    outline = np.insert(outline, 1, heights, axis=1)
    return Footprint(
        outline, (x, height, z), rotation, shape.yaw, shape.scale, shape.mesh, shape.variant, shape.name
    )


@functools.lru_cache(256)
def _form(mesh: Mesh) -> tuple[Float64Array, float]:
    """Its triangles but for leaves, and its radius.

    A walker under a face that looks up takes itself to be in rock, so an open mesh gets its backs too.
    """
    faces = mesh.triangles[mesh.leafy[mesh.triangles].min(axis=1) < 0.5]
    soup = mesh.positions[faces].astype(np.float64)
    welded = np.unique(mesh.positions + 0.0, axis=0, return_inverse=True)[1].ravel()[faces].astype(np.int64)
    a, b = welded.ravel(), np.roll(welded, 1, axis=1).ravel()
    if not np.array_equal(np.sort(a << 32 | b), np.sort(b << 32 | a)):
        soup = np.concatenate([soup, soup[:, ::-1]])
    return with_radius(soup)
