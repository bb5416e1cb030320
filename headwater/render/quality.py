"""What `low`, `medium` and `high` mean."""

import re
from typing import NamedTuple

from headwater.errors import HeadwaterError, unknown


class Quality(NamedTuple):
    name: str
    cell_pixels: float  # see `Viewer`
    samples: int  # for anti-aliasing
    window: tuple[int, int]


QUALITIES = {
    "low": Quality("low", 18.0, 0, (960, 540)),
    "medium": Quality("medium", 10.0, 2, (1280, 720)),
    "high": Quality("high", 7.0, 4, (1280, 720)),
}
_SOFTWARE = re.compile("llvmpipe|softpipe|swiftshader|software|basic render|gdi generic", re.IGNORECASE)


def choose_quality(name: str | None, renderer: str = "") -> Quality:
    """The named quality. By default it is `low` on a software renderer and `high` otherwise."""
    if name is None:
        name = "low" if _SOFTWARE.search(renderer) else "high"
    if name not in QUALITIES:
        raise HeadwaterError(unknown("quality", name, QUALITIES))
    return QUALITIES[name]
