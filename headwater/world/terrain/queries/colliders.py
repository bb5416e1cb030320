"""Entities' colliders, as triangles for walkers and rays."""

import functools
from collections.abc import Iterator

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region, vector
from headwater.components.mesh import Mesh
from headwater.components.model import Collider
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, unknown, whole_number
from headwater.world.ecs.entities import Entities
from headwater.world.geometry.triangle_soup import raycast_soups, transform_soup, with_radius
from headwater.world.terrain.scatter.catalogue import Catalogue

_SHAPES = {"box": Mesh.box, "cylinder": Mesh.cylinder}


class Colliders:
    """A snapshot of the entities' colliders. Making it takes time in proportion to their number."""

    def __init__(self, entities: Entities, catalogue: Catalogue) -> None:
        self._rows, self._soups = list(entities.query((Transform, Collider))), []
        for entity, _, collider in self._rows:
            try:
                self._soups.append(_local_soup(collider, catalogue))
            except HeadwaterError as error:
                raise HeadwaterError(f"the Collider of entity {entity}: {error}") from None
        if self._rows:
            scales = np.abs([row[1].scale for row in self._rows]).max(axis=1)
            radii = scales * [radius for _, radius in self._soups]
            self._spheres = np.column_stack([[row[1].position for row in self._rows], radii])

    def near(self, region: Region, ignore: int) -> Iterator[Float64Array]:
        """Yield the colliders' triangles that overlap a region, as arrays of (n, 3, 3) in world space."""
        if self._rows:
            xz = self._spheres[:, :3:2]
            gaps = np.maximum(region[:2] - xz, xz - region[2:]).max(axis=1)
            for index in np.flatnonzero(gaps < self._spheres[:, 3]).tolist():
                if self._rows[index][0] != ignore:
                    soup = self._world_soup(index)
                    low, high = soup[..., ::2].min(axis=1), soup[..., ::2].max(axis=1)
                    yield soup[((low <= region[2:]) & (high >= region[:2])).all(axis=1)]

    def intersect_rays(
        self, origins: Float64Array, dirs: Float64Array, reach: float, hits: Float64Array, ignore: int | None
    ) -> Int64Array:
        """Update `hits` (distance, normal) with nearer ones. Return the entity that each ray hits, or −1."""
        if not self._rows:
            return np.full(len(hits), -1)
        entities = np.array([*(row[0] for row in self._rows), -1])
        others = np.flatnonzero(entities[:-1] != ignore)
        spheres = self._spheres[others]
        hit = raycast_soups(spheres, lambda n: self._world_soup(others[n]), origins, dirs, reach, hits)
        return entities[np.append(others, -1)[hit]]  # type: ignore[no-any-return]

    def _world_soup(self, index: int) -> Float64Array:
        transform = self._rows[index][1]
        return transform_soup(self._soups[index][0], transform.position, transform.rotation, transform.scale)


def _local_soup(collider: Collider, catalogue: Catalogue) -> tuple[Float64Array, float]:
    try:
        offset = tuple(collider.offset)
        if collider.mesh is None:
            return _primitive(collider.shape, tuple(collider.size), offset)
    except TypeError:
        raise HeadwaterError("size and offset are each (x, y, z)") from None
    variants = catalogue.meshes(collider.mesh)
    return _triangles(variants[whole_number("variant", collider.variant, 0, len(variants) - 1)], offset)


@functools.lru_cache(4096)
def _primitive(shape: str, size: tuple[float, ...], offset: tuple[float, ...]) -> tuple[Float64Array, float]:
    if shape not in _SHAPES:
        raise HeadwaterError(unknown("shape", shape, _SHAPES))
    return _triangles(_SHAPES[shape](size), offset)


@functools.lru_cache(256)
def _triangles(mesh: Mesh, offset: tuple[float, ...]) -> tuple[Float64Array, float]:
    return with_radius(mesh.positions[mesh.triangles] + vector("offset", offset, 3))
