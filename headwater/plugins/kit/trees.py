"""A tree that can be seen from across a valley."""

import numpy as np

import headwater as hw
from headwater.plugins.plants.canopy import Foliage
from headwater.plugins.plants.trees import Trunk, build_tree, spiral_points


def great_tree(_: int) -> hw.Mesh:
    """Return an oak 27 m high and 34 m across."""
    random, up = np.random.default_rng(7), np.linspace(0.0, 1.0, 44) ** 1.3
    centres = spiral_points(random, 13.5 * np.sqrt(1.01 - up**2), 10.5 + 14 * up, 0.8)
    radii = random.uniform(3.0, 4.6, len(up))
    lobes = np.vstack([np.column_stack([centres, radii, 0.62 * radii]), (0, 18, 0, 7, 3.5)])
    foliage = Foliage("#2a5230", "#93ad48", (0.72, 0.42), 22_000, 0.35, 0.3)
    return build_tree(random, Trunk("#453b31", "#80735c", 1.7, 19.0, 0.6, steep=0.42), lobes, foliage, 22)
