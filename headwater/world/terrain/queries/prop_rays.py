"""Rays against trunks and boulders."""

import itertools
import math

import numpy as np

import headwater.world.terrain.chunks.planter as column
from headwater.arrays import MAX_COORDINATE, Float64Array, Int64Array
from headwater.world.geometry.triangles import Vector
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.chunks.planter import Planter, Solids
from headwater.world.terrain.queries.point_groups import group_by_block


def intersect_props(planter: Planter, rays: Float64Array, hits: Float64Array) -> Int64Array:
    """Intersect rays with props. Return each ray's row of (prop id, rule), or of −1 if it hits none.

    `rays` has rows of (origin, direction, end, start). `hits`, of (distance, normal), is updated in place.
    """
    ids, rays = np.full((len(rays), 2), -1), rays.copy()
    if not planter.widest:
        return ids
    rays[:, 6] = np.minimum(rays[:, 6], MAX_COORDINATE)  # an upright ray never leaves the world
    grid, cells = planter.provider.grid, planter.scatterer.tile_cells
    side, start, live = cells * grid.cell_size, rays[:, 7], np.arange(len(rays))
    # Each round looks at the box round a leg of every ray, at points no more than a tile apart.
    legs = side / 2 / np.maximum(np.abs(rays[:, 3:6:2]).max(axis=1), 1e-9)
    steps = np.linspace(0, 1, math.ceil(0.5 + 2 * planter.widest / side) + 1)
    probes = np.zeros((2, len(rays)))
    while (live := live[start[live] < np.minimum(rays[live, 6], hits[live, 0])]).size:
        end = np.minimum(start[live] + legs[live], np.minimum(rays[live, 6], hits[live, 0]))
        a, b = (rays[live, 0:3:2] + rays[live, 3:6:2] * along[:, None] for along in (start[live], end))
        low, span = np.minimum(a, b) - planter.widest, np.abs(a - b) + 2 * planter.widest
        for step in itertools.product(steps, repeat=2):
            probes[:, live] = (low + span * step).T
            for tile, chosen in group_by_block(grid, probes, live, cells):
                _intersect(planter.solids(tile), rays, chosen, hits, ids)
        start[live] += legs[live]
    return ids


@inline
def _ray_cylinder(cylinder: Float64Array, origin: Vector, direction: Vector) -> tuple[float, Vector]:
    """Return the distance at which a ray enters a cylinder, and the normal. One that starts inside misses."""
    x, z, radius = origin[0] - cylinder[column.X], origin[2] - cylinder[column.Z], cylinder[column.RADIUS]
    bottom, top = cylinder[column.Y] - radius, cylinder[column.Y] + cylinder[column.HEIGHT]
    if origin[1] > top and direction[1] < 0:
        down = (top - origin[1]) / direction[1]
        if (x + direction[0] * down) ** 2 + (z + direction[2] * down) ** 2 <= radius * radius:
            return down, (0.0, 1.0, 0.0)
    flat = direction[0] * direction[0] + direction[2] * direction[2]
    towards = -x * direction[0] - z * direction[2]
    discriminant = radius * radius * flat - (x * direction[2] - z * direction[0]) ** 2
    along = (towards - math.sqrt(discriminant)) / flat if discriminant > 0 else -1.0
    if along < 0 or not bottom <= origin[1] + direction[1] * along <= top:
        return math.inf, (0.0, 1.0, 0.0)
    return along, ((x + direction[0] * along) / radius, 0.0, (z + direction[2] * along) / radius)


@brief_kernel
def _intersect(
    solids: Solids, rays: Float64Array, chosen: Int64Array, hits: Float64Array, ids: Int64Array
) -> None:
    for n in chosen:
        origin, direction = (rays[n, 0], rays[n, 1], rays[n, 2]), (rays[n, 3], rays[n, 4], rays[n, 5])
        for solid in range(solids.ids.size):
            distance, normal = _ray_cylinder(solids.cylinders[solid], origin, direction)
            if distance < hits[n, 0] and distance <= rays[n, 6]:
                hits[n, 0], ids[n, 0], ids[n, 1] = distance, solids.ids[solid], solids.rules[solid]
                hits[n, 1], hits[n, 2], hits[n, 3] = normal
