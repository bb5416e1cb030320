"""The built-in criteria of `find_sites`. Each scores places from 0 to 1."""

import numpy as np

import headwater as hw

_HALF_FLAT = 0.04  # the gradient that scores a half
_BY_WATER = 80.0  # metres from water that still score 1
_HALF_WAY = 200.0  # metres beyond those that score a half


def flatness(places: hw.Estimate) -> np.ndarray:
    return 1 / (1 + (places.gradient / _HALF_FLAT) ** 2)


def drainage(places: hw.Estimate) -> np.ndarray:
    """Prefer land that water runs off, and that lies above the floods."""
    runoff = hw.geometry.smoothstep(places.prominence, -1.5, 0.4)
    return runoff / 2 + hw.geometry.smoothstep(places.above_water, 0.0, 3.5) / 2


def water(places: hw.Estimate) -> np.ndarray:
    return 1 / (1 + ((places.water_distance - _BY_WATER).clip(0) / _HALF_WAY) ** 2)  # type: ignore[no-any-return]


def country(places: hw.Estimate) -> np.ndarray:
    """Prefer land with no mountain, and with little rock, sand or snow."""
    return (1 - places.field("mountain").clip(0, 1)) * (1 - places.bareness)  # type: ignore[no-any-return]


def sites(app: hw.Registry) -> None:
    for criterion in (flatness, drainage, water, country):
        app.add_criterion(criterion)
