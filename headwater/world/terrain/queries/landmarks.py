"""Landmarks as solid triangles, for walkers and rays."""

import functools
import weakref
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.world.geometry.aabb import BoxTree
from headwater.world.geometry.triangle_soup import raycast_soups, transform_soup, with_radius
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.scatter.catalogue import Catalogue

_SOUPS = LruCache(2**23, least=4)
_SPHERES = weakref.WeakKeyDictionary[Footprint, tuple[float, ...]]()


class Landmarks:
    """An immutable set of landmarks' footprints, by entity."""

    def __init__(self, footprints: Mapping[int, Footprint], catalogue: Catalogue) -> None:
        self.footprints, self._catalogue = footprints, catalogue

    def changed(self, footprints: Mapping[int, Footprint | None]) -> "Landmarks":
        """Return a copy with these footprints added or replaced. A None removes one."""
        both = {**self.footprints, **footprints}
        return Landmarks({entity: both[entity] for entity in sorted(both) if both[entity]}, self._catalogue)  # type: ignore[misc]

    def within(self, region: Region) -> list[tuple[int, Footprint]]:
        """Return the landmarks whose mesh or footprint reaches a region, and perhaps some more."""
        if not self.footprints:
            return []
        return [self._listed[index] for index in self._tree.within(region).tolist()]

    def near(self, region: Region) -> Iterator[Float64Array]:
        """Yield the landmarks' triangles near a region, as arrays of (n, 3, 3) in world space."""
        for _, footprint in self.within(region):
            soup, tree = _world_soup(self.mesh_of(footprint), footprint)
            yield soup[tree.within(region)]

    def intersect_rays(
        self, origins: Float64Array, dirs: Float64Array, reach: float, hits: Float64Array
    ) -> Int64Array:
        """Update `hits` (distance, normal) with nearer ones. Return the entity that each ray hits, or −1."""
        if not self.footprints:
            return np.full(len(hits), -1)

        def soup_of(index: int) -> Float64Array:
            return _world_soup(self.mesh_of(footprint := self._listed[index][1]), footprint)[0]

        return self._entities[raycast_soups(self._spheres, soup_of, origins, dirs, reach, hits)]

    @functools.cached_property
    def _listed(self) -> list[tuple[int, Footprint]]:
        return list(self.footprints.items())

    @functools.cached_property
    def _entities(self) -> Int64Array:
        return np.array([*self.footprints, -1])

    @functools.cached_property
    def _spheres(self) -> Float64Array:
        for each in self.footprints.values():
            if each not in _SPHERES:
                outline = float(np.linalg.norm(each.outline - each.position, axis=1).max())
                radius = self._catalogue.makers[each.mesh].radius or _radius_of(self.mesh_of(each))
                _SPHERES[each] = *each.position, max(max(each.scales) * radius, outline)
        return np.array([_SPHERES[each] for each in self.footprints.values()])

    @functools.cached_property
    def _tree(self) -> BoxTree:
        xz, radii = self._spheres[:, :3:2], self._spheres[:, 3:]
        return BoxTree(np.hstack([xz - radii, xz + radii]))

    def mesh_of(self, footprint: Footprint) -> Mesh:
        return self._catalogue.variant_of(footprint.mesh, footprint.variant)


class _WorldSoup(NamedTuple):
    triangles: Float64Array
    tree: BoxTree

    @property
    def nbytes(self) -> int:
        return self.triangles.nbytes * 8 // 5  # with the tree


def _world_soup(mesh: Mesh, at: Footprint) -> _WorldSoup:
    if not isinstance(found := _SOUPS.get((mesh, at)), _WorldSoup):
        soup = transform_soup(
            collision_soup(mesh)[0], at.position, np.array(at.rotation), np.array(at.scales)
        )
        boxes = np.hstack([soup[..., ::2].min(axis=1), soup[..., ::2].max(axis=1)])
        _SOUPS.put((mesh, at), found := _WorldSoup(soup, BoxTree(boxes)))
    return found


@functools.lru_cache(256)
def _radius_of(mesh: Mesh) -> float:
    return float(np.linalg.norm(mesh.positions.astype(np.float64), axis=1).max()) + 1e-3


@functools.lru_cache(256)
def collision_soup(mesh: Mesh) -> tuple[Float64Array, float]:
    """Return a mesh's collision triangles, which leave out its leaves, and its bounding radius.

    An open mesh gets its back faces too, since a walker under an upward face takes itself to be in rock.
    """
    faces = mesh.triangles[mesh.leafy[mesh.triangles].min(axis=1) < 0.5]
    soup = mesh.positions[faces].astype(np.float64)
    order, welded = np.lexsort(mesh.positions.T), np.empty(len(mesh.positions), np.int64)
    welded[order] = np.cumsum(np.diff(mesh.positions[order], axis=0, prepend=np.inf).any(axis=1))
    welded = welded[faces]
    a, b = welded.ravel(), np.roll(welded, 1, axis=1).ravel()
    if not np.array_equal(np.sort(a << 32 | b), np.sort(b << 32 | a)):
        soup = np.concatenate([soup, soup[:, ::-1]])
    return with_radius(soup)
