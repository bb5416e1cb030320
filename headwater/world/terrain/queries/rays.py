"""Rays against the ground, the water, props and colliders."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headwater.arrays import Float64Array, Int64Array, coordinates
from headwater.components.chunk import Block
from headwater.components.surface import TriangleIndex
from headwater.errors import HeadwaterError, number, unknown
from headwater.world.geometry.triangles import Vector, bin_of, corners, ray_distance, unit_normal
from headwater.world.runtime.kernels import inline, kernel, routine
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.queries.colliders import Colliders
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.terrain.queries.point_groups import group_by_block
from headwater.world.terrain.queries.prop_rays import intersect_props

KINDS = ("ground", "water", "prop", "landmark", "entity")
SOLID = ("ground", "prop", "landmark", "entity")
_NUDGE = 1e-6  # metres past a border, to be sure of being in the next square
_MAX_ENDLESS_RAY = 100_000.0
_STRIDE = 400.0  # metres


@dataclass(frozen=True, eq=False)
class Hit:
    """The first hit of each ray. A miss has infinite distance, NaN position and normal, and kind "none"."""

    distance: Float64Array
    position: Float64Array
    normal: Float64Array
    kind: NDArray[np.str_]
    prop: Int64Array  # the id of the trunk or boulder; otherwise −1
    rule: NDArray[np.str_]  # the name of its rule; otherwise "none"
    entity: Int64Array  # the one whose collider or footprint it is; otherwise −1


@inline
def _exit_distance(origin: float, direction: float, low: float, size: float) -> float:
    """Return the distance at which a ray leaves the span from `low` to `low + size`."""
    if direction == 0:
        return math.inf
    return (low + (size if direction > 0 else 0.0) - origin) / direction


@routine
def _trace(
    index: TriangleIndex, origin: Vector, direction: Vector, end: float, start: float
) -> tuple[float, int]:
    """Walk the bins from `start`. Return the hit's distance and triangle, or the exit distance and −1."""
    x, z, size = origin[0] - index.corner_x, origin[2] - index.corner_z, index.bin_size
    column, row = bin_of(index, x + direction[0] * start), bin_of(index, z + direction[2] * start)
    best, found, leaves = end, -1, start
    while 0 <= column < index.bins and 0 <= row < index.bins:
        cell = row * index.bins + column
        for item in range(index.first[cell], index.first[cell + 1]):
            distance = ray_distance(corners(index, index.items[item]), origin, direction)
            if distance <= best and distance < math.inf:
                best, found = distance, index.items[item]
        across = _exit_distance(x, direction[0], column * size, size)
        down = _exit_distance(z, direction[2], row * size, size)
        leaves = min(across, down)
        if best <= leaves + 2 * _NUDGE:
            return (best, found) if found >= 0 else (math.inf, -1)
        if across < down:
            column += 1 if direction[0] > 0 else -1
        else:
            row += 1 if direction[2] > 0 else -1
    return leaves, -1


@kernel
def _advance(index: TriangleIndex, rays: Float64Array, chosen: Int64Array, hits: Float64Array) -> None:
    """Take rays (origin, direction, end, progress) across one chunk. Progress is inf once they are done."""
    for n in chosen:
        origin, direction = (rays[n, 0], rays[n, 1], rays[n, 2]), (rays[n, 3], rays[n, 4], rays[n, 5])
        distance, triangle = _trace(index, origin, direction, rays[n, 6], rays[n, 7])
        rays[n, 7] = max(distance, rays[n, 7]) + _NUDGE if triangle < 0 else math.inf
        if triangle >= 0:
            hits[n, 0] = distance
            hits[n, 1], hits[n, 2], hits[n, 3] = unit_normal(corners(index, triangle))


def cast_rays(
    planter: Planter,
    colliders: Colliders,
    landmarks_near: Callable[[Float64Array], Iterable[Landmarks]],
    origins: ArrayLike,
    directions: ArrayLike,
    reach: float,
    include: Collection[str],
    ignore: int | None,
) -> Hit:
    provider = planter.provider
    starts, dirs, shape = _checked_rays(origins, directions)
    endless = provider.grid.bounds[2] == math.inf
    if not isinstance(reach, float) or reach != math.inf or endless:
        reach = number("max_distance", reach, 0, _MAX_ENDLESS_RAY if endless else math.inf)
    include = include if isinstance(include, Collection) and not isinstance(include, str) else [include]
    for kind in include:
        if not isinstance(kind, str) or kind not in KINDS:
            raise HeadwaterError(unknown("kind of hit", kind, KINDS))
    if provider.provinces:
        provider.expect(starts[:, ::2].T.copy())
    hits = _first_hits(provider.grid, provider.index, starts, dirs, reach)
    kinds = np.where(np.isfinite(hits[:, 0]), "ground", "none").astype("U8")
    if "water" in include:
        distance = _sea_distance(provider, starts, dirs, np.minimum(hits[:, 0], reach))
        wet = np.isfinite(distance)
        hits[wet], kinds[wet] = (0, 0, 1, 0), "water"
        hits[wet, 0] = distance[wet]
        fresh = _first_hits(provider.grid, provider.water_index, starts, dirs, np.minimum(hits[:, 0], reach))
        wet = fresh[:, 0] < hits[:, 0]
        hits[wet], kinds[wet] = fresh[wet], "water"
    props, entities = np.full((len(hits), 2), -1), np.full(len(hits), -1)
    if "prop" in include:
        props = intersect_props(planter, _clipped(provider.grid, starts, dirs, reach), hits)
        kinds[props[:, 0] >= 0] = "prop"
    passed = _passed(starts, dirs, np.minimum(hits[:, 0], reach)) if provider.provinces else starts
    landmarks = landmarks_near(passed) if "landmark" in include else ()
    targets = [("landmark", each.intersect_rays) for each in landmarks if each.footprints]
    targets += [("entity", partial(colliders().intersect_rays, ignore=ignore))] if "entity" in include else []
    for kind, intersect in targets:
        found = intersect(starts, dirs, float(reach), hits)
        kinds[found >= 0], props[found >= 0], entities[found >= 0] = kind, -1, found[found >= 0]
    rules = np.array([*(rule.name for rule in planter.scatterer.rules), "none"])
    if "ground" not in include:  # the ground still hides what is behind it
        hits[kinds == "ground"], kinds[kinds == "ground"] = (np.inf, np.nan, np.nan, np.nan), "none"
    position = starts + dirs * np.where(np.isfinite(hits[:, :1]), hits[:, :1], np.nan)
    flat = shape[:-1]
    return Hit(
        hits[:, 0].reshape(flat)[()],
        position.reshape(shape),
        hits[:, 1:].reshape(shape),
        kinds.reshape(flat)[()],
        props[:, 0].reshape(flat)[()],
        rules[props[:, 1]].reshape(flat)[()],
        entities.reshape(flat)[()],
    )


def _passed(starts: Float64Array, dirs: Float64Array, lengths: Float64Array) -> Float64Array:
    """Return columns (x, z) along some rays, which are close enough to miss no province's landmarks."""
    counts = (lengths // _STRIDE).astype(np.int64) + 1
    along = (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)) * _STRIDE
    points = starts.repeat(counts, axis=0) + dirs.repeat(counts, axis=0) * along[:, None]
    return np.ascontiguousarray(points[:, ::2].T)


def _checked_rays(
    origins: ArrayLike, directions: ArrayLike
) -> tuple[Float64Array, Float64Array, tuple[int, ...]]:
    starts, dirs = coordinates("origins", origins), coordinates("directions", directions)
    shapes = f"origins is {starts.shape} and directions is {dirs.shape}"
    if starts.shape[-1:] != (3,) or dirs.shape[-1:] != (3,):
        raise HeadwaterError(f"a ray's origin and direction are each (x, y, z), but {shapes}")
    try:
        starts, dirs = np.broadcast_arrays(starts, dirs)
    except ValueError:
        raise HeadwaterError(f"the shapes do not match: {shapes}") from None
    lengths = np.linalg.norm(dirs, axis=-1, keepdims=True)
    if not lengths.all():
        raise HeadwaterError("a ray's direction is (0, 0, 0), which points nowhere")
    start_rows, unit_rows = (np.array(each.reshape(-1, 3), order="C") for each in (starts, dirs / lengths))
    return start_rows, unit_rows, starts.shape


def _clipped(
    grid: Grid, starts: Float64Array, dirs: Float64Array, reach: float | Float64Array
) -> Float64Array:
    """Return rows of origin, direction, and the distances at which each ray ends and begins in the world."""
    low, high = np.reshape(grid.bounds, (2, 2))
    flat_start, flat_dir = starts[:, ::2], dirs[:, ::2]
    with np.errstate(divide="ignore", invalid="ignore"):
        to_low, to_high = (low - flat_start) / flat_dir, (high - flat_start) / flat_dir
    level, within = flat_dir == 0, (flat_start >= low) & (flat_start <= high)
    enter = np.where(level, np.where(within, 0, np.inf), np.minimum(to_low, to_high)).max(axis=1)
    leave = np.where(level, np.inf, np.maximum(to_low, to_high)).min(axis=1)
    return np.column_stack([starts, dirs, np.minimum(leave, reach), np.maximum(enter, 0)])


def _first_hits(
    grid: Grid,
    index_of: Callable[[Block], TriangleIndex],
    starts: Float64Array,
    dirs: Float64Array,
    reach: float | Float64Array,
) -> Float64Array:
    """Return rows of each ray's hit distance and normal. In each round, every live ray crosses one chunk."""
    rays, flat_start, flat_dir = _clipped(grid, starts, dirs, reach), starts[:, ::2], dirs[:, ::2]
    hits = np.full((len(rays), 4), np.nan)
    hits[:, 0] = np.inf
    heads, live = np.zeros((2, len(rays))), np.arange(len(rays))
    while (live := live[(rays[live, 7] <= rays[live, 6]) & (rays[live, 7] < np.inf)]).size:
        heads[:, live] = (flat_start[live] + flat_dir[live] * rays[live, 7:]).T
        for block, chosen in group_by_block(grid, heads, live):
            _advance(index_of(block), rays, chosen, hits)
    return hits


def _sea_distance(
    provider: ChunkProvider, starts: Float64Array, dirs: Float64Array, reach: Float64Array
) -> Float64Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = (provider.sea_level - starts[:, 1]) / dirs[:, 1]
    return np.where((distance >= 0) & (distance <= reach), distance, np.inf)
