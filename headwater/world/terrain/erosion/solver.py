"""Erode a grid of heights: incision, then glaciers, flood plains and soil creep."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float32Array, Float64Array
from headwater.world.geometry.regions import label_regions
from headwater.world.terrain.erosion.deposits import lay_fans, lay_scree
from headwater.world.terrain.erosion.filters import gradients, softened
from headwater.world.terrain.erosion.flow import FlowTree, fill_pits, flow_tree
from headwater.world.terrain.erosion.incision import LEAST_DROP, Rock, incise, outlets_of, standing_water
from headwater.world.terrain.erosion.valleys import glaciate, lay_flood_plains

CREEP_ROUNDS = 6
_BARE = 0.62  # the gradient at which no soil is left to creep
_LARGEST_POCKET, _SILTED = 2e6, 1.5  # square metres; and the metres above the sea that it is filled to
_LEVELS = 2**15  # at least, in which heights are stored


@dataclass(frozen=True, eq=False)
class Eroded:
    """Eroded land, as three grids of one shape."""

    height: Float32Array  # metres
    flow: Float32Array  # the square metres that drain through each cell
    sediment: Float32Array  # metres deposited


class Conditions(NamedTuple):
    """The keys of `[erosion]` that act after incision, with their formulas read on the grid."""

    amount: Float64Array
    glaciers: Float64Array
    deposition: float
    drowning: float
    sea_level: float


def solve(rock: Rock, conditions: Conditions, spacing: float, seed: int) -> Eroded:
    """Erode a grid of at least 3 × 3 cells."""
    given, rock = (
        rock.height,
        rock._replace(height=without_pockets(rock.height, conditions.sea_level, spacing)),
    )
    water = standing_water(rock.height, conditions.sea_level)
    base_level = water - np.where(water == conditions.sea_level, conditions.drowning, 0)
    height, tree = incise(rock, spacing, base_level, seed)
    height, sediment = weather(height, tree, rock, rock.height > base_level, conditions, spacing)
    silted = without_pockets(height, conditions.sea_level, spacing)
    filled = fill_pits(silted, outlets_of(silted, water), LEAST_DROP)
    sediment = (sediment + filled - height) * conditions.amount
    height = given + (filled - given) * conditions.amount
    outlets = outlets_of(height, water)
    drained = filled if (conditions.amount == 1).all() else fill_pits(height, outlets, LEAST_DROP)
    flow = flow_tree(drained, outlets, seed).area.reshape(height.shape) * np.float32(spacing * spacing)
    step = math.ldexp(1, math.frexp(max(float(np.ptp(height)), 1e-6) / _LEVELS)[1] - 1)
    return Eroded(quantised(height, step), flow, quantised(sediment, 8 * step))


def weather(
    height: Float64Array,
    tree: FlowTree,
    rock: Rock,
    is_land: BoolArray,
    conditions: Conditions,
    spacing: float,
    creep: int = CREEP_ROUNDS,
) -> tuple[Float64Array, Float64Array]:
    """Return incised land after glaciers, deposits and some rounds of soil creep; and its sediment."""
    area = np.where(is_land, tree.area.reshape(height.shape) * np.float64(spacing * spacing), 0)
    if conditions.glaciers.any():
        height = glaciate(height, tree, area, conditions.glaciers, rock.hardness, spacing)
    if conditions.deposition:
        fall = (height.ravel() - height.ravel()[tree.receiver]).reshape(height.shape) / spacing
        height, sediment = lay_flood_plains(height, area, fall, conditions.deposition, spacing)
        del area, fall  # this is where erosion takes the most memory
        bare, height = height, lay_scree(lay_fans(height, tree, conditions.deposition, spacing), spacing)
        sediment += height - bare
        del bare
    else:
        sediment = np.zeros_like(height)
    soil = np.clip(1 - gradients(height) / (_BARE * spacing), 0.03, 1)
    soil *= np.maximum(soil, 0.5) * (height != rock.height)  # the untouched sea bed does not creep
    for _ in range(creep):
        height = softened(height, soil)
    return height, sediment


def without_pockets(height: Float64Array, sea_level: float, spacing: float) -> Float64Array:
    """Fill the small hollows under sea level that the sea does not reach, or rivers would end in them."""
    if not (wet := height <= sea_level).any():
        return height
    regions = label_regions(wet.ravel(), wet.shape[1]).reshape(wet.shape)
    is_pocket = np.bincount(regions.ravel()) < min(_LARGEST_POCKET / spacing**2, wet.size / 50)
    is_pocket[0] = is_pocket[regions[[0, -1]]] = is_pocket[regions[:, [0, -1]]] = False
    return np.where(is_pocket[regions], sea_level + _SILTED, height)


def quantised(grid: Float64Array, step: float) -> Float32Array:
    return (np.round(grid / step) * step).astype(np.float32)
