"""The shapes and the water of all provinces, behind the interfaces that a bounded world's have.

Each province's stay in its own land, so they are simply applied in turn.
"""

from collections.abc import Callable, Sequence

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Region
from headwater.components.surface import TriangleIndex, WaterSurface
from headwater.world.fields.grids import Samples
from headwater.world.fields.windows import Windows
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.climate.water_distance import FARTHEST, WaterDistance
from headwater.world.terrain.provinces.atlas import Atlas
from headwater.world.terrain.provinces.store import Provinces, Where
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.carving import NO_VALLEY, PATH, PULL, SHORE
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import WaterPlan


class JoinedShaper(Shaper):
    """The recipe's shapes, and after them those of the provinces."""

    def __init__(self, recipe: Shaper, provinces: Provinces) -> None:
        vars(self).update(vars(recipe), sculpts=True)
        self._recipe, self._provinces = recipe, provinces

    def layers(self, where: Region | Callable[[], Float64Array]) -> Sequence[Shaper]:
        near = self._provinces.near(where() if callable(where) else where)
        return [self._recipe, *(each.shaper for each in near)]

    def shaped(self, points: Float64Array, heights: Float64Array, only_coast: bool = False) -> Float64Array:
        for layer in self.layers(lambda: points):
            heights = layer.shaped(points, heights, only_coast)
        return heights

    def impose_biomes(self, points: Float64Array, weights: Float64Array) -> None:
        for layer in self.layers(lambda: points):
            layer.impose_biomes(points, weights)

    def claim_distance(self, points: Float64Array) -> Float64Array:
        return np.min([each.claim_distance(points) for each in self.layers(lambda: points)], axis=0)  # type: ignore[no-any-return]

    def boxes(self, region: Region) -> Float64Array:
        return np.vstack([layer.boxes(region) for layer in self.layers(region)])


class JoinedWater(WaterNetwork):
    """The provinces' rivers and lakes. Its own plan is empty, and it measures no further than FARTHEST."""

    def __init__(self, settings: Settings, terrace_edges: Float64Array, provinces: Provinces) -> None:
        super().__init__(WaterPlan(), settings, terrace_edges)
        self._provinces = provinces

    def layers(self, where: Where) -> Sequence[WaterNetwork]:
        return [each.water for each in self._provinces.near(where)]

    def valley(self, samples: Samples) -> Float64Array:
        return _joined([each.valley(samples) for each in self.layers(samples.region(0.0))])

    def valleys(self, windows: Windows) -> Float64Array:
        return _joined([each.valleys(windows) for each in self.layers(windows.middles())])

    def with_ribbons(self, water: WaterSurface, ground: TriangleIndex, square: Region) -> WaterSurface:
        for each in self.layers(square):
            water = each.with_ribbons(water, ground, square)
        return water

    def river_distance(self, points: Float64Array, most: float = np.inf) -> Float64Array:
        return self._least(WaterNetwork.river_distance, points, most)

    def lake_distance(self, points: Float64Array, most: float) -> Float64Array:
        return self._least(WaterNetwork.lake_distance, points, most)

    def rasterise(self, nodes: Samples, reach: float, planes: Float32Array) -> None:
        for each in self.layers(nodes.region(0.0)):
            each.rasterise(nodes, reach, planes)

    def _least(self, measure: Callable[..., Float64Array], points: Float64Array, most: float) -> Float64Array:
        least = np.full(points.shape[1], most := min(most, FARTHEST))
        for each in self.layers(points):
            np.minimum(least, measure(each, points, most), out=least)
        return least


class JoinedWaterDistance(WaterDistance):
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas

    def at(self, points: Float64Array) -> Float64Array:
        return self._atlas.read("water_distance", points[0], points[1])


def _joined(valleys: list[Float64Array]) -> Float64Array:
    """Return the planes of whichever valley has the greater hold on each cell."""
    first, *others = [each for each in valleys if each.size] or [NO_VALLEY]
    for other in others:
        nearer = (other[..., SHORE] < first[..., SHORE]) | (other[..., PATH] < first[..., PATH])
        chosen = nearer | (other[..., PULL] > first[..., PULL])
        first[chosen] = other[chosen]
    return first
