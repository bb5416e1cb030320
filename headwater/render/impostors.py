"""Impostors: unlit pictures of each kind of prop from a few elevations, drawn in its place far away."""

from collections.abc import Callable

from headwater.render.context import delete, generate, gl
from headwater.render.program import Program, bind_texture
from headwater.render.textures import array_texture

SIDE = 128
"""The side of each picture, in texels."""
_VIEWS = 4  # from level to straight down
_SAMPLERS = "impostor_colors", "impostor_normals"
_MIP_LEVELS = 5  # with more, neighbouring pictures would bleed into each other


class Impostors:
    def __init__(self, kinds: int, fine: bool) -> None:
        self._textures, self._samplers = [], _SAMPLERS if fine else _SAMPLERS[:1]  # `low` reads no normals
        shape = SIDE * _VIEWS, SIDE, max(kinds, 1)
        minify = gl.GL_LINEAR_MIPMAP_LINEAR if fine else gl.GL_NEAREST_MIPMAP_NEAREST
        magnify = gl.GL_LINEAR if fine else gl.GL_NEAREST
        for sampler in self._samplers:
            self._textures.append(array_texture(sampler, shape, gl.GL_RGBA8, gl.GL_RGBA, _MIP_LEVELS))
            gl.glTexParameteri(gl.GL_TEXTURE_2D_ARRAY, gl.GL_TEXTURE_MIN_FILTER, minify)
            gl.glTexParameteri(gl.GL_TEXTURE_2D_ARRAY, gl.GL_TEXTURE_MAG_FILTER, magnify)
        self._program = Program("portrait")
        self._framebuffers = generate(gl.glGenFramebuffers), generate(gl.glGenFramebuffers)
        self._depth = generate(gl.glGenRenderbuffers)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self._depth)
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, gl.GL_DEPTH_COMPONENT24, SIDE * _VIEWS, SIDE)

    def render_views(
        self,
        kind: int,
        bounds: tuple[float, float, float],
        draw: Callable[[int], None],
        program: Program | None = None,
    ) -> None:
        """Render a kind's pictures. `bounds` are its middle, half width and half height.

        `draw` draws its mesh, given a number of instances, under `program` or else the plain one.
        """
        target, colors = (
            gl.GL_FRAMEBUFFER,
            (gl.GL_COLOR_ATTACHMENT0, gl.GL_COLOR_ATTACHMENT1)[: len(self._textures)],
        )
        gl.glBindFramebuffer(target, self._framebuffers[0])
        gl.glFramebufferRenderbuffer(target, gl.GL_DEPTH_ATTACHMENT, gl.GL_RENDERBUFFER, self._depth)
        for attachment, texture in zip(colors, self._textures, strict=True):
            gl.glFramebufferTextureLayer(target, attachment, texture, 0, kind)
        gl.glDrawBuffers(len(colors), (gl.GLenum * 2)(*colors))
        gl.glViewport(0, 0, SIDE * _VIEWS, SIDE)
        gl.glClearColor(0, 0, 0, 0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        (program := program or self._program).use()
        gl.glUniform3f(program.location("bounds"), *bounds)
        draw(_VIEWS)
        for texture in self._textures:
            self._make_mipmaps(texture, kind)

    def bind(self) -> None:
        for sampler, texture in zip(self._samplers, self._textures, strict=True):
            bind_texture(sampler, gl.GL_TEXTURE_2D_ARRAY, texture)

    def close(self) -> None:
        self._program.close()
        delete(gl.glDeleteTextures, *self._textures)
        delete(gl.glDeleteFramebuffers, *self._framebuffers)
        delete(gl.glDeleteRenderbuffers, self._depth)

    def _make_mipmaps(self, texture: int, layer: int) -> None:
        """Make one layer's mipmaps. `glGenerateMipmap` would remake those of every layer."""
        source, target = gl.GL_READ_FRAMEBUFFER, gl.GL_DRAW_FRAMEBUFFER
        gl.glBindFramebuffer(source, self._framebuffers[0])
        gl.glFramebufferTextureLayer(source, gl.GL_COLOR_ATTACHMENT1, 0, 0, 0)
        gl.glBindFramebuffer(target, self._framebuffers[1])
        for level in range(_MIP_LEVELS):
            gl.glFramebufferTextureLayer(source, gl.GL_COLOR_ATTACHMENT0, texture, level, layer)
            gl.glFramebufferTextureLayer(target, gl.GL_COLOR_ATTACHMENT0, texture, level + 1, layer)
            w, h = SIDE * _VIEWS >> level, SIDE >> level
            gl.glBlitFramebuffer(0, 0, w, h, 0, 0, w // 2, h // 2, gl.GL_COLOR_BUFFER_BIT, gl.GL_LINEAR)
