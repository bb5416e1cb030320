"""Cascaded shadow maps, centred on the eye. Each is cached until the eye, the light or the land changes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.render.context import delete, generate, gl
from headwater.render.frame import FrameUniforms
from headwater.render.program import bind_texture
from headwater.render.quality import Quality
from headwater.render.textures import array_texture

_MAX_DRIFT = 0.15  # of a map's radius: how far the eye may go from its centre
_MAX_TURN = 0.001  # radians that the light may turn
_MAX_STALENESS = (0.5, 2.0, 4.0, 4.0)  # seconds for which each map ignores chunks that come and go
_DEPTH = 1.5  # radii each way along the light; what is nearer to the light is clamped to that end
_IDENTITY, _AXIS_SCALES = np.eye(4), np.array([[1], [1], [-1 / _DEPTH]])

Cast = Callable[[Float64Array, float], None]
"""A function that draws the shadow casters inside some planes, given the texels per metre."""


class _Cascade(NamedTuple):
    centre: Float64Array
    radius: float
    axes: Float64Array  # right, up and towards the light
    drawn_at: float
    version: int

    def projection(self, eye: Float64Array) -> Float64Array:
        matrix = _IDENTITY.copy()
        matrix[:3, :3] = self.axes * _AXIS_SCALES / self.radius
        matrix[:3, 3] = matrix[:3, :3] @ (eye - self.centre)
        return matrix

    def planes(self) -> Float64Array:
        normals = np.concatenate([self.axes, -self.axes[:2]])
        return np.column_stack([normals, self.radius - normals @ self.centre])


class ShadowMaps:
    def __init__(self, quality: Quality) -> None:
        self._radii, self._size = quality.shadow_radii, quality.shadow_size
        self._cascades: dict[int, _Cascade] = {}
        shape = self._size, self._size, len(self._radii)
        self._maps = array_texture("shadow_maps", shape, gl.GL_DEPTH_COMPONENT16, gl.GL_DEPTH_COMPONENT)
        gl.glTexParameteri(gl.GL_TEXTURE_2D_ARRAY, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)
        self._framebuffer = generate(gl.glGenFramebuffers)

    def update(
        self,
        frame: FrameUniforms,
        eye: Float64Array,
        light: Float64Array,
        ground_distance: float,
        now: float,
        version: int,
        changed: bool,
        cast: Cast,
        still: bool,
    ) -> None:
        """Redraw the stale cascade that has waited longest, or all of them for a `still`.

        The nearest is also redrawn if something in it has `changed`. Cascades widen with `ground_distance`.
        """
        widening = 2.0 ** math.ceil(math.log2(max(ground_distance, 1.0)))
        radii = [max(radius, widening * 2 ** (index + 1)) for index, radius in enumerate(self._radii)]
        due = [n for n, r in enumerate(radii) if still or self._is_stale(n, eye, light, r, now, version)]
        if not still and len(self._cascades) == len(radii):
            due = sorted(due, key=lambda index: self._cascades[index].drawn_at)[:1]
        for index in {*due, 0} if changed else due:
            self._cascades[index] = _Cascade(*self._snap_to_texels(eye, light, radii[index]), now, version)
            self._draw(index, frame, eye, cast)
        reach = 0.0
        for index in range(len(frame.block["shadow_reaches"])):
            if cascade := self._cascades.get(index):
                frame.block["shadow_spaces"][index] = cascade.projection(eye).T
                frame.block["shadow_texels"][index] = 2 * cascade.radius / self._size
                share = min(1 - _MAX_DRIFT, 1 - math.dist(eye, cascade.centre) / cascade.radius)
                reach = max(reach, share * cascade.radius)
            frame.block["shadow_reaches"][index] = reach
        bind_texture("shadow_maps", gl.GL_TEXTURE_2D_ARRAY, self._maps)

    def close(self) -> None:
        delete(gl.glDeleteFramebuffers, self._framebuffer)
        delete(gl.glDeleteTextures, self._maps)

    def _is_stale(
        self, index: int, eye: Float64Array, light: Float64Array, radius: float, now: float, version: int
    ) -> bool:
        last = self._cascades.get(index)
        return (
            last is None
            or last.radius != radius
            or math.dist(eye, last.centre) > _MAX_DRIFT * radius
            or math.dist(light, last.axes[2]) > _MAX_TURN * (1 + index)
            or (last.version != version and now - last.drawn_at > _MAX_STALENESS[index])
        )

    def _snap_to_texels(
        self, eye: Float64Array, light: Float64Array, radius: float
    ) -> tuple[Float64Array, float, Float64Array]:
        """Return a cascade's centre, radius and axes. It moves by whole texels, so edges do not shimmer."""
        x, y, z = light.tolist()
        level = math.hypot(x, z)
        axes = np.array([[z / level, 0, -x / level], [-x * y / level, level, -z * y / level], light])
        texel, anchor = 2 * radius / self._size, np.round(eye / 8192) * 8192
        return anchor + (np.round(axes @ (eye - anchor) / texel) * texel) @ axes, radius, axes

    def _draw(self, index: int, frame: FrameUniforms, eye: Float64Array, cast: Cast) -> None:
        cascade = self._cascades[index]
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glFramebufferTextureLayer(gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, self._maps, 0, index)
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)
        gl.glViewport(0, 0, self._size, self._size)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        frame.set_projection(cascade.projection(eye), cascade.axes * np.array([[1], [1], [-1]]))
        gl.glEnable(gl.GL_DEPTH_CLAMP)
        cast(cascade.planes(), self._size / 2 / cascade.radius)
        gl.glDisable(gl.GL_DEPTH_CLAMP)
