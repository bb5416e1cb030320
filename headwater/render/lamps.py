"""Sort the lights near the eye into a grid, so that a pixel reads only those that may reach it."""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.components.light import Light, check_light
from headwater.components.transform import Transform
from headwater.render.buffers import BufferTexture
from headwater.render.extrapolation import leads_of
from headwater.render.frame import FrameUniforms
from headwater.world.ecs.derived import Derived
from headwater.world.recipes.settings import as_color
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.paint.palette import linear_light
from headwater.world.world import World

MOST_LIGHTS = 256
_CELLS, _PITCH = 32, 8.0  # along a side; metres. Those at the edge have no outer end.
_MOST_IN_CELL = 30
_SEEN_WITHIN = 80.0  # times a light's range


class Lamps:
    def __init__(self) -> None:
        self._buffer, self._looks = BufferTexture("lamps"), Derived(_look, 4, np.float64)

    def update(self, world: World, frame: FrameUniforms, eye: Float64Array, planes: Float64Array) -> None:
        frame.block["lamps"] = 0, _PITCH, _CELLS, 0
        if not (join := world.state.entities.join(Transform, Light)).ids.size:
            return
        places, looks = join.read(0, "position"), self._looks.update(join)
        moving, leads = leads_of(world, join.ids)
        places[moving] += leads
        grid = _sorted_into_cells(places, looks, eye, planes)
        frame.block["lamps"][0] = len(grid) > _CELLS**2
        self._buffer.write(grid)

    def close(self) -> None:
        self._buffer.close()


def _look(light: Light) -> tuple[float, ...]:
    """Return a light's linear colour times its intensity, and its range."""
    check_light(light)
    color = (
        linear_light(np.divide(as_color(light.color), 255)) if isinstance(light.color, str) else light.color
    )
    return *np.multiply(color, light.intensity), light.range


@inline
def _cells_within(middle: float, reach: float) -> range:
    first, last = (middle - reach) / _PITCH + _CELLS / 2, (middle + reach) / _PITCH + _CELLS / 2
    return range(int(min(max(first, 0), _CELLS - 1)), int(min(max(last, 0), _CELLS - 1)) + 1)


@brief_kernel
def _sorted_into_cells(
    places: Float64Array, looks: Float64Array, eye: Float64Array, planes: Float64Array
) -> Float32Array:
    """Return the texels that `lamps.glsl` reads. Where there are too many, those that look largest stay."""
    remoteness = np.full(len(places), math.inf)
    for n in range(len(places)):
        (x, y, z), reach = places[n], looks[n, 3]
        is_seen = reach > 0 and looks[n, 0] + looks[n, 1] + looks[n, 2] > 0
        for plane in planes:
            is_seen &= plane[0] * x + plane[1] * y + plane[2] * z + plane[3] > -reach
        if is_seen:
            remoteness[n] = math.sqrt((x - eye[0]) ** 2 + (y - eye[1]) ** 2 + (z - eye[2]) ** 2) / reach
    counts, members = np.zeros(_CELLS**2, np.int64), np.empty((_CELLS**2, _MOST_IN_CELL), np.int64)
    for n in np.argsort(remoteness)[:MOST_LIGHTS]:
        for row in (
            _cells_within(places[n, 2] - eye[2], looks[n, 3]) if remoteness[n] < _SEEN_WITHIN else range(0)
        ):
            for column in _cells_within(places[n, 0] - eye[0], looks[n, 3]):
                cell = row * _CELLS + column
                if counts[cell] < _MOST_IN_CELL:
                    members[cell, counts[cell]], counts[cell] = n, counts[cell] + 1
    out, at = np.zeros((_CELLS**2 + 2 * counts.sum(), 4), np.float32), _CELLS**2
    for cell in range(_CELLS**2):
        out[cell, 0], out[cell, 1] = at, at + 2 * counts[cell]
        for n in members[cell, : counts[cell]]:
            fade = min(4 * (1 - remoteness[n] / _SEEN_WITHIN), 1.0)
            for axis in range(3):
                out[at, axis], out[at + 1, axis] = places[n, axis] - eye[axis], looks[n, axis] * fade
            out[at, 3], at = looks[n, 3], at + 2
    return out
