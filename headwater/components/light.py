"""A lamp."""

from dataclasses import dataclass

from headwater.components.watching import Watched


@dataclass(slots=True)
class Light(Watched):
    """A point light at the entity's `Transform`. It casts no shadow."""

    color: tuple[float, float, float] | str = (1.0, 0.7, 0.4)  # linear, from 0 to 1; or sRGB as "#rrggbb"
    range: float = 12.0  # metres, at which it has faded to nothing
    intensity: float = 1.0  # at 1, what is close by is about as bright as by day
