"""A lamp."""

import re
from dataclasses import dataclass

from headwater.arrays import vector
from headwater.components.watching import Watched
from headwater.errors import HeadwaterError, number

MOST_RANGE = 1000.0


@dataclass(slots=True)
class Light(Watched):
    """A point light at the entity's `Transform`. It casts no shadow."""

    color: tuple[float, float, float] | str = (1.0, 0.7, 0.4)  # linear, from 0 to 1; or sRGB as "#rrggbb"
    range: float = 12.0  # metres, at which it has faded to nothing
    intensity: float = 1.0  # at 1, what is close by is about as bright as by day

    def __post_init__(self) -> None:
        check_light(self)


def check_light(light: Light) -> None:
    number("a light's range", light.range, 0, MOST_RANGE)
    number("a light's intensity", light.intensity, 0, 1e6)
    if isinstance(color := light.color, str):
        is_valid = bool(re.fullmatch(r"#?[0-9a-fA-F]{6}", color.strip()))
    else:
        is_valid = all(0 <= part <= 1 for part in vector("color", color, 3).tolist())
    if not is_valid:
        raise HeadwaterError(f'its color is three numbers from 0 to 1, or "#rrggbb"; not {color!r:.80}')
