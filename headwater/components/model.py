"""What a game puts in the world: something to see, and something to bump into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from headwater.arrays import vector
from headwater.components.watching import Watched
from headwater.errors import HeadwaterError, number

MAX_TINT = 2.0


@dataclass(slots=True)
class Model(Watched):
    """The registered mesh, or the glTF file, that is drawn at the entity's `Transform`."""

    mesh: str
    variant: int = 0
    tint: tuple[float, float, float] | str = (1.0, 1.0, 1.0)  # multiplies, by up to 2; or "#rrggbb"
    visible: bool = True
    yaw: float | None = None  # degrees that it is turned; by default 180 for a file on a `Walker`, or else 0

    def __post_init__(self) -> None:
        if not isinstance(self.tint, str):
            tint_factors(self.tint)


def yaw_of(model: Model, is_file: bool, walks: bool) -> float:
    """Return the degrees that a model is turned. A glTF character faces +z, but a walker goes along −z."""
    return 180.0 * (is_file and walks) if model.yaw is None else number("yaw", model.yaw)


def tint_factors(tint: Any) -> Sequence[float]:
    """Return the three checked factors of a tint that is given as numbers."""
    is_plain = type(tint) is tuple and len(tint) == 3 and all(type(part) is float for part in tint)
    factors: Sequence[float] = tint if is_plain else vector("tint", tint, 3).tolist()
    if not all(0 <= factor <= MAX_TINT for factor in factors):
        raise HeadwaterError(
            f'a tint is three factors from 0 to {MAX_TINT:g}, or "#rrggbb"; not {tint!r:.80}'
        )
    return factors


@dataclass(slots=True)
class Collider(Watched):
    """A solid that stops walkers and rays. It moves, turns and scales with the entity's `Transform`.

    It is a "box" or a "cylinder" of `size`, with the middle of its base at `offset`; or else the triangles of
    `mesh`, a registered one or a glTF file, moved by `offset`.
    """

    size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    shape: str = "box"
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mesh: str | None = None
    variant: int = 0
