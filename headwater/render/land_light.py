"""Shadows and occlusion at the scale of mountains, from a coarse map of the land's heights."""

import math
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.render.context import delete, generate, gl
from headwater.render.frame import FrameUniforms
from headwater.render.program import bind_texture
from headwater.world.fields.grids import Samples
from headwater.world.geometry.aabb import grown
from headwater.world.runtime.kernels import kernel
from headwater.world.runtime.workers import Workers
from headwater.world.terrain.chunks.overview import HEIGHT, level_for, overview_of
from headwater.world.terrain.erosion.filters import blurred
from headwater.world.terrain.provinces.province import Province
from headwater.world.terrain.provinces.store import Provinces
from headwater.world.world import World

_LEAST_SIDE, _GREATEST_SIDE = 2500.0, 200_000.0  # metres. The shadow maps cover a smaller world.
_FINEST = 24.0  # metres between the map's points
_HORIZON = 9  # points, over which surrounding ground hides the sky
_MAX_TURN = 0.004  # radians that the light may turn
_TILES = 7  # in a world of provinces, the tiles to each side of the camera's
_TILE_STEP = 2  # the tiles between one map and the next
_TILE_POINTS = 32  # along a tile's side
_UNSHADED = -1e6
_Tile = tuple[int, int, bool]  # its column and row, and whether its provinces are solved


class _Heights(NamedTuple):
    height: Float64Array
    surroundings: Float64Array
    corner: Float64Array
    pitch: float

    @classmethod
    def of(cls, height: Float64Array, corner: Float64Array, pitch: float) -> "_Heights":
        return cls(height, blurred(height, _HORIZON), corner, pitch)


class _ProvinceHeights:
    """Reads the map's heights in a world of provinces. It keeps the last map's tiles for the next."""

    def __init__(self, provinces: Provinces, sea: float) -> None:
        self.provinces, self._sea, self._tiles = provinces, sea, dict[_Tile, Float64Array]()

    def around(self, i: int, j: int, solved: list[Province]) -> _Heights:
        """Return the land round a tile's corner: the solved provinces', and elsewhere the horizon's."""
        layout, keys, span = self.provinces.layout, {each.key for each in solved}, range(-_TILES, _TILES)
        places, last = ((i + a, j + b) for b in span for a in span), self._tiles
        wanted = ((*place, keys.issuperset(layout.keys_of_tile(place))) for place in places)
        self._tiles = tiles = {tile: last[tile] if tile in last else self._read(*tile) for tile in wanted}
        grid = np.reshape([*tiles.values()], (len(span), len(span), _TILE_POINTS, _TILE_POINTS))
        height = np.maximum(grid.swapaxes(1, 2).reshape(len(span) * _TILE_POINTS, -1), self._sea)
        height[[0, -1]] = height[:, [0, -1]] = self._sea - 100  # beyond its edge, the texture repeats this
        corner = (np.array([i, j]) - _TILES) * layout.tile_size
        return _Heights.of(height, corner, layout.tile_size / _TILE_POINTS)

    def _read(self, i: int, j: int, is_solved: bool) -> Float64Array:
        provinces, side = self.provinces, _TILE_POINTS
        pitch = provinces.layout.tile_size / side
        x, z = Samples(pitch, 0.5, 0.0, 0.0, i * side, j * side, side, side).points()
        if is_solved:
            return provinces.atlas.uncached_heights((i, j), x, z)
        return provinces.horizon.read("height", x, z)


class LandLight:
    """The `land_light` texture. It has the height under which it is shady, and that of the land around."""

    def __init__(self, world: World) -> None:
        self._texture, self._light = generate(gl.glGenTextures), np.zeros(3)
        provinces, self._workers = world.terrain.provider.provinces, world.resource(Workers)
        self._job: Future[_Heights] | None = None
        self._wanted: object = None
        self._reader = _ProvinceHeights(provinces, world.terrain.sea_level) if provinces else None
        terrain, bounds = world.terrain, world.terrain.bounds
        heights = np.full((1, 1), _UNSHADED), np.zeros(2), 1.0
        if bounds and _LEAST_SIDE < max(bounds[2] - bounds[0], bounds[3] - bounds[1]) < _GREATEST_SIDE:
            provider = (terrain.unedited or terrain).provider
            overview = overview_of(provider, bounds, level_for(provider, bounds, _FINEST))
            height = np.maximum(np.nan_to_num(overview.planes[HEIGHT]), terrain.sea_level)
            heights = height, np.array(overview.nodes.region(0.0)[:2]) - overview.pitch / 2, overview.pitch
        self._height, self._surroundings, self._corner, self._pitch = _Heights.of(*heights)

    def update(self, frame: FrameUniforms, eye: Float64Array, light: Float64Array, still: bool) -> None:
        if self._reader:
            self._follow(self._reader, eye, still)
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

    def _follow(self, reader: _ProvinceHeights, eye: Float64Array, still: bool) -> None:
        """Have the map made again when the eye has moved, or more is solved. Only a `still` waits for it."""
        size = reader.provinces.layout.tile_size
        i, j = (_TILE_STEP * round(part / size / _TILE_STEP) for part in eye[::2].tolist())
        solved = reader.provinces.loaded(grown((i * size, j * size) * 2, _TILES * size))
        wanted, heights = (i, j, [each.key for each in solved]), None
        if wanted != self._wanted and (still or not self._job):
            work, self._wanted = partial(reader.around, i, j, solved), wanted
            heights, self._job = (work(), None) if still else (None, self._workers.submit(work))
        if self._job and self._job.done():
            job, self._job = self._job, None
            heights = None if job.cancelled() or job.exception() else job.result()  # chunks report a fault
        if heights:
            (self._height, self._surroundings, self._corner, self._pitch), self._light = heights, np.zeros(3)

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
    for n in range(last + 1):  # assigning a row would have numba compile its text formatting
        out[0, n] = height[0, n] - drop
    for row in range(1, len(height)):
        for n in range(last + 1):
            at = min(max(n + drift, 0.0), last)
            a, b = int(at), min(int(at) + 1, last)
            left, right = max(out[row - 1, a], height[row - 1, a]), max(out[row - 1, b], height[row - 1, b])
            out[row, n] = left + (right - left) * (at - a) - drop
    return out
