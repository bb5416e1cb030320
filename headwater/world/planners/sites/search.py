"""Find building sites: screen candidates on the fields, and then confirm them on the real surface."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import BoolArray, Float64Array, Region, as_region
from headwater.components.places import Plot
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.geometry.aabb import grown
from headwater.world.planners.sites.criteria import Criterion, evaluate_on, score_places, with_weights
from headwater.world.planners.sites.estimate import Estimate, TerrainSummary
from headwater.world.planners.sites.site_check import Plots, confirmed_height
from headwater.world.terrain.chunks.overview import CLAIM, FRESH
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.carving import FAR

_ENDLESS_REACH = 3000.0  # metres round the start
_ASHORE = 0.3  # metres above the sea
_TOLERANCE = 2.0  # on the gradient: terraces are flatter than the slope that they are cut from
_TRIES, _TRIES_PER_SITE = 300, 40  # confirmations, and more for each site wanted


@dataclass(frozen=True)
class Site:
    """A disc of dry, unclaimed, flat ground, as `find_sites` returns it."""

    position: tuple[float, float, float]
    score: float  # from 0 to 1: the weighted mean of its parts
    parts: dict[str, float]
    radius: float


class _Criteria(Protocol):
    criteria: dict[str, Criterion]


class HasCriteria(Protocol):
    """A world, or one that is being planned."""

    @property
    def registry(self) -> _Criteria: ...

    @property
    def terrain(self) -> Terrain: ...


def default_region(terrain: Terrain) -> Region:
    """Return the playable area's bounding box, or else the world's; round the start if that is endless."""
    region = terrain.parts[Shaper].playable(terrain.provider.grid.bounds)
    return region if math.isfinite(region[0]) else grown(terrain.start[::2] * 2, _ENDLESS_REACH)


class Screening:
    """The coarse pass of a site search, which filters and scores a region's candidates."""

    def __init__(
        self,
        world: HasCriteria,
        region: ArrayLike | None,
        radius: float,
        max_slope: float,
        weights: Mapping[str, float] | None,
    ) -> None:
        if not hasattr(getattr(world, "registry", None), "criteria"):
            raise HeadwaterError(f"the first argument is a World, not {world!r:.80}")
        self._provider, self._criteria = (
            world.terrain.provider,
            with_weights(world.registry.criteria, weights),
        )
        self.radius = number("radius", radius, 0.1, 100 * self._provider.grid.cell_size)
        self.gradient = round(math.tan(math.radians(number("max_slope", max_slope, 0.1, 45))), 9)
        wanted = default_region(world.terrain) if region is None else as_region(region)
        if (clipped := self._provider.grid.clip(wanted)) is None:
            raise HeadwaterError(
                f"the region {wanted} lies outside the world, whose bounds are {world.terrain.bounds}"
            )
        self.region, self.summary = clipped, TerrainSummary(self._provider, clipped, 0.8 * self.radius)

    def candidates(self) -> Float64Array:
        """Return the nodes that might be sites, as a (2, n) array of x and z."""
        points, (low, high) = self.summary.overview.points(), np.reshape(self.region, (2, 2, 1))
        points = points[:, ((points >= low) & (points <= high)).all(axis=0)]
        points = points if points.size else (low + high) / 2
        return points[:, self.could_be_site(points)]

    def could_be_site(self, points: Float64Array) -> BoolArray:
        """Return a mask of the points that look dry, flat, unclaimed and in play."""
        overview, places = self.summary.overview, Estimate(self.summary, points)
        low, high = np.reshape(grown(self._provider.grid.bounds, -self.radius), (2, 2, 1))
        free: BoolArray = ((points >= low) & (points <= high)).all(axis=0)
        free &= places.height > self._provider.sea_level + _ASHORE
        free &= places.gradient < _TOLERANCE * self.gradient
        free &= overview.between(overview.planes[FRESH], points) > min(self.radius, 0.99 * FAR)
        free &= overview.between(overview.planes[CLAIM], points) > min(self.radius, 0.99 * FARTHEST_CLAIM)
        free &= self._provider.grid.owns(points, self.radius)
        return free & ~self._provider.parts[Shaper].is_out_of_play(np.ascontiguousarray(points))

    def score(self, points: Float64Array) -> tuple[Float64Array, dict[str, Float64Array]]:
        return score_places(self._criteria, Estimate(self.summary, points))

    def chart(self, points: Float64Array) -> Float64Array:
        """Return the score at any points, or NaN where there can be no site."""
        scores, possible = np.full(points.shape[1], np.nan), self.could_be_site(points)
        scores[possible] = self.score(points[:, possible])[0]
        return scores


def find_sites(
    world: HasCriteria,
    count: int = 10,
    radius: float = 12.0,
    *,
    spacing: float | None = None,
    region: ArrayLike | None = None,
    weights: Mapping[str, float] | None = None,
    max_slope: float = 6.0,
    where: Callable[[Estimate], ArrayLike] | None = None,
) -> list[Site]:
    """Return up to `count` discs of dry, unclaimed, flat ground, the best first.

    They are `spacing` apart, by default 8 radii. `where` says which of an `Estimate`'s places are allowed.
    """
    count = whole_number("count", count, 0, 100_000)
    screening = Screening(world, region, radius, max_slope, weights)
    radius, terrain, points = screening.radius, world.terrain, screening.candidates()
    spacing = number("spacing", 8 * radius if spacing is None else spacing, 0)
    if where is not None:
        points = points[:, evaluate_on("where", where, Estimate(screening.summary, points)) > 0]
    scores, parts = screening.score(points)
    middle = np.reshape(screening.region, (2, 2, 1)).mean(axis=0)
    order = np.lexsort((((points - middle) ** 2).sum(axis=0), -scores))  # of equals, the most central
    order, sites, plots = (
        order[~np.isnan(scores[order])],
        list[Site](),
        Plots(terrain.marks(Plot, grown(screening.region, radius))),
    )
    remaining = points[:, order]
    for _ in range(_TRIES + _TRIES_PER_SITE * count):
        if len(sites) == count or not order.size:
            break
        x, z = remaining[:, 0].tolist()
        y = None if plots.touch(x, z, radius) else confirmed_height(terrain, x, z, radius, screening.gradient)
        if y is not None:
            own = {name: float(part[order[0]]) for name, part in parts.items()}
            sites.append(Site((x, y, z), float(scores[order[0]]), own, radius))
        gap = max(radius / 2 if y is None else spacing, 1e-3)
        kept = (remaining[0] - x) ** 2 + (remaining[1] - z) ** 2 >= gap**2
        order, remaining = order[kept], remaining.compress(kept, axis=1)
    return sites
