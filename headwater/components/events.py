"""The built-in events."""

from dataclasses import dataclass

from headwater.arrays import Region


@dataclass(frozen=True)
class Started:
    """The world has been made, or loaded. Set a game up only if it was not `loaded`."""

    loaded: bool


@dataclass(frozen=True)
class Saved:
    """A save that a system asked for has been tried. `error` says why it failed, if it did."""

    path: str
    error: str | None = None


@dataclass(frozen=True)
class Clicked:
    """A button of the `Hud` has been pressed, or an `item` of a menu. That is None for leaving a menu."""

    key: str
    item: str | None = None
    step: int = 0  # −1 or 1 if the item was pressed with left or right, as to change a setting


@dataclass(frozen=True)
class Quit:
    """A request to close the window."""


@dataclass(frozen=True)
class WaterEntered:
    """A walker's feet have gone under the surface of the "sea", a "lake" or a "river"."""

    entity: int
    kind: str


@dataclass(frozen=True)
class WaterLeft:
    """A walker's feet have come out of the water."""

    entity: int
    kind: str


@dataclass(frozen=True)
class BiomeChanged:
    """A walker has entered another biome. `previous` is None on its first step."""

    entity: int
    biome: str
    previous: str | None


@dataclass(frozen=True)
class PlaceReached:
    """A walker has come within the radius of `place`, which is the entity of a `Place`."""

    entity: int
    place: int


@dataclass(frozen=True)
class Arrived:
    """A walker has reached the end of its `Route`, which has been removed."""

    entity: int


@dataclass(frozen=True)
class Stuck:
    """A walker has made no headway along its `Route` for two seconds. It keeps trying."""

    entity: int


@dataclass(frozen=True)
class AreaEntered:
    """A square of the world's fixed grid has come within a viewer's `area_rings`."""

    entity: int
    area: tuple[int, int]
    region: Region


@dataclass(frozen=True)
class AreaLeft:
    """A square of the world's fixed grid is no longer within a viewer's `area_rings`."""

    entity: int
    area: tuple[int, int]
    region: Region
