"""The framebuffer that a picture is drawn into."""

import numpy as np

from headwater.arrays import ByteArray, Float32Array
from headwater.errors import HeadwaterError
from headwater.render.context import delete, generate, gl, limit
from headwater.render.program import bind_texture

_ATTACHMENTS = (
    ("mirror_colors", gl.GL_RGBA8, gl.GL_RGBA, gl.GL_COLOR_ATTACHMENT0),
    ("mirror_depths", gl.GL_DEPTH_COMPONENT24, gl.GL_DEPTH_COMPONENT, gl.GL_DEPTH_ATTACHMENT),
)
_SAMPLING = {
    gl.GL_TEXTURE_MIN_FILTER: gl.GL_NEAREST,
    gl.GL_TEXTURE_MAG_FILTER: gl.GL_NEAREST,
    gl.GL_TEXTURE_WRAP_S: gl.GL_MIRRORED_REPEAT,
    gl.GL_TEXTURE_WRAP_T: gl.GL_CLAMP_TO_EDGE,
}


class RenderTarget:
    """A framebuffer of colour and depth, multisampled if `samples` is not 0."""

    def __init__(self, size: tuple[int, int], samples: int = 0) -> None:
        largest = min(limit(gl.GL_MAX_RENDERBUFFER_SIZE), limit(gl.GL_MAX_TEXTURE_SIZE))
        if max(size) > largest:
            raise HeadwaterError(
                f"a picture of {size[0]} × {size[1]} is over this driver's limit of {largest} a side"
            )
        self.size = size
        self._resolved = RenderTarget(size) if samples else None
        self.name = generate(gl.glGenFramebuffers)
        self.bind()
        self._buffers = [generate(gl.glGenRenderbuffers) for _ in _ATTACHMENTS if samples]
        self._textures = [generate(gl.glGenTextures) for _ in _ATTACHMENTS if not samples]
        for buffer, (_, layout, _, attachment) in zip(self._buffers, _ATTACHMENTS, strict=False):
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
            supported = min(samples, limit(gl.GL_MAX_SAMPLES))
            gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, supported, layout, *size)
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, buffer)
        for texture, (sampler, layout, channels, point) in zip(self._textures, _ATTACHMENTS, strict=False):
            bind_texture(sampler, gl.GL_TEXTURE_2D, texture)
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, layout, *size, 0, channels, gl.GL_UNSIGNED_BYTE, None)
            for setting, value in _SAMPLING.items():
                gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, value)
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, point, gl.GL_TEXTURE_2D, texture, 0)
        if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
            raise HeadwaterError(
                f"the driver has no room for a picture of {size[0]} × {size[1]}: ask for a smaller one"
            )

    def bind(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.name)
        gl.glViewport(0, 0, *self.size)

    def bind_reflection(self) -> None:
        """Resolve the picture so far into textures, for reflections. Only a multisampled target can."""
        if self._resolved:
            self._resolve(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
            for texture, (sampler, *_) in zip(self._resolved._textures, _ATTACHMENTS, strict=True):
                bind_texture(sampler, gl.GL_TEXTURE_2D, texture)
            self.bind()

    def show(self) -> None:
        """Copy the picture to the window, and leave the window bound."""
        self._resolve(gl.GL_COLOR_BUFFER_BIT)._blit_to(0, gl.GL_COLOR_BUFFER_BIT)

    def colors(self) -> ByteArray:
        """Read back the picture as (height, width, 3) sRGB, top row first."""
        out = np.empty((self.size[1], self.size[0], 4), np.uint8)
        self._resolve(gl.GL_COLOR_BUFFER_BIT).bind()
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, out.ctypes.data)
        return out[::-1, :, :3].copy()

    def depths(self) -> Float32Array:
        """Read back the raw depths as (height, width), top row first. The background is 1."""
        out = np.empty((self.size[1], self.size[0]), np.float32)
        self._resolve(gl.GL_DEPTH_BUFFER_BIT).bind()
        gl.glReadPixels(0, 0, *self.size, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, out.ctypes.data)
        return out[::-1]

    def close(self) -> None:
        delete(gl.glDeleteFramebuffers, self.name)
        delete(gl.glDeleteRenderbuffers, *self._buffers)
        delete(gl.glDeleteTextures, *self._textures)
        if self._resolved:
            self._resolved.close()

    def _resolve(self, mask: int) -> "RenderTarget":
        if self._resolved:
            self._blit_to(self._resolved.name, mask)
        return self._resolved or self

    def _blit_to(self, framebuffer: int, mask: int) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, framebuffer)
        gl.glBlitFramebuffer(0, 0, *self.size, 0, 0, *self.size, mask, gl.GL_NEAREST)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
