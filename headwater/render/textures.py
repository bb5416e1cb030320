"""The procedural textures that break up the ground. They tile, and need no image files."""

import numpy as np

from headwater.arrays import ByteArray
from headwater.render.context import generate, gl

_SIZE = 256
_FACETS = 14  # along each side


def mottle() -> ByteArray:
    """Four independent channels of fBm, made by shaping white noise's spectrum."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(_SIZE), np.fft.fftfreq(_SIZE))) * _SIZE
    spectrum = frequency**2 / (9 + frequency**2) ** 1.85 * np.exp(-((frequency / 70) ** 2))
    white = np.random.default_rng(1).standard_normal((4, _SIZE, _SIZE))
    channels = np.fft.irfft2(np.fft.rfft2(white) * spectrum)
    return _bytes(0.5 + np.moveaxis(channels / channels.std(), 0, -1) * 0.16)


def facets() -> ByteArray:
    """Blocks of rock. Each has a tilt (red, green) and a tone (blue); alpha falls to 0 in the cracks."""
    random = np.random.default_rng(2)
    centres, traits = random.uniform(0.05, 0.95, (_FACETS, _FACETS, 2)), random.random((_FACETS, _FACETS, 3))
    along = (np.arange(_SIZE, dtype=np.float32) + 0.5) * _FACETS / _SIZE
    own = along.astype(int)
    nearest, second = np.full((2, _SIZE, _SIZE), np.inf, np.float32)
    block = np.zeros((_SIZE, _SIZE), int)
    for row in (own - 1, own, own + 1):
        for column in (own - 1, own, own + 1):
            index = (row % _FACETS)[:, None] * _FACETS + column % _FACETS
            dx = np.abs(column + centres[..., 0].take(index) - along)
            dy = np.abs((row - along)[:, None] + centres[..., 1].take(index))
            distance = 0.65 * np.maximum(dx, dy) + 0.35 * np.sqrt(dx * dx + dy * dy)  # squarish, like strata
            block = np.where(distance < nearest, index, block)
            nearest, second = np.minimum(nearest, distance), np.minimum(second, np.maximum(nearest, distance))
    return _bytes(np.dstack([traits.reshape(-1, 3)[block], (second - nearest) * 5]))


def _bytes(values: np.ndarray) -> ByteArray:
    return np.ascontiguousarray(np.clip(values * 255 + 0.5, 0, 255), np.uint8)


def upload(pixels: ByteArray, blend_mipmaps: bool) -> int:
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
