"""Make the `River` and `Lake` components from a water plan."""

from collections.abc import Iterator

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.water import Lake, River
from headwater.world.geometry.piecewise import piecewise_linear
from headwater.world.geometry.polylines import lengths
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import Pond, Stream

_FALL_CLEARANCE = 0.4  # of `Gauge.pitch`: the mesh puts a wall only within a cell of the plan's


def water_components(
    network: WaterNetwork, relief: Relief, entities: list[int], names: Iterator[str]
) -> list[River | Lake]:
    """Return a component for each water of the plan. `entities` has their ids, and `names` the rivers'."""

    def entity(index: int | None) -> int | None:
        return None if index is None else entities[index]

    trails = iter(network.plan.trails)
    components: list[River | Lake] = []
    for water in network.plan.waters:
        give_way()
        if isinstance(water, Pond):
            bank = relief.terraced(np.array([water.floor]), np.array([water.cliff]))[0]
            level = float(bank - network.gauge.freeboard)
            outline = _with_y(water.outline[:-1], level)
            components.append(Lake(outline, level, entity(water.outlet), water.pool))
            continue
        trail = next(trails) if water.main else None
        kept, falls = _find_falls(network, relief, water)
        river = River(
            course=_with_y(water.xz, water.level)[kept],
            width=2 * water.half_width[kept],
            depth=water.depth[kept],
            falls=falls,
            main=water.main,
            source=entity(water.source),
            into=entity(water.into),
            trail=_with_y(trail.xz, trail.floor) if trail else None,
            name=next(names),
        )
        components.append(river)
    return components


def _with_y(xz: Float64Array, y: Float64Array | float) -> Float64Array:
    return np.insert(xz, 1, y, axis=1)


def _find_falls(network: WaterNetwork, relief: Relief, stream: Stream) -> tuple[np.ndarray, Float64Array]:
    """Return a mask of the points that are clear of any brink, and each fall's x, top level, z and drop."""
    edges = relief.terrace_edges
    kept, falls = np.ones(len(stream.xz), np.bool_), []
    walls, steps = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    passed = np.searchsorted(walls, stream.floor, "right")
    for at in np.flatnonzero((passed[:-1] != passed[1:]) & (stream.cliff[:-1] > 0)):
        wall, drop = walls[passed[at + 1]], steps[passed[at + 1]] * stream.cliff[at]
        x, z = (
            piecewise_linear(-wall, -stream.floor[at : at + 2], axis) for axis in stream.xz[at : at + 2].T
        )
        kept[at : at + 2] = lengths(stream.xz[at : at + 2] - (x, z)) > _FALL_CLEARANCE * network.gauge.pitch
        falls.append((x, wall + drop / 2 - network.gauge.freeboard, z, drop))
    return kept, np.array(falls).reshape(-1, 4)
