"""What makes a good site."""

import numpy as np

import headwater as hw

_HALF_FLAT = 0.04  # the gradient that scores a half
_BY_WATER, _HALF_WAY = 80.0, 200.0  # metres within which water is at hand; and more, that scores a half


def flatness(places: hw.Estimate) -> np.ndarray:
    return 1 / (1 + (places.gradient / _HALF_FLAT) ** 2)


def drainage(places: hw.Estimate) -> np.ndarray:
    """Water runs off it, and it lies above the floods."""
    return (
        hw.geometry.smoothstep(places.prominence, -1.5, 0.4) / 2
        + hw.geometry.smoothstep(places.above_water, 0.0, 3.5) / 2
    )


def water(places: hw.Estimate) -> np.ndarray:
    return 1 / (1 + ((places.water_distance - _BY_WATER).clip(0) / _HALF_WAY) ** 2)  # type: ignore[no-any-return]


def country(places: hw.Estimate) -> np.ndarray:
    return (1 - places.field("mountain").clip(0, 1)) * (1 - places.bareness)  # type: ignore[no-any-return]


def sites(app: hw.Registry) -> None:
    for criterion in (flatness, drainage, water, country):
        app.add_criterion(criterion)
