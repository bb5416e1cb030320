"""The `Frame` uniform block of `frame.glsl`, which every program reads."""

import numpy as np

from headwater.arrays import Float64Array
from headwater.render.context import delete, generate, gl
from headwater.render.program import FRAME_BINDING
from headwater.world.geometry.view import View
from headwater.world.terrain.paint.lighting import Lighting

_MAX_CASCADES = 4
_TEXTURE_PERIOD = 8192.0  # metres; every texture repeats within it, so the eye's position can wrap
_TIME_PERIOD = 4096.0  # seconds; likewise

_BLOCK = np.dtype(
    [
        ("projection", "f4", (4, 4)),  # column-major
        ("view", "f4", (3, 4)),
        ("lights", "f4", (2, 4)),
        ("eye_and_time", "f4", 4),
        ("sea_height", "f4"),
        ("submerged", "f4"),
        ("pixel_size", "f4"),
        ("night", "f4"),
        ("colors", "f4", (7, 4)),
        ("shadow_spaces", "f4", (_MAX_CASCADES, 4, 4)),
        ("shadow_reaches", "f4", _MAX_CASCADES),
        ("shadow_texels", "f4", _MAX_CASCADES),
        ("land_map", "f4", 4),
        ("nearby", "f4", 4),
        ("lamps", "f4", 4),
    ]
)


class FrameUniforms:
    def __init__(self) -> None:
        self._bytes = np.zeros(1, _BLOCK)
        self.block, self._buffer = self._bytes[0], generate(gl.glGenBuffers)

    def set_environment(self, eye: Float64Array, time: float, lighting: Lighting) -> None:
        (x, y, z), block = eye.tolist(), self.block
        block["eye_and_time"] = x % _TEXTURE_PERIOD, y, z % _TEXTURE_PERIOD, time % _TIME_PERIOD
        block["lights"][:, :3], block["night"] = (lighting.light, lighting.sun), lighting.night
        block["colors"][:, :3] = lighting.colors

    def set_perspective(self, view: View, near: float) -> None:
        """Upload the block, with a perspective projection that has no far plane and is centred on the eye."""
        (right, up, back), projection = view.axes, np.zeros((4, 4))
        projection[:, :3] = right / view.half_width, up / view.half_height, -back, -back
        projection[2, 3] = -2 * near
        self.set_projection(projection, np.array([right * view.half_width, up * view.half_height, -back]))

    def set_projection(self, projection: Float64Array, axes: Float64Array) -> None:
        """Upload the block with this projection. `axes` are right, up and ahead."""
        self.block["projection"], self.block["view"][:, :3] = projection.T, axes
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, FRAME_BINDING, self._buffer)
        gl.glBufferData(gl.GL_UNIFORM_BUFFER, self._bytes.nbytes, self._bytes.ctypes.data, gl.GL_STREAM_DRAW)

    def close(self) -> None:
        delete(gl.glDeleteBuffers, self._buffer)
