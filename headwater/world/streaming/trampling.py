"""Which blades of grass and small plants lie under a collider."""

import math

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int64Array
from headwater.components.plants import Cover
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import floor_height
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.queries.colliders import ColliderSet

_HEADROOM = 0.4  # metres; grass grows under a collider that is higher above it than this


def covered(cover: Cover, colliders: ColliderSet, rows: Int64Array) -> tuple[BoolArray, BoolArray]:
    """Return masks of a tile's blades and of its props, for those that some colliders stand on."""
    roots = np.vstack([cover.blades["position"] + np.array(cover.origin), cover.props.positions])
    order = np.argsort(roots[:, 0])
    ordered, found = roots[order], np.zeros(len(roots), np.bool_)
    for n in range(rows.size):
        soup = colliders.triangles(rows[n : n + 1])
        first, last = ordered[:, 0].searchsorted(
            [soup[..., 0].min(initial=np.inf), soup[..., 0].max(initial=-np.inf)]
        )
        if last > first:
            found[order[first:last]] |= _under(
                soup, ordered[first:last], soup[..., 2].min(), soup[..., 2].max()
            )
    return found[: len(cover.blades)], found[len(cover.blades) :]


@brief_kernel
def _under(soup: Float64Array, roots: Float64Array, north: float, south: float) -> BoolArray:
    found = np.zeros(len(roots), np.bool_)
    for n in range(len(roots)):
        x, z, low, high = roots[n, 0], roots[n, 2], math.inf, -math.inf
        for face in range(len(soup) if north <= z <= south else 0):
            a, b, c = triangle_of(soup, face)
            height = max(floor_height((a, b, c), x, z), floor_height((a, c, b), x, z))
            if height > -math.inf:
                low, high = min(low, height), max(high, height)
        found[n] = low < roots[n, 1] + _HEADROOM and high >= roots[n, 1]
    return found
