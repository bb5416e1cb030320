"""Make an irregular graph of quads that fills a rectangle.

Blue noise is triangulated, neighbouring triangles are paired, every face is split into quads round its
middle, and the corners are relaxed. No lattice comes into it, so no direction shows.
"""

from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array, Region
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.point_patterns import candidates
from headwater.world.geometry.polylines import lengths
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.quad_graph.quads import snapped, turns, twins_of

_SPACING = 1.68  # of the blue noise, in cells; it gives quads of about one cell's area
_RELAX_PASSES, _STRAIGHTEN_PASSES = 10, 6
_WIDEST = 1.75  # times the median radius; the widest cell decides how far a chunk must look
_LEAST_TURN = 0.06  # at any corner, as a share of the cell's mean


def generate_quads(bounds: Region, cell_size: float, seed: int) -> tuple[Float64Array, Int64Array]:
    """Return the corners and cells of a new graph that fills `bounds`."""
    points, triangles = _triangulate(bounds, _SPACING * cell_size, seed)
    twins = twins_of(triangles)
    sides = points[np.roll(triangles, -1, axis=1).ravel()] - points[triangles.ravel()]
    inner = np.flatnonzero(twins > np.arange(twins.size))
    # The two triangles that share each inner edge, as a quad.
    apexes = np.roll(triangles, 1, axis=1).ravel()
    flat = triangles.ravel()
    pairs = np.column_stack([flat[inner], apexes[twins[inner]], flat[twins[inner]], apexes[inner]])
    bends = turns(points[pairs])
    convex = np.flatnonzero(bends.min(axis=1) > 0.5 * bends.sum(axis=1) / 4)
    longest = convex[np.argsort(-lengths(sides[inner[convex]]), kind="stable")]
    taken = np.zeros(len(triangles), np.bool_)
    chosen = longest[_match_greedily(inner[longest] // 3, twins[inner[longest]] // 3, taken)]
    corners, cells = _split(points, [pairs[chosen], triangles[~taken]])
    start, end = cells.ravel(), np.roll(cells, -1, axis=1).ravel()
    for _ in range(_RELAX_PASSES):
        corners = _relax(corners, cells, _mean_of_neighbours(corners, start, end), bounds)
    return corners, cells


def straighten(corners: Float64Array, cells: Int64Array, levels: Int64Array, bounds: Region) -> Float64Array:
    """Ease the zigzags out of the lines between levels, so that cliffs and slopes run in curves."""
    twins, start, end = twins_of(cells), cells.ravel(), np.roll(cells, -1, axis=1).ravel()
    steps = np.where(twins >= 0, np.abs(levels.repeat(4) - levels[twins // 4]), 0)
    start, end = start.repeat(np.minimum(steps, 4)), end.repeat(np.minimum(steps, 4))
    for _ in range(_STRAIGHTEN_PASSES):
        corners = _relax(corners, cells, _mean_of_neighbours(corners, start, end), bounds, 0.35)
    return corners


def _triangulate(bounds: Region, spacing: float, seed: int) -> tuple[Float64Array, Int64Array]:
    import shapely

    x0, z0, x1, z1 = bounds
    x, z = (np.linspace(a, b, max(round((b - a) / (1.15 * spacing)), 1) + 1) for a, b in ((x0, x1), (z0, z1)))
    rim = [(a, b) for a in x for b in (z0, z1)] + [(a, b) for a in (x0, x1) for b in z[1:-1]]
    inner = grown(bounds, -0.6 * spacing)
    has_area = inner[2] > inner[0] and inner[3] > inner[1]
    scattered: Any = candidates("poisson", spacing, seed, inner, 1.0).points.T if has_area else []
    points = np.unique(snapped(np.array([*rim, *scattered])), axis=0)
    faces = shapely.get_coordinates(shapely.delaunay_triangles(shapely.multipoints(points))).reshape(-1, 4, 2)
    triangles = np.searchsorted(points[:, 0] + 1j * points[:, 1], faces[:, :3, 0] + 1j * faces[:, :3, 1])
    triangles = np.unique(np.sort(triangles, axis=1), axis=0)  # whatever order the library found them in
    return points, np.where(turns(points[triangles])[:, :1] > 0, triangles, triangles[:, ::-1])


@brief_kernel
def _match_greedily(first: Int64Array, second: Int64Array, taken: BoolArray) -> BoolArray:
    chosen = np.zeros(first.size, np.bool_)
    for n in range(first.size):
        if not (taken[first[n]] or taken[second[n]]):
            chosen[n] = taken[first[n]] = taken[second[n]] = True
    return chosen


def _split(points: Float64Array, faces: list[Int64Array]) -> tuple[Float64Array, Int64Array]:
    """Split each face into a quad at each corner, between its edges' midpoints and the face's centre."""
    start = np.concatenate([each.ravel() for each in faces])
    end = np.concatenate([np.roll(each, -1, axis=1).ravel() for each in faces])
    edges, which = np.unique(np.minimum(start, end) << 32 | np.maximum(start, end), return_inverse=True)
    corners, cells, done = [points, (points[edges >> 32] + points[edges & 0xFFFFFFFF]) / 2], [], 0
    for each in faces:
        ahead = len(points) + which[done : done + each.size].reshape(each.shape)
        middle = np.broadcast_to(sum(map(len, corners)) + np.arange(len(each))[:, None], each.shape)
        cells.append(np.stack([each, ahead, middle, np.roll(ahead, 1, axis=1)], axis=-1).reshape(-1, 4))
        corners.append(points[each].sum(axis=1) / each.shape[1])
        done += each.size
    return snapped(np.concatenate(corners)), np.concatenate(cells)


def _mean_of_neighbours(corners: Float64Array, start: Int64Array, end: Int64Array) -> Float64Array:
    counts = np.bincount(start, minlength=len(corners))[:, None]
    sums = np.column_stack([np.bincount(start, axis[end], len(corners)) for axis in corners.T])
    return np.where(counts > 1, sums / np.maximum(counts, 1), corners)


def _radii(quads: Float64Array) -> Float64Array:
    return lengths(quads - quads.sum(axis=1, keepdims=True) / 4).max(axis=1)  # type: ignore[no-any-return]


def _relax(
    corners: Float64Array, cells: Int64Array, targets: Float64Array, bounds: Region, share: float = 0.6
) -> Float64Array:
    """Move corners towards `targets`, except those on the rim and any that would dent or stretch a cell."""
    moved, radii = snapped(corners + (targets - corners) * share), _radii(corners[cells])
    widest = np.maximum(radii, _WIDEST * np.sort(radii)[len(radii) // 2])
    rim = ((corners == bounds[:2]) | (corners == bounds[2:])).any(axis=1)
    moved[rim], pending = corners[rim], np.arange(len(cells))
    while len(pending):
        bends = turns(quads := moved[cells[pending]])
        dented = bends.min(axis=1) < _LEAST_TURN * np.abs(bends).sum(axis=1) / 4
        faulty = cells[pending[dented | (_radii(quads) > widest[pending])]].ravel()
        back = np.zeros(len(corners), np.bool_)
        back[faulty] = (moved[faulty] != corners[faulty]).any(axis=1)
        moved[back], pending = corners[back], np.flatnonzero(back[cells].any(axis=1))
    return moved
