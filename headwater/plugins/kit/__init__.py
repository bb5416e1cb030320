"""The kit of meshes for landmarks: what a heightfield cannot hold."""

import functools
import math

import headwater as hw
from headwater.plugins.kit import buildings, people, rocks, town_houses, trees

_MAKERS = (
    *(rocks.arch, rocks.pillar, rocks.sea_stack, rocks.overhang, rocks.cave_mouth, rocks.floating_rock),
    *(buildings.bridge, trees.great_tree),
)
_house, _person = functools.cache(buildings.house), functools.cache(people.person)
_town_house = functools.cache(town_houses.town_house)
_cached = [functools.cache(make) for make in _MAKERS]  # since hot reloading remakes the world on every change


def kit(app: hw.Registry) -> None:
    for each in _cached:
        app.add_mesh(f"kit.{each.__name__}", each, radius=16 if each.__name__ == "bridge" else None)
    app.add_mesh("kit.house", _house, variants=3, radius=11)
    for length, depth, storeys in town_houses.SIZES:
        make = functools.partial(_town_house, length, depth, storeys)
        radius = math.hypot(length / 2, depth / 2, 3.1 * storeys + 7) + 1
        app.add_mesh(f"town.{length}x{depth}x{storeys}", make, len(town_houses.STYLES), radius=radius)
    app.add_mesh("person", _person, variants=people.VARIANTS)
