"""The layers that a map can be coloured by, and their colour ramps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.recipes.biome import Biome
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.climate.climate import MOISTURE, TEMPERATURE, Climate
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.parts import Parts

LAYERS = ("height", "biome", "moisture", "temperature", "sites", "flow", "sediment")

Color = tuple[int, int, int]

_LEAST_RELIEF = 150.0  # metres; lower land does not get mountain colours
_HEIGHTS = {  # by share of the highest
    0.0: (214, 206, 158),
    0.008: (170, 196, 124),
    0.05: (104, 156, 84),
    0.11: (176, 180, 104),
    0.35: (178, 160, 118),
    0.7: (168, 156, 148),
    1.0: (246, 246, 248),
}
_MOISTURES = [(166, 112, 52), (222, 196, 128), (226, 232, 208), (104, 180, 160), (16, 98, 100)]
_TEMPERATURES = [(72, 66, 152), (140, 170, 214), (240, 236, 206), (240, 164, 92), (178, 48, 42)]
_CLIMATES = {"moisture": (MOISTURE, _MOISTURES), "temperature": (TEMPERATURE, _TEMPERATURES)}
_SCORES = {
    0.2: (60, 28, 72),
    0.4: (136, 40, 100),
    0.6: (208, 76, 72),
    0.8: (246, 152, 44),
    1.0: (252, 240, 130),
}
_EROSION: dict[str, tuple[str, dict[float, Color]]] = {  # a label, and the colours
    "flow": (
        "{:g} sq km",
        {0: (236, 230, 208), 0.01: (196, 214, 196), 0.1: (96, 176, 204), 1: (32, 96, 184), 10: (16, 24, 96)},
    ),
    "sediment": (
        "{:g} m",
        {0: (150, 148, 144), 1: (226, 214, 170), 5: (226, 170, 84), 15: (170, 92, 40), 40: (84, 36, 24)},
    ),
}
_NO_SITE = (150, 148, 144)
# Biomes' own greens are too alike for a legend, so they take these in order.
_BIOMES = [
    *((156, 196, 96), (52, 116, 66), (214, 172, 92), (112, 104, 60), (244, 232, 178), (164, 156, 176)),
    *((204, 102, 92), (150, 104, 176), (40, 60, 50), (232, 150, 190), (84, 92, 110), (240, 214, 60)),
]


class Legend(NamedTuple):
    """A map's key: a label for each colour."""

    title: str
    entries: list[tuple[str, Color]]


def check_layer(layer: str) -> str:
    if layer.lower() not in LAYERS:
        raise HeadwaterError(unknown("map layer", layer, LAYERS))
    return layer.lower()


def layer_values(
    parts: Parts, layer: str, points: Float64Array, height: Float64Array, revision: Revision
) -> Float64Array:
    """Return the number that `color_layer` reads at each point."""
    if layer == "height":
        return height.ravel() - parts[Settings].sea_level
    if layer in _EROSION:
        if not parts[Settings].erosion:
            raise HeadwaterError(f"only a world with [erosion] has the layer {layer!r}")
        return parts[Climate].field(layer, points) / (1e6 if layer == "flow" else 1)
    climate = parts[Climate].read(points)
    if layer == "biome":
        return parts[Climate].weights(climate, points, revision).argmax(axis=0)  # type: ignore[no-any-return]
    return climate[_CLIMATES[layer][0]]  # type: ignore[no-any-return]


def color_layer(biomes: Sequence[Biome], layer: str, values: Float64Array) -> tuple[Float64Array, Legend]:
    if layer == "biome":
        entries = [(biome.name, _BIOMES[n % len(_BIOMES)]) for n, biome in enumerate(biomes)]
        return np.array([color for _, color in entries], float)[values.astype(int)], Legend(layer, entries)
    if layer == "sites":
        colors = np.where(np.isnan(values)[..., None], _NO_SITE, ramp(np.nan_to_num(values), _SCORES))
        entries = [(f"{score:.1f}", color) for score, color in reversed(_SCORES.items())]
        return colors, Legend("site score", [*entries, ("none", _NO_SITE)])
    if layer == "height":
        low = max(values.min(), 0.0)
        relief = max(values.max() - low, _LEAST_RELIEF)
        stops = {low + share * relief: color for share, color in _HEIGHTS.items() if share or not low}
        label = "{:.0f} m"
    elif layer in _EROSION:
        label, stops = _EROSION[layer]
    else:
        stops, label = {n / 4: color for n, color in enumerate(_CLIMATES[layer][1])}, "{:.2f}"
    entries = [(label.format(at), color) for at, color in reversed(stops.items())]
    return ramp(values, stops), Legend(layer, entries)


def ramp(values: Float64Array, stops: dict[float, Color]) -> Float64Array:
    channels = np.array(list(stops.values())).T
    return np.stack([np.interp(values, list(stops), channel) for channel in channels], axis=-1)
