"""Rivers and landslides cut the land to its steady state, from a coarse grid to a fine one.

Under the stream-power law, a channel's steady slope is its steepness over the root of the area that it
drains. So a tree of flow gives every height in one pass, with no steps in time (Tzathas et al. 2024). The
tree is then found again from those heights, and so on.
"""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.runtime.kernels import kernel, u32
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.erosion.filters import blurred, resized
from headwater.world.terrain.erosion.flow import FlowTree, fill_pits, flow_tree, outlet_heights

_COARSEST = 40  # cells along the longer side, at least
_ROUNDS = (4, 9, 16, 24, 30)  # on the finest grid, the next, and so on
_HILLSLOPE = 6.0  # of the finest cells: the side of the area in which water has not yet cut a channel
_RELIEF_PER_STEEPNESS = 2.2  # about how high steady land stands, over its steepness
_LOWLAND = 0.04  # of the greatest relief: lower land is less steep for its height
_HEADROOM = 0.25  # of its relief, by which old land may grow before it is cut
_IDLE = 9.0  # times the square of its relief: the area under which the youngest land's streams have not cut
_TALUS = 0.7, 1.5  # the steepest gradients that soft and hard rock hold
_GENTLEST = 0.016  # about the least gradient of a hillside, which keeps the lowland clear of the sea
_DEEP_BASIN = 0.3  # of the whole relief: a deeper basin keeps a lake, where a shallower one is drained
_GAP_AREA, _GAP_DEPTH = 5e5, 0.25  # square metres that make a river; the share of old land that it has cut
_GAP_GRADIENT, _GAP_SLACK = 0.004, 30.0  # the least through a gorge; metres of silt that a basin may keep
LEAST_DROP = 1e-6
"""Metres from a cell to its receiver, which keep level ground draining."""


class Rock(NamedTuple):
    """What erosion is given, as grids of one size."""

    height: Float64Array
    age: Float64Array  # from 0, where only large rivers have cut down, to 1, where nothing old is left
    hardness: Float64Array  # from 0 to 1


class _Limits(NamedTuple):
    steepness: Float64Array  # metres: a channel's gradient times the root of its area
    idle: Float64Array  # square metres: a stream that drains less has not had time to cut down
    talus: Float64Array  # the steepest gradient
    ceiling: Float64Array  # the highest that the ground can be


def standing_water(height: Float64Array, sea_level: float) -> Float64Array:
    """Return the level at which water comes to rest: the sea's, or a lake's in a basin too deep to fill."""
    coarse = resized(height, _grid_sizes(height.shape)[-1], 0.0, 0)
    rim = fill_pits(np.maximum(coarse, sea_level), outlets_of(coarse, sea_level), 0.0)
    depth, level = rim - np.maximum(coarse, sea_level), np.full(coarse.shape, sea_level)
    while (deepest := depth.max()) > _DEEP_BASIN * np.ptp(np.maximum(coarse, sea_level)):
        basin = rim == rim.flat[depth.argmax()]
        level[basin & (depth > deepest / 4)] = coarse.flat[depth.argmax()] + deepest / 20
        depth[basin] = 0
    return resized(level, height.shape, 0.0, 0)


def outlets_of(height: Float64Array, base_level: Float64Array | float) -> BoolArray:
    """Return where water leaves a grid: at its border, and in standing water."""
    outlets = height <= base_level
    outlets[[0, -1]] = outlets[:, [0, -1]] = True
    return outlets


def _grid_sizes(finest: tuple[int, ...]) -> list[tuple[int, ...]]:
    sizes = [finest]
    while max(sizes[-1]) >= 2 * _COARSEST and min(sizes[-1]) > 4:
        sizes.append((sizes[-1][0] // 2 + 1, sizes[-1][1] // 2 + 1))
    return sizes


def incise(rock: Rock, spacing: float, water: Float64Array, seed: int) -> tuple[Float64Array, FlowTree]:
    """Return the eroded heights, and the drainage that cut them. Ground under `water` is left as it is."""
    sizes = _grid_sizes(rock.height.shape)
    base = _base_levels(resized(rock.height, sizes[-1], 0.0, 0), resized(water, sizes[-1], 0.0, 0), seed)
    height = None
    for level, size in reversed(list(enumerate(sizes))):
        coarse = Rock(*(resized(each, size, 0.0, 0) for each in rock)) if level else rock
        cell = spacing * (sizes[0][1] - 1) / (size[1] - 1)
        base_level = resized(water, size, 0.0, 0) if level else water
        outlets = outlets_of(coarse.height, base_level)
        height = coarse.height if height is None else resized(height, size, 0.35, seed + level)
        start = np.where(outlets, np.maximum(coarse.height, base_level), height)
        floor = resized(base, size, 0.0, 0)
        height, tree = cut_down(start, coarse, floor, outlets, level, cell, spacing, seed + level)
        inner = np.pad(height[1:-1, 1:-1], 1, "edge")
        height = np.where(coarse.height > base_level, np.minimum(height, inner), height)  # leave no rim
    return np.where(rock.height > water, np.asarray(height), rock.height), tree


def cut_down(
    start: Float64Array,
    rock: Rock,
    base: Float64Array,
    outlets: BoolArray,
    level: int,
    cell: float,
    finest: float,
    seed: int,
    greatest: float | None = None,
    gaps: bool = False,
    bias: Float64Array | None = None,
) -> tuple[Float64Array, FlowTree]:
    """Run the rounds of one level, whose cells are `cell` metres wide. Outlets keep their heights.

    The land drains down to about `base`. `greatest` is the relief of its highest part; by default, measured.
    With `gaps`, a river that rises behind a range cuts a gorge through it, and does not silt up its basin.
    Water chooses its way as if `bias` were added to the heights.
    """
    greatest = max(float((rock.height - base).max()), 0.0) if greatest is None else greatest
    height, limits = fill_pits(start, outlets, LEAST_DROP), _limits(rock, base, greatest)
    for _ in range(_ROUNDS[min(level, len(_ROUNDS) - 1)]):
        give_way()
        tree = flow_tree(
            height if bias is None else fill_pits(height + bias, outlets, LEAST_DROP), outlets, seed
        )
        own = limits._replace(ceiling=_with_gaps(tree, rock, base, limits.ceiling, cell)) if gaps else limits
        _relax(tree, own, cell, _HILLSLOPE * finest, height.ravel())
        _slump(height, limits.talus.reshape(height.shape), outlets, cell)
    return height, tree


def _base_levels(height: Float64Array, base_level: Float64Array, seed: int) -> Float64Array:
    """Return a smooth map of the heights that the land drains down to."""
    outlets = outlets_of(height, base_level)
    tree = flow_tree(fill_pits(height, outlets, LEAST_DROP), outlets, seed)
    ends = np.maximum(outlet_heights(tree, height), base_level)
    return (blurred(ends, max(height.shape) // 5) + ends.min()) / 2  # type: ignore[no-any-return]


@kernel
def _limits(rock: Rock, base: Float64Array, greatest: float) -> _Limits:
    height, age, hardness, floor = rock.height.ravel(), rock.age.ravel(), rock.hardness.ravel(), base.ravel()
    limits = _Limits(np.empty(age.size), np.empty(age.size), np.empty(age.size), np.empty(age.size))
    for n in range(age.size):
        relief = max(height[n] - floor[n], 0.0)
        uplift = relief * relief / (relief + _LOWLAND * greatest + 1e-9)
        limits.steepness[n] = (
            uplift * (0.4 + 1.2 * hardness[n]) * (0.3 + 0.7 * age[n]) / _RELIEF_PER_STEEPNESS
        )
        limits.idle[n] = _IDLE * (1 - age[n]) * relief * relief
        limits.talus[n] = _TALUS[0] + (_TALUS[1] - _TALUS[0]) * hardness[n] * hardness[n]
        limits.ceiling[n] = height[n] + _HEADROOM * relief * age[n] * age[n]
    return limits


@kernel
def _with_gaps(
    tree: FlowTree, rock: Rock, base: Float64Array, ceiling: Float64Array, cell: float
) -> Float64Array:
    """Return the ceilings, lowered along each river until it is under all of the land upstream."""
    height, age, floor, out = rock.height.ravel(), rock.age.ravel(), base.ravel(), ceiling.copy()
    for at in tree.order:
        if tree.area[at] * cell * cell > _GAP_AREA:
            out[at] = min(
                out[at], floor[at] + (height[at] - floor[at]) * (1 - _GAP_DEPTH * age[at]) + _GAP_SLACK
            )
            fall = _GAP_GRADIENT * tree.distance[at] * cell
            below = tree.receiver[at]
            out[below] = min(out[below], out[at] - min(fall, (out[at] - floor[at]) * fall / _GAP_SLACK))
    return out


@kernel
def _relax(tree: FlowTree, limits: _Limits, cell: float, hillslope: float, height: Float64Array) -> None:
    """Move each cell's drop to its receiver halfway to the steady one. That can make no pit."""
    drops, (steepness, idle, talus, ceiling) = np.empty(height.size), limits
    for n in range(drops.size):
        per_root = 1 / math.sqrt(tree.area[n] * cell * cell + hillslope * hillslope)
        channel = steepness[n] * (1 + idle[n] * per_root * per_root) * per_root
        channel += _GENTLEST * (0.15 + hillslope * per_root)
        # Debris cuts too, a little more as it gathers. Without that, faces at the talus would be facets.
        debris = talus[n] * (0.36 + 0.72 * hillslope * per_root + 0.5 * idle[n] / (idle[n] + 1e6))
        drops[n] = channel * debris / math.sqrt(channel * channel + debris * debris) * tree.distance[n] * cell
    for n in range(drops.size):
        drops[n] = (drops[n] + height[n] - height[u32(tree.receiver[n])]) / 2
    for index in range(drops.size):
        at = u32(tree.order[drops.size - 1 - index])
        below = u32(tree.receiver[at])
        if below != at:
            height[at] = max(min(height[below] + drops[at], ceiling[at]), height[below] + LEAST_DROP)


@kernel
def _slump(height: Float64Array, talus: Float64Array, outlets: BoolArray, cell: float) -> None:
    """Lower whatever stands too steeply over a neighbour, as a ridge does where its two sides disagree."""
    rows, columns = height.shape
    for way in (1, -1):
        for index in range(1, rows - 1):
            row = index if way > 0 else rows - 1 - index
            here, behind = height[row], height[row - way]
            for place in range(1, columns - 1):
                n = place if way > 0 else columns - 1 - place
                rise = 1.35 * talus[row, n] * cell
                lowest = min(
                    min(here[n - way], behind[n]) + rise, min(behind[n - 1], behind[n + 1]) + 1.414 * rise
                )
                if lowest < here[n] and not outlets[row, n]:
                    here[n] = lowest
