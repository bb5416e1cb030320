"""Entities' colliders, as triangles for walkers and rays."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region, vector
from headwater.components.mesh import Mesh
from headwater.components.model import Collider
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, unknown, whole_number
from headwater.world.entities import Entities
from headwater.world.kernels import brief_kernel, inline
from headwater.world.queries.triangles import dot, ray_distance, unit_normal
from headwater.world.scatter.catalogue import Catalogue
from headwater.world.walking.contact import triangle_of

_SHAPES = {"box": Mesh.box, "cylinder": Mesh.cylinder}


class Colliders:
    """Where the colliders are at one moment. Making it takes time in proportion to their number."""

    def __init__(self, entities: Entities, catalogue: Catalogue) -> None:
        self._rows, self._forms = list(entities.query((Transform, Collider))), []
        for entity, _, collider in self._rows:
            try:
                self._forms.append(_form_of(collider, catalogue))
            except HeadwaterError as error:
                raise HeadwaterError(f"the Collider of entity {entity}: {error}") from None
        if self._rows:
            self._centres = np.array([row[1].position for row in self._rows])
            scales = np.abs([row[1].scale for row in self._rows]).max(axis=1)
            self._radii = scales * [radius for _, radius in self._forms]

    def near(self, region: Region, ignore: int) -> Iterator[Float64Array]:
        """Arrays of (n, 3, 3) in world space."""
        if self._rows:
            xz = self._centres[:, ::2]
            gaps = np.maximum(region[:2] - xz, xz - region[2:]).max(axis=1)
            for index in np.flatnonzero(gaps < self._radii).tolist():
                if self._rows[index][0] != ignore:
                    soup = self._placed(index)
                    low, high = soup[..., ::2].min(axis=1), soup[..., ::2].max(axis=1)
                    yield soup[((low <= region[2:]) & (high >= region[:2])).all(axis=1)]

    def strike(
        self, starts: Float64Array, ways: Float64Array, reach: float, hits: Float64Array, ignore: int | None
    ) -> Int64Array:
        """Shorten `hits` (distance, normal). Returns the entity that each ray now ends on, or −1."""
        struck = np.full(len(hits), -1)
        if self._rows:
            for index in np.flatnonzero(
                _in_the_way(self._centres, self._radii, starts, ways, hits, reach)
            ).tolist():
                if (entity := self._rows[index][0]) != ignore:
                    sphere = (*self._centres[index].tolist(), float(self._radii[index]))
                    _strike(self._placed(index), sphere, starts, ways, reach, hits, struck, entity)
        return struck

    def _placed(self, index: int) -> Float64Array:
        """The sums are written out, since a matrix product's last bits differ by CPU."""
        transform = self._rows[index][1]
        local, axis, w = (
            self._forms[index][0] * transform.scale,
            transform.rotation[:3],
            transform.rotation[3],
        )
        turned = local + 2 * np.cross(axis, np.cross(axis, local) + w * local)
        return np.ascontiguousarray(
            (turned[:, ::-1] if transform.scale.prod() < 0 else turned) + transform.position
        )


def _form_of(collider: Collider, catalogue: Catalogue) -> tuple[Float64Array, float]:
    try:
        offset = tuple(collider.offset)
        if collider.mesh is None:
            return _solid(collider.shape, tuple(collider.size), offset)
    except TypeError:
        raise HeadwaterError("size and offset are each (x, y, z)") from None
    variants = catalogue.meshes(collider.mesh)
    return _triangles(variants[whole_number("variant", collider.variant, 0, len(variants) - 1)], offset)


@functools.lru_cache(4096)
def _solid(shape: str, size: tuple[float, ...], offset: tuple[float, ...]) -> tuple[Float64Array, float]:
    if shape not in _SHAPES:
        raise HeadwaterError(unknown("shape", shape, _SHAPES))
    return _triangles(_SHAPES[shape](size), offset)


@functools.lru_cache(256)
def _triangles(mesh: Mesh, offset: tuple[float, ...]) -> tuple[Float64Array, float]:
    soup = mesh.positions[mesh.triangles] + vector("offset", offset, 3)
    soup = soup[np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]).any(axis=1)]
    return soup, float(np.sqrt((soup * soup).sum(axis=2).max(initial=0))) + 1e-3


@inline
def _passes(sphere: Any, starts: Float64Array, ways: Float64Array, n: int, end: float) -> bool:
    away = sphere[0] - starts[n, 0], sphere[1] - starts[n, 1], sphere[2] - starts[n, 2]
    along = dot(away, (ways[n, 0], ways[n, 1], ways[n, 2]))
    nearest = min(max(along, 0.0), end)
    return bool(dot(away, away) + nearest * (nearest - 2 * along) <= sphere[3] * sphere[3])


@brief_kernel
def _in_the_way(
    centres: Float64Array,
    radii: Float64Array,
    starts: Float64Array,
    ways: Float64Array,
    hits: Float64Array,
    reach: float,
) -> Any:
    met = np.zeros(radii.size, np.bool_)
    for index in range(radii.size):
        sphere = centres[index, 0], centres[index, 1], centres[index, 2], radii[index]
        for n in range(len(starts)):
            met[index] = met[index] or _passes(sphere, starts, ways, n, min(hits[n, 0], reach))
    return met


@brief_kernel
def _strike(
    soup: Float64Array,
    sphere: Any,
    starts: Float64Array,
    ways: Float64Array,
    reach: float,
    hits: Float64Array,
    struck: Int64Array,
    entity: int,
) -> None:
    for n in range(len(starts)):
        origin, way = (starts[n, 0], starts[n, 1], starts[n, 2]), (ways[n, 0], ways[n, 1], ways[n, 2])
        for face in range(len(soup) if _passes(sphere, starts, ways, n, min(hits[n, 0], reach)) else 0):
            triangle = triangle_of(soup, face)
            distance = ray_distance(triangle, origin, way)
            if distance < hits[n, 0] and distance <= reach and distance < math.inf:
                hits[n, 0], struck[n] = distance, entity
                hits[n, 1], hits[n, 2], hits[n, 3] = unit_normal(triangle)
