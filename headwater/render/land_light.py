"""Shadows and occlusion at the scale of mountains, from a coarse map of the whole world's heights."""

import math

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.render.context import delete, generate, gl
from headwater.render.frame import FrameUniforms
from headwater.render.program import bind_texture
from headwater.world.runtime.kernels import kernel
from headwater.world.terrain.chunks.overview import HEIGHT, level_for, overview_of
from headwater.world.terrain.erosion.filters import blurred
from headwater.world.terrain.terrain import Terrain

_LEAST_SIDE, _GREATEST_SIDE = 2500.0, 200_000.0  # metres. The shadow maps cover a smaller world.
_FINEST = 24.0  # metres between the map's points
_HORIZON = 9  # points, over which surrounding ground hides the sky
_MAX_TURN = 0.004  # radians that the light may turn
_UNSHADED = -1e6


class LandLight:
    """The `land_light` texture. It has the height under which it is shady, and that of the land around."""

    def __init__(self, terrain: Terrain) -> None:
        self._texture, self._light = generate(gl.glGenTextures), np.zeros(3)
        self._height, self._corner, self._pitch = np.full((1, 1), _UNSHADED), np.zeros(2), 1.0
        bounds = terrain.bounds
        if bounds and _LEAST_SIDE < max(bounds[2] - bounds[0], bounds[3] - bounds[1]) < _GREATEST_SIDE:
            provider = (terrain.unedited or terrain).provider
            overview = overview_of(provider, bounds, level_for(provider, bounds, _FINEST))
            self._height = np.maximum(np.nan_to_num(overview.planes[HEIGHT]), terrain.sea_level)
            self._pitch = overview.pitch
            self._corner = np.array(overview.nodes.region(0.0)[:2]) - self._pitch / 2
        self._surroundings = blurred(self._height, _HORIZON)

    def update(self, frame: FrameUniforms, eye: Float64Array, light: Float64Array) -> None:
        bind_texture("land_light", gl.GL_TEXTURE_2D, self._texture)
        rows, columns = self._height.shape
        size = np.array([columns, rows]) * self._pitch
        frame.block["land_map"] = *((eye[::2] - self._corner) / size), *(1 / size)
        frame.block["nearby"][3] = self._pitch
        if math.dist(light, self._light) > _MAX_TURN:
            self._light = light
            texels = np.dstack([self._shade(light), self._surroundings]).astype(np.float32, order="C")
            kind = gl.GL_TEXTURE_2D
            gl.glTexImage2D(kind, 0, gl.GL_RG32F, columns, rows, 0, gl.GL_RG, gl.GL_FLOAT, texels.ctypes.data)
            gl.glTexParameteri(kind, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
            for side in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
                gl.glTexParameteri(kind, side, gl.GL_CLAMP_TO_EDGE)

    def close(self) -> None:
        delete(gl.glDeleteTextures, self._texture)

    def _shade(self, light: Float64Array) -> Float32Array:
        """Turn the map so that the light comes from its first row, sweep it, and turn the result back."""
        x, y, z = light.tolist()
        across = abs(x) > abs(z)
        ahead, aside = (x, z) if across else (z, x)
        way = -1 if ahead > 0 else 1
        height = np.ascontiguousarray((self._height.T if across else self._height)[::way])
        shade = _sweep(height, aside / abs(ahead), self._pitch * y / abs(ahead))[::way]
        return shade.T if across else shade


@kernel
def _sweep(height: Float64Array, drift: float, drop: float) -> Float32Array:
    """Return the top of the shadow at each point. A ray to the light goes `drift` columns for each row."""
    out, last = np.empty(height.shape, np.float32), height.shape[1] - 1
    out[0] = height[0] - drop
    for row in range(1, len(height)):
        for n in range(last + 1):
            at = min(max(n + drift, 0.0), last)
            a, b = int(at), min(int(at) + 1, last)
            left, right = max(out[row - 1, a], height[row - 1, a]), max(out[row - 1, b], height[row - 1, b])
            out[row, n] = left + (right - left) * (at - a) - drop
    return out
