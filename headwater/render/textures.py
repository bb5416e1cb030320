"""Textures on the GPU."""

from headwater.arrays import ByteArray
from headwater.render.context import generate, gl
from headwater.render.program import bind_texture


def upload(pixels: ByteArray, blend_mipmaps: bool) -> int:
    """Filtering is not anisotropic: on llvmpipe that takes minutes a picture."""
    texture = generate(gl.glGenTextures)
    gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
    height, width = pixels.shape[:2]
    gl.glTexImage2D(
        gl.GL_TEXTURE_2D,
        0,
        gl.GL_RGBA8,
        width,
        height,
        0,
        gl.GL_RGBA,
        gl.GL_UNSIGNED_BYTE,
        pixels.ctypes.data,
    )
    gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
    smaller = gl.GL_LINEAR_MIPMAP_LINEAR if blend_mipmaps else gl.GL_LINEAR_MIPMAP_NEAREST
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, smaller)
    return texture


def layered(sampler: str, shape: tuple[int, int, int], layout: int, channels: int, mipmaps: int = 0) -> int:
    """An empty array texture of that width, height and number of layers, left bound to `sampler`."""
    texture, kind = generate(gl.glGenTextures), gl.GL_TEXTURE_2D_ARRAY
    bind_texture(sampler, kind, texture)
    for level in range(mipmaps + 1):
        size = shape[0] >> level, shape[1] >> level, shape[2]
        gl.glTexImage3D(kind, level, layout, *size, 0, channels, gl.GL_UNSIGNED_BYTE, None)
    gl.glTexParameteri(kind, gl.GL_TEXTURE_MAX_LEVEL, mipmaps)
    gl.glTexParameteri(kind, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
    for side in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(kind, side, gl.GL_CLAMP_TO_EDGE)
    return texture
