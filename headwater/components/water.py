"""Rivers and lakes. They describe the terrain; changing one moves no water."""

from dataclasses import dataclass

import numpy as np

from headwater.arrays import Float64Array


@dataclass(frozen=True, eq=False, repr=False)
class River:
    """One watercourse, from its source to its mouth."""

    course: Float64Array  # (n, 3): x, water level and z, from source to mouth
    width: Float64Array  # (n,), from one water's edge to the other
    depth: Float64Array  # (n,), in the middle
    falls: Float64Array  # (k, 4): the x, water level and z of each brink, and its drop
    main: bool  # otherwise it is a tributary, or a lake's outlet
    source: int | None  # the `Lake` entity that it leaves; None if it rises in a spring
    into: int | None  # the `River` or `Lake` entity that it ends in; None for the sea
    trail: Float64Array | None  # (m, 3): the footpath beside a main river, from source to mouth
    name: str = ""

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.course[:, ::2], axis=0), axis=1).sum())

    def __repr__(self) -> str:
        return f"River({self.name!r}, main={self.main}, length={self.length:.0f}, falls={len(self.falls)})"


@dataclass(frozen=True, eq=False, repr=False)
class Lake:
    """One body of still fresh water."""

    outline: Float64Array  # (n, 3): x, water level and z, once round the shore
    level: float
    outlet: int | None  # the `River` entity that drains it; None if nothing does
    pool: bool  # it is the small pool at a main river's source

    def __repr__(self) -> str:
        return f"Lake(level={self.level:.2f}, pool={self.pool})"
