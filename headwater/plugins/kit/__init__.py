"""The kit of meshes for landmarks: what a heightfield cannot hold."""

import functools

import headwater as hw
from headwater.plugins.kit import buildings, people, rocks, trees

_MAKERS = (
    *(rocks.arch, rocks.pillar, rocks.sea_stack, rocks.overhang, rocks.cave_mouth, rocks.floating_rock),
    *(buildings.bridge, trees.great_tree),
)
_house, _person = functools.cache(buildings.house), functools.cache(people.person)
_cached = [functools.cache(make) for make in _MAKERS]  # since hot reloading remakes the world on every change


def kit(app: hw.Registry) -> None:
    for make in _cached:
        app.add_mesh(f"kit.{make.__name__}", make, radius=16 if make.__name__ == "bridge" else None)
    app.add_mesh("kit.house", _house, variants=3, radius=11)
    app.add_mesh("person", _person, variants=people.VARIANTS)
