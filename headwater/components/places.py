"""Roads, plots, settlements and places. They describe the terrain; changing one moves nothing."""

from dataclasses import dataclass

from headwater.arrays import Float64Array


@dataclass(frozen=True, eq=False, repr=False)
class Road:
    """The centre line and width of a road."""

    course: Float64Array  # (n, 3). Where it meets a river, it is at the height of the banks.
    width: float
    name: str

    def __repr__(self) -> str:
        return f"Road({self.name!r}, {len(self.course)} points, width={self.width:g})"


@dataclass(frozen=True, eq=False, repr=False)
class Plot:
    """An area that is painted with one layer, such as a field or a garden."""

    outline: Float64Array  # (n, 2): x and z, ending where it began
    holes: tuple[Float64Array, ...]
    layer: str
    name: str

    def __repr__(self) -> str:
        return f"Plot({self.name!r}, layer={self.layer!r})"


@dataclass(frozen=True)
class Settlement:
    """A named place, such as a hamlet."""

    name: str
    position: tuple[float, float, float]
    radius: float


@dataclass(frozen=True)
class Place:
    """Something worth finding, such as a summit, a waterfall or a ruin."""

    name: str
    kind: str
    position: tuple[float, float, float]
    radius: float = 30.0  # within which a walker has reached it
