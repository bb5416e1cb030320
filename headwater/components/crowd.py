"""Many people, as arrays on one entity."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array


def _no_rows(*shape: int, dtype: type = np.float64) -> Callable[[], Any]:
    return lambda: np.zeros((0, *shape), dtype)


@dataclass(eq=False)
class Crowd:
    """A group of `count` agents who walk between `places`, as (x, z). Its next step fills the arrays."""

    places: Any
    count: int = 20
    _: KW_ONLY
    speed: float = 1.3  # metres a second; each agent is a little faster or slower
    rest: tuple[float, float] = (2.0, 14.0)  # seconds spent at a place
    wander: bool = True  # whether each then chooses another; if not, it stays until you change its goal
    margin: float = 30.0  # metres round the places that they may walk in
    wake_distance: float | None = None  # it sleeps unless a walker or a viewer is this near to that area
    mesh: str = "person"

    # A row for each agent. You may write to them.
    positions: Float64Array = field(default_factory=_no_rows(3))
    velocities: Float64Array = field(default_factory=_no_rows(2))
    goals: Int64Array = field(default_factory=_no_rows(dtype=np.int64))  # rows of `places`
    waits: Float64Array = field(default_factory=_no_rows())  # seconds of rest left, once it has arrived
    headings: Float64Array = field(default_factory=_no_rows(2))  # unit vectors
    walked: Float64Array = field(default_factory=_no_rows())  # metres
    stuck: Float64Array = field(default_factory=_no_rows())  # seconds without headway

    def __post_init__(self) -> None:
        self.mesh = self.mesh.as_posix() if isinstance(self.mesh, PurePath) else self.mesh
