"""What moves a model, and what is attached to one."""

import functools
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from headwater.components.packing import packed_but
from headwater.components.watching import Watched, log_change


@functools.partial(packed_but, loose=["clip", "previous"])
@dataclass
class Animation:
    """The clip that the entity's `Model` plays. Setting `clip` to another cross-fades to its start."""

    clip: str
    speed: float = 1.0
    loop: bool = True  # otherwise it holds its last pose
    _: KW_ONLY
    time: float = 0.0  # seconds into the clip
    fade: float = 0.2  # seconds that a cross-fade takes
    finished: bool = field(default=False, init=False)  # a clip that does not loop has reached its end
    previous: str | None = field(default=None, init=False)  # the clip that is fading out
    previous_time: float = field(default=0.0, init=False)
    previous_loops: bool = field(default=False, init=False)
    previous_share: float = field(default=0.0, init=False)  # of the pose, from 1 down to 0

    def __post_init__(self) -> None:
        self.previous = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "clip" and value != vars(self).get("clip", value):
            self._fade_to(value)
        if name in ("clip", "previous") and value != vars(self).get(name, self):
            log_change(self)
        object.__setattr__(self, name, value)

    def _fade_to(self, clip: str) -> None:
        is_return = clip == self.previous and self.previous_share > 0 and self.previous_loops
        resumed = self.previous_time if is_return else 0.0
        if is_return or self.previous_share <= 0.5:  # otherwise the clip before is still the one that shows
            self.previous, self.previous_time = self.clip, self.time
            self.previous_loops = self.loop and not self.finished
            self.previous_share = 1 - self.previous_share if is_return else 1.0
        self.time, self.finished = resumed, False


@dataclass(slots=True)
class Parent(Watched):
    """Attaches its entity to another, or to a `joint` of that one's model. Each step writes its `Transform`.

    The rest is its pose relative to that. Whatever is left out is taken from its `Transform` at first.
    """

    entity: int
    joint: str | None = None
    _: KW_ONLY
    position: tuple[float, float, float] | None = None
    rotation: tuple[float, float, float, float] | None = None
    scale: tuple[float, float, float] | None = None
