"""The features that are drawn in an SVG or GeoJSON file, before each is given a kind of shape."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from headwater.arrays import Float64Array

MAX_DEPTH = 100  # of nested groups
MAX_BYTES = 128 * 2**20
FRAME, BACKDROP = "frame", "underlay"
"""The labels of the rectangle that ties a sheet to the world, and of the layer that holds its picture."""

Geometry = Literal["points", "lines", "polygons"]


class Label(NamedTuple):
    """The name and settings that a layer, a class or an element gives to a feature."""

    title: str  # perhaps a kind of shape, or a name in the recipe's `layers`
    settings: Mapping[str, Any]
    strict: bool = True  # whether a setting that its shape lacks is a mistake
    foreign: bool = False  # whether other tools may have put in settings of their own


class Feature(NamedTuple):
    where: str  # for messages
    geometry: Geometry
    parts: list[Float64Array]  # rows of x, z and perhaps a height: some points, a line, or a polygon's rings
    labels: list[Label]  # from the outermost layer inwards
    stroke: float | None = None  # the width that it is drawn with


class Drawing(NamedTuple):
    """The features of one file, and what could not be read."""

    features: list[Feature]
    skipped: list[tuple[str, str]]  # why, and where
    units: str | None = None  # if the file says
    crs_code: int | None = None  # in the EPSG registry, if the file says


def snake_case(name: str) -> str:
    """Return a name in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
