"""What a game puts in the world: something to see, and something to bump into."""

from dataclasses import dataclass


@dataclass(slots=True)
class Model:
    """Draws the registered mesh of that name at the entity's `Transform`."""

    mesh: str
    variant: int = 0
    tint: tuple[float, float, float] | str = (1.0, 1.0, 1.0)  # multiplies, by up to 2; or "#rrggbb"
    visible: bool = True


@dataclass(slots=True)
class Collider:
    """Stops walkers and rays. It moves, turns and scales with the entity's `Transform`.

    It is a "box" or a "cylinder" of `size`, with the middle of its base at `offset`; or else the triangles of
    the registered `mesh`, moved by `offset`.
    """

    size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    shape: str = "box"
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mesh: str | None = None
    variant: int = 0
