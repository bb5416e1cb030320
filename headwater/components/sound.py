"""What is heard."""

import functools
import os
from dataclasses import KW_ONLY, dataclass
from typing import Any

from headwater.components.packing import packed_but
from headwater.components.watching import log_change


@functools.partial(packed_but, loose=["file"])
@dataclass
class Sound:
    """A sound file that plays at its entity, or everywhere if that has no `Transform`."""

    file: str
    volume: float = 1.0
    loop: bool = False
    range: float = 30.0  # metres, at which it has faded to nothing
    _: KW_ONLY
    time: float = 0.0  # seconds since it began; set it to 0 to play it again

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "file":
            value = os.fspath(value) if isinstance(value, os.PathLike) else value
            if value != vars(self).get("file", value):
                self.time = 0.0
            log_change(self)
        object.__setattr__(self, name, value)


@dataclass(slots=True)
class Ambience:
    """The resource that holds the volume of each of the world's own sounds. It is not saved."""

    rivers: float = 1.0
    falls: float = 1.0
    surf: float = 1.0
    wind: float = 1.0
    birds: float = 1.0
    footsteps: float = 1.0
