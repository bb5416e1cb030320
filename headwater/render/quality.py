"""The quality presets: `low`, `medium` and `high`."""

import re
from typing import NamedTuple

from headwater.errors import HeadwaterError, unknown


class Quality(NamedTuple):
    name: str
    cell_pixels: float  # see `Viewer.cell_pixels`
    plants: float  # see `Viewer.plants`
    samples: int  # for anti-aliasing
    window: tuple[int, int]
    triangle_pixels: float  # a prop takes a coarser form once its radius squared, per triangle, is under this
    shadow_radii: tuple[float, ...]  # the radius of each cascade, in metres
    shadow_size: int  # texels along a map's side
    lamps: bool = True  # whether shaders are compiled with entities' lights, which slows a software renderer

    @property
    def fine(self) -> bool:
        """Whether shaders may take the time for finer detail."""
        return self.name != "low"

    @property
    def defines(self) -> dict[str, int]:
        return {"FINE": self.fine, "LAMPS": self.lamps}


QUALITIES = {
    "low": Quality("low", 28.0, 0.4, 0, (960, 540), 40.0, (70.0, 600.0), 1024, lamps=False),
    "medium": Quality("medium", 10.0, 0.75, 2, (1280, 720), 1.5, (50.0, 300.0, 2200.0), 1536),
    "high": Quality("high", 7.0, 1.0, 4, (1280, 720), 0.5, (40.0, 170.0, 800.0, 4000.0), 2048),
}
_SOFTWARE = re.compile("llvmpipe|softpipe|swiftshader|software|basic render|gdi generic", re.IGNORECASE)


def choose_quality(name: str | None, renderer: str = "") -> Quality:
    """Return the named quality. The default is `low` on a software renderer and `high` otherwise."""
    if name is None:
        name = "low" if _SOFTWARE.search(renderer) else "high"
    if not isinstance(name, str) or name not in QUALITIES:
        raise HeadwaterError(unknown("quality", name, QUALITIES))
    return QUALITIES[name]
