"""The procedural textures that break up the ground. They tile, and need no image files."""

import functools

import numpy as np

from headwater.arrays import ByteArray

_SIZE = 256
_FACETS = 14  # along each side
_BEDS = 15


@functools.cache
def mottle() -> ByteArray:
    """Return four independent channels of fBm, made by shaping white noise's spectrum."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(_SIZE), np.fft.fftfreq(_SIZE))) * _SIZE
    spectrum = frequency**2 / (9 + frequency**2) ** 1.85 * np.exp(-((frequency / 70) ** 2))
    white = np.random.default_rng(1).standard_normal((4, _SIZE, _SIZE))
    channels = np.fft.irfft2(np.fft.rfft2(white) * spectrum)
    return _bytes(0.5 + np.moveaxis(channels / channels.std(), 0, -1) * 0.16)


def facets() -> ByteArray:
    """Return blocks of rock, each with a tilt (red, green) and a tone (blue). Alpha is 0 in the cracks."""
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


def strata() -> ByteArray:
    """Return beds of jointed rock, side on: a tilt (red, green), a tone (blue) and openness (alpha)."""
    random, wobble = np.random.default_rng(3), (mottle().astype(np.float32) / 255 - 0.5)
    along = (np.arange(_SIZE, dtype=np.float32) + 0.5) / _SIZE
    u, v = (along + 0.035 * wobble[..., 0]) % 1, (along[:, None] + 0.014 * wobble[..., 1]) % 1
    tops = np.cumsum(np.append(0, random.uniform(0.55, 1.7, _BEDS) ** 2))
    up, bed = np.modf(np.interp(v, tops / tops[-1], np.arange(_BEDS + 1) * 0.99999))
    bed, thick = bed.astype(int), np.diff(tops) / tops[-1]
    blocks = np.clip(0.55 / thick, 4, 11).astype(int)[bed]
    shifted = (u + random.random(_BEDS)[bed] + (up - 0.5) * random.normal(0, 0.012, _BEDS)[bed]) % 1
    across, block = np.modf((shifted + 0.045 * np.sin(4 * np.pi * shifted + bed)) % 1 * blocks)
    traits = random.uniform(-1, 1, (_BEDS, 12, 4))[bed, block.astype(int)]
    # In texels: from the joint at each side, from the bed's top, and from its bottom.
    west, east = across * _SIZE / blocks, (1 - across) * _SIZE / blocks
    top, bottom = (1 - up) * thick[bed] * _SIZE, up * thick[bed] * _SIZE
    recessed = np.clip(random.uniform(-0.6, 1, _BEDS)[bed] + 0.45 * traits[..., 3], 0, 1)
    tilt_u = 0.2 * traits[..., 0] + 0.3 * (np.exp(-east / 2.2) - np.exp(-west / 2.2))
    tilt_v = 0.08 * traits[..., 1] + 0.5 * (1 - recessed) * np.exp(-top / 2.6) - 0.25 * np.exp(-bottom / 2)
    tone = random.uniform(-0.3, 0.3, _BEDS)[bed] + 0.12 * traits[..., 2] + 0.25 * wobble[..., 2]
    joints = 0.5 * np.exp(-np.minimum(west, east) / 0.9) + 0.55 * np.exp(-bottom / 1.0)
    shade = (1 - np.minimum(joints, 0.7)) * (1 - recessed * (0.12 + 0.6 * np.exp(-top / 4.5)))
    return _bytes(np.dstack([0.5 + tilt_u, 0.5 + tilt_v, 0.5 + tone, shade]))


def _bytes(values: np.ndarray) -> ByteArray:
    return np.ascontiguousarray(np.clip(values * 255 + 0.5, 0, 255), np.uint8)
