"""The features that are drawn in a file, before each is given a kind of shape."""

import functools
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Field

from headwater.arrays import Float64Array
from headwater.world.recipes.settings import Box, FileName, Table

MAX_DEPTH = 100  # of nested groups
MAX_BYTES = 128 * 2**20
FRAME, BACKDROP = "frame", "underlay"
"""The labels of the rectangle that ties a sheet to the world, and of the layer that holds its picture."""

Geometry = Literal["points", "lines", "polygons"]


_Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
_LABEL_KEYS = ("featurecla", "layer", "class")


class ShapeFile(Table):
    """A file of shapes. Any other key is a default for those of its shapes that have it."""

    model_config = ConfigDict(extra="allow")

    file: FileName
    kind: str | None = None  # of features that name none
    layers: dict[str, dict[str, Any] | str] = Field(default={})  # by a layer, class or geometry
    only: _Names | None = None  # the layers to take, even if they are hidden
    skip: _Names = ()  # those to leave out
    guess: bool = False  # whether polygons with no kind are coastlines, and lines are rivers
    region: Box | None = None  # where in the world it goes
    units: Literal["degrees", "projected", "world"] | None = None  # of its coordinates
    extent: Box | None = None  # the west, south, east and north that are fitted to the region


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
    crs: str | None = None  # likewise
    is_osm: bool = False  # whether its features have OpenStreetMap's tags
    credit: str = ""


def labels_from(place: str, properties: dict[str, Any]) -> tuple[str, list[Label]]:
    """Return where a feature is, with its name, and the labels that its properties give."""
    name = str(properties.get("name", ""))
    labels = [Label(str(properties[key]), {}) for key in _LABEL_KEYS if key in properties]
    labels.append(Label("", properties | {"name": name}, strict=False, foreign=True))
    return place + f" ({name:.40})" * bool(name), labels


@functools.lru_cache(4096)
def snake_case(name: str) -> str:
    """Return a name in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
