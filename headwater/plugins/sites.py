"""What makes a good site."""

from headwater.arrays import Float64Array
from headwater.world.assembly.registry import Registry
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.planners.sites.estimate import Estimate

_HALF_FLAT = 0.04  # the gradient that scores a half
_BY_WATER, _HALF_WAY = 80.0, 200.0  # metres within which water is at hand; and more, that scores a half


def flatness(places: Estimate) -> Float64Array:
    return 1 / (1 + (places.gradient / _HALF_FLAT) ** 2)


def drainage(places: Estimate) -> Float64Array:
    """Water runs off it, and it lies above the floods."""
    return (
        smoothstep_array(places.prominence, -1.5, 0.4) / 2
        + smoothstep_array(places.above_water, 0.0, 3.5) / 2
    )


def water(places: Estimate) -> Float64Array:
    return 1 / (1 + ((places.water_distance - _BY_WATER).clip(0) / _HALF_WAY) ** 2)  # type: ignore[no-any-return]


def country(places: Estimate) -> Float64Array:
    return (1 - places.field("mountain").clip(0, 1)) * (1 - places.bareness)  # type: ignore[no-any-return]


def sites(app: Registry) -> None:
    for criterion in (flatness, drainage, water, country):
        app.add_criterion(criterion)
