"""Entities' colliders, as triangles for walkers, rays and paths."""

import copy
import math
import threading
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.components.mesh import Mesh
from headwater.components.model import Collider
from headwater.components.packing import numbers
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, unknown
from headwater.world.ecs.derived import Derived
from headwater.world.ecs.entities import FIRST_STREAMED_ID, Entities
from headwater.world.ecs.spatial import Poses, SpatialIndex
from headwater.world.geometry.loose_grid import LooseGrid, search
from headwater.world.geometry.triangle_soup import hits_sphere, rotated, with_radius
from headwater.world.geometry.triangles import Triangle, Vector, ray_distance, unit_normal
from headwater.world.runtime.kernels import brief_kernel, inline, routine
from headwater.world.terrain.scatter.catalogue import Catalogue

FIRST, COUNT, SIZE, OFFSET, RADIUS, GIRTH, LOW, HIGH, _WIDTH = 0, 1, 2, 5, 8, 9, 10, 11, 12
"""The columns of `ColliderSet.shapes`: its triangles in the soup; three each that scale and move those; and
its bounding sphere, its half-width and its range of heights."""
_PRIMITIVES = {"box": Mesh.box, "cylinder": Mesh.cylinder}
_LEG = 24.0  # metres of a ray that are searched at a time


class ColliderSet(NamedTuple):
    """Every collider, in id order, as arrays for kernels."""

    ids: Int64Array
    poses: Poses
    shapes: Float64Array
    soup: Float64Array  # the triangles of every mesh and primitive in use
    grid: LooseGrid
    walks: BoolArray  # whether its entity has a `Walker`
    shared: int  # how many come before those of local entities

    def intersect_rays(
        self, origins: Float64Array, dirs: Float64Array, reach: float, hits: Float64Array, ignore: int | None
    ) -> Int64Array:
        """Update `hits` (distance, normal) with nearer ones. Return the entity that each ray hits, or −1."""
        if not self.ids.size:
            return np.full(len(hits), -1)
        return _raycast(self, origins, dirs, reach, hits, -1 if ignore is None else int(ignore))

    def frozen(self) -> "ColliderSet":
        """Return a copy that later moves leave alone, for another thread."""
        return self._replace(poses=copy.deepcopy(self.poses), grid=copy.deepcopy(self.grid))

    def fixtures(self, region: Region) -> Int64Array:
        """Return the rows of the colliders near a region that plans go round: all but walkers' and local."""
        rows = self.grid.within(region) if self.shared else self.ids[:0]
        return rows[(rows < self.shared) & ~self.walks[rows]]

    def triangles(self, rows: Int64Array) -> Float64Array:
        """Return some colliders' triangles in world space, as (n, 3, 3)."""
        return _triangles(self, rows) if rows.size else np.zeros((0, 3, 3))

    def signature(self, rows: Int64Array) -> bytes:
        """Return bytes that differ whenever those colliders' triangles do."""
        return b"".join(each[rows].tobytes() for each in (*self.poses, self.shapes) if rows.size)


class Colliders:
    """The index of a world's colliders. Calling it catches up with what has changed, and returns them all."""

    def __init__(self, entities: Entities, catalogue: Catalogue) -> None:
        self._entities, self._catalogue, self._index = entities, catalogue, SpatialIndex()
        self._shapes = Derived(self._describe, _WIDTH, np.float64)
        self._meshes: dict[Mesh | str, tuple[float, ...]] = {}  # first, count, radius, girth, low and high
        self._soup, self._radii = np.zeros((0, 3, 3)), np.zeros(0)
        self._joins: tuple[object, object] = None, None
        index, nobody = self._index, np.zeros(0, np.bool_)
        self._set = ColliderSet(
            index.ids, index.poses, self._shapes.values, self._soup, index.grid, nobody, 0
        )
        self.none = self._set
        self.version = 0  # it rises whenever a collider that is not a walker's may have changed

    def __call__(self) -> ColliderSet:
        join, old, index = self._entities.join(Transform, Collider), self._set, self._index
        if not (join.ids.size or old.ids.size):
            return old
        shapes, walking = self._shapes.update(join), self._entities.join(Transform, Collider, Walker)
        if shapes is not old.shapes:
            self._radii = shapes[:, RADIUS].copy()
        moved, walks = index.refresh(join, self._radii), old.walks
        if self._joins[0] is not join or self._joins[1] is not walking:
            self._joins, walks = (join, walking), np.zeros(join.ids.size, np.bool_)
            walks[join.ids.searchsorted(walking.ids)] = True
        if shapes is not old.shapes or walks is not old.walks:
            shared = int(join.ids.searchsorted(FIRST_STREAMED_ID))
            self._set = ColliderSet(index.ids, index.poses, shapes, self._soup, index.grid, walks, shared)
        self.version += self._set is not old or not walks[moved].all()
        return self._set

    def from_any_thread(self) -> ColliderSet:
        """Return the colliders as they are now on the world's thread, and as of its last tick on another."""
        return self() if threading.get_ident() == self._entities.thread else self._set.frozen()

    def _describe(self, collider: Collider) -> tuple[float, ...]:
        x, y, z = offset = numbers("offset", collider.offset, 3)
        if collider.mesh is None:
            size = numbers("size", collider.size, 3)
            if min(size) <= 0:
                raise HeadwaterError(f"each part of a size must be over 0, not {collider.size!r:.80}")
            if not isinstance(collider.shape, str) or collider.shape not in _PRIMITIVES:
                raise HeadwaterError(unknown("shape", collider.shape, _PRIMITIVES))
            first, count, *_ = self._filed(collider.shape)
            radius = math.hypot(abs(x) + size[0] / 2, max(abs(y), abs(y + size[1])), abs(z) + size[2] / 2)
            return first, count, *size, *offset, 1.001 * radius, max(size[::2]) / 2, y, y + size[1]
        mesh = self._catalogue.variant_of(collider.mesh, collider.variant)
        first, count, radius, girth, low, high = self._filed(mesh)
        return first, count, 1, 1, 1, *offset, radius + math.hypot(*offset), girth, y + low, y + high

    def _filed(self, shape: Mesh | str) -> tuple[float, ...]:
        """Add a mesh or a unit primitive to the soup, unless it is there. Return its place and its bounds."""
        if shape not in self._meshes:
            mesh = _PRIMITIVES[shape]((1, 1, 1)) if isinstance(shape, str) else shape
            points = mesh.positions.astype(np.float64)
            soup, radius = with_radius((points.round(6) if mesh is not shape else points)[mesh.triangles])
            bounds = np.abs(points[:, ::2]).max(), points[:, 1].min(), points[:, 1].max()
            self._meshes[shape] = len(self._soup), len(soup), radius, *bounds
            self._soup = np.concatenate([self._soup, soup])
        return self._meshes[shape]


@inline
def _placed_corner(colliders: ColliderSet, n: int, face: int, corner: int) -> Vector:
    soup, shapes, (position, rotation, scale) = colliders.soup, colliders.shapes, colliders.poses
    # A `Mesh` of that size would have 32-bit corners.
    x = (np.float32(soup[face, corner, 0] * shapes[n, SIZE]) + shapes[n, OFFSET]) * scale[n, 0]
    y = (np.float32(soup[face, corner, 1] * shapes[n, SIZE + 1]) + shapes[n, OFFSET + 1]) * scale[n, 1]
    z = (np.float32(soup[face, corner, 2] * shapes[n, SIZE + 2]) + shapes[n, OFFSET + 2]) * scale[n, 2]
    x, y, z = rotated((x, y, z), (rotation[n, 0], rotation[n, 1], rotation[n, 2]), rotation[n, 3])
    return x + position[n, 0], y + position[n, 1], z + position[n, 2]


@inline
def faces_of(colliders: ColliderSet, n: int) -> range:
    first = int(colliders.shapes[n, FIRST])
    return range(first, first + int(colliders.shapes[n, COUNT]))


@routine
def placed_triangle(colliders: ColliderSet, n: int, face: int) -> Triangle:
    """Return one of `faces_of` a collider, in world space."""
    scale = colliders.poses.scale
    first = 2 if scale[n, 0] * scale[n, 1] * scale[n, 2] < 0 else 0  # a mirror turns it inside out
    a, b = _placed_corner(colliders, n, face, first), _placed_corner(colliders, n, face, 1)
    return a, b, _placed_corner(colliders, n, face, 2 - first)


@brief_kernel
def _triangles(colliders: ColliderSet, rows: Int64Array) -> Float64Array:
    count = 0
    for n in rows:
        count += len(faces_of(colliders, n))
    soup, count = np.empty((count, 3, 3)), 0
    for n in rows:
        for face in faces_of(colliders, n):
            for corner, at in enumerate(placed_triangle(colliders, n, face)):
                soup[count, corner, 0], soup[count, corner, 1], soup[count, corner, 2] = at
            count += 1
    return soup


@brief_kernel
def _raycast(
    colliders: ColliderSet,
    starts: Float64Array,
    dirs: Float64Array,
    reach: float,
    hits: Float64Array,
    ignore: int,
) -> Int64Array:
    entities, found = np.full(len(starts), -1), np.empty(colliders.ids.size, np.int64)
    for ray in range(len(starts)):
        origin = starts[ray, 0], starts[ray, 1], starts[ray, 2]
        direction, start = (dirs[ray, 0], dirs[ray, 1], dirs[ray, 2]), 0.0
        length = min(hits[ray, 0], reach, 1e11)
        leg = _LEG if length < colliders.ids.size / 4 else length  # a long ray looks at every one
        while start <= min(hits[ray, 0], length):
            x0, z0 = origin[0] + direction[0] * start, origin[2] + direction[2] * start
            x1, z1 = x0 + direction[0] * leg, z0 + direction[2] * leg
            box, start = (min(x0, x1), min(z0, z1), max(x0, x1), max(z0, z1)), start + leg + 1e-9
            for n in found[: search(colliders.grid, box, found)]:
                is_near = hits_sphere(colliders.grid.spheres[n], starts, dirs, ray, min(hits[ray, 0], reach))
                for face in faces_of(colliders, n) if is_near and colliders.ids[n] != ignore else range(0):
                    triangle = placed_triangle(colliders, n, face)
                    distance = ray_distance(triangle, origin, direction)
                    if distance < hits[ray, 0] and distance <= reach:
                        hits[ray, 0], entities[ray] = distance, colliders.ids[n]
                        hits[ray, 1], hits[ray, 2], hits[ray, 3] = unit_normal(triangle)
    return entities
