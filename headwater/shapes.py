"""Authored shapes in Python, for a `Recipe`'s `shapes`.

>>> import headwater as hw
>>> mesa = hw.shapes.Plateau(points=[(0, 0), (40, 0), (40, 40), (0, 40)], height=25, falloff=10)
"""

from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.shapes.kinds import (
    BiomeArea,
    Cliff,
    Coastline,
    Crowd,
    HeightPoints,
    Lake,
    Landmark,
    Paint,
    Place,
    Plateau,
    Playable,
    Plot,
    Ridge,
    River,
    Road,
    Settlement,
)
from headwater.world.terrain.shapes.volumes import Box, Sphere, Tunnel

__all__ = [  # noqa: RUF022, since the `shapes` plugin registers them in this order
    "Coastline",
    "Ridge",
    "HeightPoints",
    "Place",
    "Plateau",
    "Cliff",
    "Road",
    "River",
    "Lake",
    "BiomeArea",
    "Paint",
    "Playable",
    "Plot",
    "Landmark",
    "Settlement",
    "Crowd",
    "Sphere",
    "Box",
    "Tunnel",
    "Patch",
]
