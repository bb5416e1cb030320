"""Heights of the ground, by which a later build can tell that it would make the same land."""

from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array, Region, coordinates
from headwater.errors import HeadwaterError
from headwater.world.snapshots.arrays import pack_array, unpack_array
from headwater.world.terrain import Terrain
from headwater.world.water.shapes import Stream

TOLERANCE = 0.01
"""Metres."""
_SPREAD, _BY_WATER, _BY_ENTITIES, _BY_SHAPES = 48, 24, 96, 48  # points of each kind, at most
_MOST = 4096
_ENDLESS_REACH = 20_000.0


def take_fingerprint(terrain: Terrain, positions: Float64Array, edits: list[Region]) -> list[Any]:
    """All over the world, beside its rivers, in its shapes and `edits`, and under some `positions`."""
    land, steps = terrain.source.land, np.arange(1, _SPREAD + 1)[:, None]
    low, high = np.reshape(np.clip(terrain.source.grid.bounds, -_ENDLESS_REACH, _ENDLESS_REACH), (2, 2))
    spread = low + (high - low) * (steps * np.array([0.7548776662, 0.5698402910]) % 1)
    banks = [
        w.xz[len(w.xz) // 2] + 0.9 * w.half_width.mean()
        for w in land.water.plan.waters
        if isinstance(w, Stream)
    ]
    boxes = np.vstack([land.shaper.table.rows["box"], *edits])
    shapes = boxes[np.isfinite(boxes).all(axis=1)].reshape(-1, 2, 2).mean(axis=1)
    under = positions[(np.abs(positions) <= MAX_COORDINATE).all(axis=1), ::2]
    kinds = (banks, _BY_WATER), (shapes, _BY_SHAPES), (under, _BY_ENTITIES)
    points = np.vstack(
        [spread, *(np.reshape(each[:: len(each) // most + 1], (-1, 2)) for each, most in kinds)]
    )
    rows = np.column_stack([points, terrain.sample(*points.T).height])
    return pack_array(rows[np.isfinite(rows[:, 2])])


def check_fingerprint(terrain: Terrain, packed: Any) -> None:
    rows = coordinates("the fingerprint", unpack_array(packed))
    if rows.ndim != 2 or rows.shape[1] != 3 or len(rows) > _MOST:
        raise ValueError(f"the fingerprint has the shape {rows.shape}")
    gaps = np.nan_to_num(np.abs(terrain.sample(rows[:, 0], rows[:, 1]).height - rows[:, 2]), nan=np.inf)
    if gaps.max(initial=0) > TOLERANCE:
        x, z, _ = rows[gaps.argmax()]
        raise HeadwaterError(
            f"its ground would now differ at {(gaps > TOLERANCE).sum()} of {len(rows)} recorded places, "
            f"by {gaps.max():.3g} m at x = {x:.0f}, z = {z:.0f}. Use the plugins and the Headwater that "
            "saved it, or accept that with check_ground=False or --any-ground."
        )
