"""Draw a world from a camera, into the current GL context."""

import numpy as np

from headwater.arrays import ByteArray, Float64Array
from headwater.components.chunk import ChunkTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.render import textures
from headwater.render.backdrop import sea_pass, sky_pass
from headwater.render.chunk_buffers import ChunkBuffers
from headwater.render.chunk_passes import ChunkPasses
from headwater.render.context import delete, generate, gl
from headwater.render.program import FRAME_BINDING
from headwater.render.quality import Quality
from headwater.render.target import Target
from headwater.world.queries.sampling import water_level_at
from headwater.world.view import View
from headwater.world.world import World

SUN = np.array([-0.68, 0.52, 0.5]) / np.linalg.norm([-0.68, 0.52, 0.5])
"""Towards the sun: an afternoon in the south-west."""

_TEXTURE_PERIOD = 8192.0  # metres; every texture repeats within it, so the eye's position can wrap
_TIME_PERIOD = 4096.0  # seconds; likewise
_NEAREST = 0.15  # metres


class Renderer:
    def __init__(self, quality: Quality) -> None:
        self.quality = quality
        self.wireframe = False
        fine = quality.name != "low"
        self.buffers, self.passes = ChunkBuffers(), ChunkPasses(fine)
        self._sky, self._sea = sky_pass(fine), sea_pass(fine)
        self._textures = [textures.upload(make(), fine) for make in (textures.mottle, textures.facets)]
        self._frame = generate(gl.glGenBuffers)
        self.target = Target((1, 1))
        self._near = _NEAREST

    def draw(self, world: World, entity: int) -> None:
        """Draw what the entity's `Camera` sees, at its viewport's size, into `target`."""
        camera = world.get(entity, Camera)
        view = View.of(world.get(entity, Transform), camera)
        if self.target.size != camera.viewport:
            target = Target(camera.viewport, self.quality.samples)
            self.target.close()
            self.target = target
        self.target.bind()
        self._set_frame(world, view)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glDisable(gl.GL_BLEND)
        chunks = self.buffers.visible(world)
        self.passes.draw_ground(chunks, view, self.wireframe)
        gl.glDisable(gl.GL_CULL_FACE)
        self._sky.draw()
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        self.passes.draw_water(chunks, view)
        gl.glDepthMask(False)
        self._sea.draw()
        gl.glDisable(gl.GL_BLEND)
        gl.glDepthMask(True)
        gl.glDisable(gl.GL_DEPTH_TEST)

    def colors(self) -> ByteArray:
        return self.target.colors()

    def depths(self) -> Float64Array:
        """Metres along the view's axis to the ground or fresh water at each pixel; otherwise inf."""
        with np.errstate(divide="ignore"):
            return self._near / (1 - self.target.depths().astype(np.float64))

    def close(self) -> None:
        for part in (self.buffers, self.passes, self._sky, self._sea, self.target):
            part.close()
        delete(gl.glDeleteTextures, *self._textures)
        delete(gl.glDeleteBuffers, self._frame)

    def _set_frame(self, world: World, view: View) -> None:
        """Fill the `Frame` block of `frame.glsl`."""
        x, y, z = view.eye.tolist()
        sea = world.terrain.sea_level
        self._near = max(_NEAREST, min(_clearance(world, y), abs(y - sea)) / 8)
        right, up, back = view.axes
        frame = np.zeros((10, 4), np.float32)
        # The columns of a projection with no far plane, for positions relative to the eye.
        frame[:3] = np.column_stack([right / view.half_width, up / view.half_height, -back, -back])
        frame[3, 2] = -2 * self._near
        frame[4:8, :3] = right * view.half_width, up * view.half_height, -back, SUN
        frame[8] = x % _TEXTURE_PERIOD, y, z % _TEXTURE_PERIOD, world.time % _TIME_PERIOD
        frame[9, :2] = sea - y, y < sea or _in_fresh_water(world, x, y, z)
        frame[9, 2] = 2 * view.half_height / self.target.size[1]
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, FRAME_BINDING, self._frame)
        gl.glBufferData(gl.GL_UNIFORM_BUFFER, frame.nbytes, frame.ctypes.data, gl.GL_STREAM_DRAW)
        for unit, texture in reversed(list(enumerate(self._textures))):
            gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)


def _in_fresh_water(world: World, x: float, y: float, z: float) -> bool:
    """Only ground that is built is asked, since a frame must not wait for more."""
    source = world.terrain.source
    built = all(source.cached(block) for block in source.grid.blocks((x - 0.1, z - 0.1, x + 0.1, z + 0.1)))
    return built and y < water_level_at(source, x, z)


def _clearance(world: World, height: float) -> float:
    """How far the eye is above all the ground in view. The near plane can move out, which sharpens depth."""
    columns = world.resource(ChunkTable).columns
    return height - float(columns.box[columns.visible, 4].max(initial=world.terrain.sea_level))
