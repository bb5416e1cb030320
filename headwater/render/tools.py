"""The tools of build mode: what each does where the cursor is."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from headwater.world.assembly.shape_factory import KIT
from headwater.world.editing import brushes
from headwater.world.editing.levels import level_at
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.shapes.kinds import Landmark
from headwater.world.terrain.shapes.volumes import Sphere
from headwater.world.terrain.terrain import Terrain

_RISE = 0.035  # how far a dab raises the ground, as a share of its radius
_LEVELS = {"as clicked": 0, "one up": 1, "one down": -1}


class Dab(NamedTuple):
    """One application of a tool."""

    terrain: Terrain
    position: tuple[float, float]
    radius: float
    option: str
    anchor: float  # the height where the drag began
    yaw: float  # of the view
    height: float  # of the ground under the cursor


class Tool(NamedTuple):
    """A button of the tool bar, and how to make its edit."""

    name: str
    make: Callable[[Dab], Any]
    options: Callable[[Terrain], Sequence[str]] = lambda _: ("",)
    flows: bool = False  # whether it repeats while the button is held still
    drags: bool = True


def _layers(terrain: Terrain) -> list[str]:
    return sorted(terrain.provider.layer_names, key=lambda name: (name != "path", name == "grass"))


def _kit(terrain: Terrain) -> list[str]:
    meshes = terrain.parts[Blueprint].catalogue.makers
    names = [name.removeprefix(KIT) for name in meshes if name.startswith(KIT)]
    return sorted(names, key=lambda name: name != "house")


def _set_level(dab: Dab) -> brushes.SetLevel:
    level = level_at(dab.terrain.parts, dab.anchor, _LEVELS[dab.option])
    return brushes.SetLevel(dab.position, level, dab.radius)


def _place(dab: Dab) -> Landmark:
    return Landmark(KIT + dab.option, dab.position, yaw=dab.yaw + 180, falloff=4)


def _dig(dab: Dab) -> Sphere:
    return Sphere((dab.position[0], dab.height, dab.position[1]), dab.radius, fill=dab.option == "fill")


TOOLS = (
    Tool("raise", lambda dab: brushes.Raise(dab.position, dab.radius, _RISE * dab.radius), flows=True),
    Tool("lower", lambda dab: brushes.Lower(dab.position, dab.radius, _RISE * dab.radius), flows=True),
    Tool("flatten", lambda dab: brushes.Flatten(dab.position, dab.radius, dab.anchor, 0.5), flows=True),
    Tool("smooth", lambda dab: brushes.Smooth(dab.position, dab.radius, 0.5), flows=True),
    Tool("paint", lambda dab: brushes.Paint(dab.position, dab.radius, dab.option), _layers),
    Tool("level", _set_level, lambda _: list(_LEVELS)),
    Tool("place", _place, _kit, drags=False),
    Tool("remove", lambda dab: brushes.RemoveLandmark(dab.position, dab.radius), drags=False),
    Tool("dig", _dig, lambda _: ["out", "fill"], drags=False),
)
