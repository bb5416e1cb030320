"""Choose the hamlets' sites, join them with roads, and lay each one out."""

import functools
import math
import warnings
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

import headwater as hw
from headwater.plugins.settlements.farmland import plan_fields
from headwater.plugins.settlements.layout import REACH, RING, Layout
from headwater.plugins.settlements.names import name_for

_COARSEST = 3.0  # metres along a cell, past which a lane would not show
_SQUARE = 9.0  # metres that must be flat before the ground is levelled
_NEAR_START = 130.0, 420.0, 700.0, 1000.0  # metres: the least distance, then each radius to search
_WEIGHTS = {"country": 2.0}


@dataclass
class Hamlets:
    count: Annotated[hw.Count, Le(400)] = 0  # the most that there will be
    spacing: Annotated[hw.Number, Ge(350), Le(100_000)] = 1500.0  # the least between them
    houses: tuple[Annotated[hw.Count, Le(40)], Annotated[hw.Count, Le(40)]] = (8, 14)  # fewest and most
    villagers: Annotated[hw.Number, Ge(0), Le(50)] = 1.6  # for each house
    roads: bool = True
    highest: hw.Number | None = None  # metres above the sea


def hamlets(planning: hw.Planning) -> list[Any]:
    settings, terrain = planning.resource(Hamlets), planning.terrain
    if not settings.count:
        return []
    if terrain.cell_size > _COARSEST:
        message = f"there are no hamlets, since they need a cell_size of {_COARSEST:g} or less"
        warnings.warn(f"{message}: set settings.hamlets.count = 0", hw.HeadwaterWarning, stacklevel=2)
        return []
    sites = _sites(planning, settings)
    places = [site.position[::2] for site in sites]
    if places and planning.has_start and math.dist(places[0], terrain.start[::2]) <= _NEAR_START[-1]:
        places.append(terrain.start[::2])
    network = hw.plan_roads(planning, places, width=4.5) if settings.roads and len(places) > 1 else []
    roads = [way for way in network if isinstance(way, hw.shapes.Road)]
    fields, built, names = list[Any](), list[Any](), list[str]()
    for site in sites:
        random = planning.rng(f"at {site.position[0]:.0f} {site.position[2]:.0f}")
        (x, _, z), (fewest, most) = site.position, sorted(settings.houses)
        around = planning.estimate(x + 150 * RING[:, 0], z + 150 * RING[:, 1])
        beside = "sea" if around.height.min() < terrain.sea_level else "land"
        names.append(name_for(random, "river" if around.bank_distance.min() < 50 else beside, names))
        layout = Layout(site.position, roads, network[len(roads) :], random)
        layout.build(fewest + int(random.random() * (most - fewest + 1)))
        fields += plan_fields(planning, layout, random)
        built += layout.shapes(names[-1], settings.villagers)
    return [*fields, *roads, *built, *network[len(roads) :]]


def _sites(planning: hw.Planning, settings: Hamlets) -> list[hw.Site]:
    """Return the hamlets' sites. The first is the best within a short walk of the start, if there is one."""
    first = list[hw.Site]()
    options: dict[str, Any] = {"radius": _SQUARE, "weights": _WEIGHTS, "spacing": settings.spacing}

    if not planning.has_start:
        where = functools.partial(_has_room, planning, allowed=np.True_, lenient=False)
        return hw.find_sites(planning, settings.count, where=where, **options)
    x, _, z = planning.terrain.start

    def in_ring(places: hw.Estimate, at: tuple[float, float], least: float, most: float = math.inf) -> Any:
        squared = (places.x - at[0]) ** 2 + (places.z - at[1]) ** 2
        return (squared > least * least) & (squared < most * most)

    def near_start(places: hw.Estimate, most: float) -> np.ndarray:
        allowed = in_ring(places, (x, z), _NEAR_START[0], most)
        return _has_room(planning, places, allowed, most > _NEAR_START[1])

    for most in _NEAR_START[1:]:
        region = hw.geometry.expand_region((x, z, x, z), most)
        where = functools.partial(near_start, most=most)
        first = first or hw.find_sites(planning, 1, region=region, where=where, **options)

    def elsewhere(places: hw.Estimate) -> np.ndarray:
        allowed = in_ring(places, (x, z), _NEAR_START[0])
        for site in first:
            allowed &= in_ring(places, site.position[::2], settings.spacing)
        return _has_room(planning, places, allowed, False)

    return first + hw.find_sites(planning, settings.count - len(first), where=elsewhere, **options)


def _has_room(planning: hw.Planning, places: hw.Estimate, allowed: Any, lenient: bool) -> np.ndarray:
    """Return whether the land round each place is dry and unclaimed, and can be levelled without a scar."""
    sea = planning.terrain.sea_level
    x0, z0, x1, z1 = hw.geometry.expand_region(planning.terrain.bounds or planning.region, -REACH - 20)
    allowed = allowed & (places.x > x0) & (places.x < x1) & (places.z > z0) & (places.z < z1)
    allowed &= planning.contains(places.x, places.z, 2 * REACH)
    allowed &= (places.water_distance > REACH + 15) & (places.height > sea + 1.8)
    if (highest := planning.resource(Hamlets).highest) is not None:
        allowed &= places.height < sea + highest
    height, at = places.height[allowed], np.flatnonzero(allowed)
    for dx, dz in [*(REACH * RING[::2]), *((REACH + 25) * RING[1::2])]:
        other = planning.estimate(places.x[at] + dx, places.z[at] + dz).height
        kept = (np.abs(other - height) < math.hypot(dx, dz) * (0.09 if lenient else 0.05)) & (other > sea + 1)
        height, at = height[kept], at[kept]
    if planning.shapes and at.size:
        grid = np.mgrid[-4:5, -4:5].reshape(2, -1).T * 22.0
        for dx, dz in [step for step in grid if math.hypot(*step) < REACH + 25]:
            at = at[planning.estimate(places.x[at] + dx, places.z[at] + dz).claim_distance > 15.9]
    allowed[:] = False
    allowed[at] = True
    return allowed  # type: ignore[no-any-return]
