"""Scatter rules, packed into the table that the kernels read."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float64Array
from headwater.world.recipes.layer import MOST_LAYERS
from headwater.world.recipes.scatter_rule import EVERY_OTHER, Scatter
from headwater.world.runtime.seeds import Seed, derive
from headwater.world.terrain.scatter.catalogue import Catalogue

STEEPEST = 0.25
"""The smallest upward part of a normal that anything roots on. What is steeper is a wall."""

RULE = np.dtype(
    [
        ("index", "i8"),
        ("seed", "i8"),
        ("variants", "i8"),
        ("patch_size", "f8"),
        ("patch_cover", "f8"),
        ("layers", "f8", MOST_LAYERS),
        ("upward", "f8", 2),  # the range of the normal's upward part
        ("height", "f8", 2),
        ("water_distance", "f8", 2),
        ("wade", "f8"),
        ("clearance", "f8"),
        ("scale", "f8", 2),
        ("stretch", "f8"),
        ("tint", "f8", (2, 3)),
        ("lean", "f8"),
        ("wash", "f8", 3),
        ("wash_strength", "f8"),
    ]
)
Rules = NDArray[Any]


def tabulate(catalogue: Catalogue, seed: Seed, sea_level: float) -> Rules:
    rules, spare = catalogue.rules, MOST_LAYERS - len(catalogue.layers)
    table = np.zeros(len(rules), RULE)
    for index, (rule, row) in enumerate(zip(rules, table, strict=True)):
        # Rounded, since the last bit of a cosine differs between machines.
        flattest, steepest = (round(math.cos(math.radians(angle)), 9) for angle in rule.slope)
        derived = {
            "index": index,
            "seed": derive(seed, "scatter", rule.name),
            "variants": catalogue.variants(rule),
            "layers": [rule.layers.get(name, 0.0) for name in catalogue.layers] + [0.0] * spare,
            "upward": (max(steepest, STEEPEST), flattest + 1e-9),
            "height": np.add(rule.height, sea_level),
        }
        for name in RULE.names or ():
            row[name] = derived[name] if name in derived else getattr(rule, name)
    return table


def biome_chances(rules: Sequence[Scatter], biomes: Sequence[str]) -> Float64Array:
    """Return each rule's chance in each biome, as [rule, biome]."""
    chances = [[r.biomes.get(name, r.biomes.get(EVERY_OTHER, 0.0)) for name in biomes] for r in rules]
    return np.array(chances).reshape(len(rules), len(biomes))
