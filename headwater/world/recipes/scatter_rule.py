"""A scatter rule: what to place, and where."""

from pathlib import PurePath
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, MinLen
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from headwater.errors import number
from headwater.world.fields.graph import as_field
from headwater.world.recipes.settings import (
    ANY,
    Color,
    Count,
    Formula,
    Number,
    Range,
    Share,
    Table,
    as_color,
    validating,
)
from headwater.world.runtime.quoted_numbers import unquoted

BLADES = "grass"  # the mesh that is drawn as blades, in batches
EVERY_OTHER = "*"  # the key in a rule's `biomes` for all those that it does not name
COVER_REACH = 100.0
"""The greatest reach, in metres, of rules placed tile by tile round viewers, on full-detail ground."""
_FINEST_FAR_SPACING = 1.5  # metres; anything denser, out to the horizon, would not fit in memory

Tint = tuple[float, float, float]


def as_tint(value: object) -> Tint:
    if not (isinstance(value, str) and len(value) == 6 and value.isalnum()):  # "102030" is a colour
        value = unquoted(value)
    if isinstance(value, str):
        parts = [part / 255 for part in as_color(value)]
    elif isinstance(value, list | tuple) and len(value) == 3:
        parts = [number("each factor of a tint", part, 0, 2) for part in value]
    else:
        parts = [number("a tint", value, 0, 2)] * 3
    return parts[0], parts[1], parts[2]


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, PurePath) else value


def _pair(value: object) -> object:
    """Expand a single value to both ends of a range."""
    return value if isinstance(value, list | tuple) and len(value) == 2 else (value, value)


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"must be (low, high), not {span}")
    return span


def _chances(value: object) -> object:
    """Expand a name or a list of names to a table in which each has a chance of 1."""
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(map(str, names), 1.0) if isinstance(names, list | tuple | set) else value


def _refuse_path(chances: dict[str, float]) -> dict[str, float]:
    if "path" in chances:
        raise ValueError("nothing grows on a path")
    return chances


Chances = Annotated[dict[str, Share], BeforeValidator(_chances)]
Scale = Annotated[Number, Ge(0.01), Le(50)]
Degrees = Annotated[Number, Ge(0), Le(90)]
OneTint = Annotated[Tint, PlainValidator(as_tint)]
Name = Annotated[str, MinLen(1)]


class Scatter(Table):
    """A rule that places a mesh at some of a pattern's candidate points. Lengths are metres.

    A candidate's chance is the product of `density` and its shares of `biomes`, `layers` and the patches.
    """

    name: Name
    mesh: Annotated[Name, BeforeValidator(_path_as_text)] | None = None  # or a glTF file; by default, `name`

    # The candidates.
    pattern: Literal["poisson", "grid", "rows"] = "poisson"
    rows: Formula | None = None  # for that pattern: they lie where it is a whole number
    spacing: Annotated[Number, Ge(0.1), Le(10_000)] = 8.0
    group: Name | None = None  # rules of one group share candidates, so they keep their spacing between them

    # Which of them are taken.
    density: Formula = as_field(1.0)
    patch_size: Annotated[Number, Ge(0.1), Le(100_000)] = 20.0
    patch_cover: Share = 1.0  # the share of the ground that lies in patches
    biomes: Chances = Field(default={EVERY_OTHER: 1.0})
    layers: Annotated[Chances, AfterValidator(_refuse_path)] = Field(default={"grass": 1.0, "earth": 1.0})
    slope: Annotated[tuple[Degrees, Degrees], AfterValidator(_ordered)] = (0.0, 35.0)
    height: Range = ANY  # above the sea
    water_distance: Range = ANY
    clearance: Annotated[Number, Ge(0), Le(50)] = 0.0  # from walls, water and paths, at a scale of 1
    max_per_tile: Count | None = None

    # How each one looks.
    scale: Annotated[tuple[Scale, Scale], BeforeValidator(_pair), AfterValidator(_ordered)] = (1.0, 1.0)
    size: Formula = as_field(1.0)  # multiplies the scale from place to place
    stretch: Annotated[Number, Ge(0), Le(0.9)] = 0.0  # how far height may differ from width, as a share
    tint: Annotated[tuple[OneTint, OneTint], BeforeValidator(_pair)] = ((1.0, 1.0, 1.0), (1.0, 1.0, 1.0))
    lean: Share = 0.0  # from upright to along the ground's normal
    sway: Annotated[Number, Ge(0), Le(1)] | None = None  # of a glTF's top, as a share of its height
    reach: Annotated[Number, Ge(1), Le(20_000)] | None = None  # the draw distance; by default, from `spacing`
    wash: Color = (0, 0, 0)  # the colour that it gives the ground from afar
    wash_strength: Share = 0.0

    solid: tuple[Annotated[Number, Ge(0), Le(20)], Annotated[Number, Ge(0), Le(200)]] = (0.0, 0.0)
    """The radius and height of the cylinder that stops walkers and rays, at a scale of 1."""
    wade: Annotated[Number, Ge(0), Le(100)] = 0.0  # the deepest water that it may stand in

    def __init__(self, name: str, **settings: Any) -> None:
        with validating(Scatter, f"scatter rule {name!r}"):
            super().__init__(**{"name": name, **settings})

    def model_post_init(self, _: object) -> None:
        if (self.pattern == "rows") != (self.rows is not None):
            raise ValueError('pattern = "rows" and a formula for rows go together')
        if self.seen_within > COVER_REACH and (self.drawn_as == BLADES or self.spacing < _FINEST_FAR_SPACING):
            raise ValueError(
                f"grass, and what is under {_FINEST_FAR_SPACING:g} m apart, can be seen from "
                f"{COVER_REACH:g} m at most, but reach is {self.reach:g}"
            )

    def changed(self, **settings: Any) -> "Scatter":
        """Return a copy with some settings replaced."""
        return Scatter(**{**{key: getattr(self, key) for key in self.model_fields_set}, **settings})

    @property
    def drawn_as(self) -> str:
        return self.mesh or self.name

    @property
    def seen_within(self) -> float:
        small = self.drawn_as == BLADES or self.spacing < _FINEST_FAR_SPACING
        return self.reach or (70.0 if small else min(150 * self.spacing, 2000.0))
