"""Textures on the GPU."""

from headwater.arrays import ByteArray
from headwater.render.context import generate, gl
from headwater.render.program import bind_texture


def upload(pixels: ByteArray, blend_mipmaps: bool) -> int:
    """Upload a mipmapped texture. It is not anisotropic: on llvmpipe that takes minutes a picture."""
    texture, kind = generate(gl.glGenTextures), gl.GL_TEXTURE_2D
    gl.glBindTexture(kind, texture)
    size = pixels.shape[1], pixels.shape[0]
    gl.glTexImage2D(kind, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    gl.glGenerateMipmap(kind)
    minify = gl.GL_LINEAR_MIPMAP_LINEAR if blend_mipmaps else gl.GL_LINEAR_MIPMAP_NEAREST
    gl.glTexParameteri(kind, gl.GL_TEXTURE_MIN_FILTER, minify)
    return texture


def array_texture(
    sampler: str, shape: tuple[int, int, int], layout: int, channels: int, mipmaps: int = 0
) -> int:
    """Create an empty array texture of (width, height, layers), and leave it bound to `sampler`."""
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
