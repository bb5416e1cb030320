"""A world's eroded land: the grids that a blueprint keeps, and the fields that read them."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.graph import Field
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.nodes import call, ref
from headwater.world.recipes.settings import Erosion, Settings
from headwater.world.runtime.kernels import acquire_gil, brief_kernel, release_gil_if
from headwater.world.terrain.erosion import exposure
from headwater.world.terrain.erosion.filters import gradients
from headwater.world.terrain.erosion.gullies import gullies_at
from headwater.world.terrain.erosion.solver import Eroded
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT

RESULTS = "flow", "sediment", "gradient", "rain", "shelter"
"""The fields that only eroded land has."""

_DEFAULT_POINTS, _FEWEST_CELLS = 768, 4  # along the world's longer side; between two points
_FEW_POINTS = 16_384  # for which reading a grid keeps the GIL
_FLOW_BITS = 0xFFF00000  # flow is kept to an eighth, which packs far smaller


@dataclass(frozen=True, eq=False)
class ErodedLand:
    """The solved grids."""

    spacing: float
    height: Float32Array
    flow: Float32Array
    sediment: Float32Array
    centre: tuple[float, float] = field(default=(0.0, 0.0), kw_only=True)
    weather: dict[str, Float32Array] = field(default_factory=dict, kw_only=True)  # given, or made when read

    @classmethod
    def of(cls, eroded: Eroded, spacing: float, centre: tuple[float, float] = (0.0, 0.0)) -> "ErodedLand":
        flow = (eroded.flow.view(np.uint32) & np.uint32(_FLOW_BITS)).view(np.float32)
        return cls(spacing, eroded.height, flow, eroded.sediment, centre=centre)

    @property
    def nbytes(self) -> int:
        return (4 + len(self.weather)) * self.height.nbytes

    @cached_property
    def gradient(self) -> Float32Array:
        """The rise for each metre."""
        return (gradients(self.height.astype(np.float64)) / self.spacing).astype(np.float32)

    def fields(self, settings: Settings, nodes: dict[str, Any]) -> dict[str, Field]:
        """Return the height's field and those of RESULTS. The functions that they call go in `nodes`."""
        erosion = cast(Erosion, settings.erosion)
        if "rain" not in self.weather:
            self.weather["rain"] = exposure.rainfall(
                self.height, self.spacing, erosion.wind, settings.sea_level
            )
        if "shelter" not in self.weather:
            self.weather["shelter"] = exposure.shelter(self.height, self.spacing)
        names = {name: name for name in RESULTS} | ({} if erosion.surveyed else {SMOOTH_HEIGHT: "height"})
        nodes |= {f"(eroded.{name})": partial(self.read, name) for name in names.values()}
        return {field: call(f"(eroded.{name})", ref("x"), ref("z")) for field, name in names.items()}

    def read(self, name: str, x: Float64Array, z: Float64Array) -> Float64Array:
        """Return one of the grids at some points."""
        if any(self.centre):
            x, z = x - self.centre[0], z - self.centre[1]
        if name == "height":
            return Heightmap(self.height, (self.spacing,) * 2)(x, z)
        return _bilinear(
            self.weather[name] if name in self.weather else getattr(self, name), self.spacing, x, z
        )

    def gullies(
        self, x: Float64Array, z: Float64Array, pitch: float, depth: float, seed: int
    ) -> Float64Array:
        return gullies_at(self.height, self.spacing, self.centre, x, z, pitch, depth, seed)


def grid_spacing(erosion: Erosion, grid: Grid) -> float:
    """Return the metres between the points that erosion is solved on."""
    if grid.bounds == ENDLESS:
        raise HeadwaterError('erosion needs a world with bounds, or [provinces], but cells is "endless"')
    side = 2 * max(map(abs, grid.bounds))
    return erosion.spacing or max(side / (_DEFAULT_POINTS - 1), _FEWEST_CELLS * grid.cell_size)


@brief_kernel
def _bilinear(grid: Float32Array, spacing: float, x: Float64Array, z: Float64Array) -> Float64Array:
    out, last_row, last = np.empty(x.size), grid.shape[0] - 1, grid.shape[1] - 1
    thread = release_gil_if(out.size > _FEW_POINTS)
    for n in range(out.size):
        u, v = x[n] / spacing + last / 2, z[n] / spacing + last_row / 2
        u, v = min(u, last) if u > 0 else 0.0, min(v, last_row) if v > 0 else 0.0
        i, j = min(int(u), last - 1), min(int(v), last_row - 1)
        north = grid[j, i] * (1 - u + i) + grid[j, i + 1] * (u - i)
        out[n] = north * (1 - v + j) + (grid[j + 1, i] * (1 - u + i) + grid[j + 1, i + 1] * (u - i)) * (v - j)
    acquire_gil(thread)
    return out
