"""Every recipe key, with its unit, range and default."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, get_args

from annotated_types import Ge, Le, MaxLen, MinLen
from pydantic import (
    AfterValidator,
    AllowInfNan,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from headwater.arrays import as_region
from headwater.errors import HeadwaterError, unknown, whole_number
from headwater.world.fields.graph import Field, as_field
from headwater.world.fields.nodes import mask
from headwater.world.fields.parsing import parse
from headwater.world.runtime.quoted_numbers import unquoted
from headwater.world.runtime.seeds import Seed, as_seed

MAX_HEIGHT = 50_000.0
"""The limit on heights, in metres above or below zero. They are float32, which resolves 4 mm there."""
_TERM_KEYS = "amplitude", "dimensions", "octaves", "scale", "frequency", "lacunarity", "gain", "basis", "seed"


def _as_number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return unquoted(value) if isinstance(value, str) else value


def as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_pair(value: object) -> object:
    return value if value is None or isinstance(value, list | tuple) else (value, value)


def as_color(value: object) -> tuple[int, ...]:
    if isinstance(value, str) and re.fullmatch(r"#?[0-9a-fA-F]{6}", value.strip()):
        return tuple(bytes.fromhex(value.strip().removeprefix("#")))
    if isinstance(value, list | tuple) and len(value) == 3:
        return tuple(whole_number("each part of a colour", part, 0, 255) for part in unquoted(value))
    raise ValueError(f'must be a colour such as "#7da544", not {value!r}')


def _cells(value: object) -> tuple[int, int] | Literal["endless"]:
    if value == "endless":
        return "endless"
    pair = unquoted(value if isinstance(value, list | tuple) else (value, value))
    if len(pair) != 2 or any(isinstance(count, str) for count in pair):
        raise ValueError(f'must be a count, [along x, along z] or "endless", not {value!r}')
    return whole_number("a count", pair[0], 1, 4_000_000), whole_number("a count", pair[1], 1, 4_000_000)


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if not span[0] < span[1]:
        raise ValueError(f"must be (low, high) with low under high, not {span}")
    return span


def _term(value: object) -> Field:
    """Parse a density term. A table with no kind is a fractal's settings, amplitude and dimensions."""
    if not isinstance(value, Mapping) or "kind" in value:
        return parse(value)
    for key in value.keys() - set(_TERM_KEYS):
        raise HeadwaterError(unknown("key of a term", key, _TERM_KEYS))
    if "amplitude" not in value:
        raise ValueError(
            "a term needs an amplitude: the metres that it adds, or takes away if it is negative"
        )
    table = {"kind": "fbm", **value}
    amplitude, dimensions = parse(table.pop("amplitude")), str(table.pop("dimensions", 2))
    if dimensions not in ("2", "3"):
        raise ValueError(f"dimensions must be 2 or 3, not {dimensions}")
    return mask(amplitude, parse(table | ({"y": "y"} if dimensions == "3" else {})))


End = Annotated[float, AllowInfNan(True)]
Range = Annotated[tuple[End, End], AfterValidator(_ascending)]
ANY = (-math.inf, math.inf)
Number = Annotated[float, BeforeValidator(_as_number)]
Whole = Annotated[int, BeforeValidator(_as_number)]
Count = Annotated[Whole, Ge(0)]
Share = Annotated[Number, Ge(0), Le(1)]
Height = Annotated[Number, Ge(-MAX_HEIGHT), Le(MAX_HEIGHT)]
Color = Annotated[tuple[int, int, int], PlainValidator(as_color, json_schema_input_type=str | list[int])]
Formula = Annotated[Field, PlainValidator(parse, json_schema_input_type=float | str | dict[str, Any])]
Term = Annotated[Field, PlainValidator(_term, json_schema_input_type=float | str | dict[str, Any])]
FileName = Annotated[str, BeforeValidator(as_text)]
Box = Annotated[tuple[Number, Number, Number, Number], AfterValidator(as_region)]
Spacing = Annotated[Number, Ge(0.01), Le(100_000)]
Bits = Annotated[Literal[8, 16, 32, 64] | None, BeforeValidator(_as_number)]
_ONE_OR_PAIR = BeforeValidator(_as_pair)  # one value stands for both of a pair


class Table(BaseModel):
    """A table of a recipe."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Terraces(Table):
    """A band of heights that is cut into steps. A wall stands at the middle of each step's rise."""

    base: Height | None = None  # where it starts; by default 0, or the top of the band before
    step: Annotated[Number, Ge(0.1), Le(1000)] = 3.0
    levels: Annotated[Count, Le(10_000)] = 10
    cliff_fraction: Annotated[Number, Ge(0), Le(1)] = 0.55  # the share of a step that is wall
    cliffs: Formula = as_field(1.0)  # from 0 to 1: scales the cliff fraction from place to place
    span: Annotated[Number, Ge(1), Le(10_000)] = 16.0  # metres over which gradient and `cliffs` are read
    directional: bool = True  # whether the side of a hill that climbs along `uphill` is a plain slope


_MOST_RIVERS = 10_000
_RIVER_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[Count, Le(_MOST_RIVERS)])


def _river_count(value: object) -> int | Literal["all"]:
    return "all" if value == "all" else _RIVER_COUNT.validate_python(value)


class Rivers(Table):
    """How water is planned."""

    count: Annotated[  # of main rivers; with none, there is no fresh water at all
        int | Literal["all"], PlainValidator(_river_count, json_schema_input_type=int | Literal["all"])
    ] = 0
    tributaries: Annotated[Count, Le(100_000)] = 0  # at most
    lakes: Annotated[Count, Le(10_000)] = 0  # at most
    spacing: Annotated[Count, Ge(8), Le(256)] = 32  # cells between the nodes of the drainage graph
    min_length: Annotated[Number, Ge(0)] = 1000.0  # of a main river
    max_cut: Annotated[Number, Ge(2), Le(1000)] = 18.0  # from the smooth land down to a river's bed
    max_gradient: Annotated[Number, Ge(0.05), Le(2)] = 0.4  # of a valley's floor, and so of its path
    meander: Annotated[Number, Ge(0), Le(2)] = 1.0
    width: Annotated[Number, Ge(0.25), Le(4)] = 1.0
    freeboard: Annotated[Number, Ge(0.2), Le(2)] = 0.6  # from the water up to the top of its banks
    varied: bool = False  # whether rivers grow from brooks to wide, with beaches, pools, lakes and oxbows

    @property
    def most(self) -> int:
        """The most main rivers to plan."""
        return _MOST_RIVERS if self.count == "all" else self.count


def _check_share(field: Field) -> Field:
    if field.kind == "constant" and not 0 <= field.value <= 1:
        raise ValueError(f"must be from 0 to 1, not {field.value:g}")
    return field


def _check_direction(way: tuple[float, float]) -> tuple[float, float]:
    if not 1e-9 < math.hypot(*way) < 1e9:
        raise ValueError(f"must be a direction, such as [1, 0] for east, not {list(way)}")
    return way


ShareFormula = Annotated[Formula, AfterValidator(_check_share)]


class Erosion(Table):
    """How water has shaped the land. Its formulas run from 0 to 1, and may vary from place to place."""

    age: ShareFormula = as_field(1.0)  # young land keeps its surface between canyons; old land is valleys
    hardness: ShareFormula | None = None  # hard rock stands higher and steeper; by default, it varies
    amount: ShareFormula = as_field(1.0)  # where it is 0, the land is left as it was
    glaciers: ShareFormula = as_field(0.0)  # how deeply large valleys are scoured into troughs
    deposition: Annotated[Number, Ge(0), Le(4)] = 1.0  # multiplies the width of flood plains
    drowning: Annotated[Number, Ge(0), Le(1000)] = 0.0  # metres by which the sea has risen into the valleys
    gullies: Annotated[Number, Ge(0), Le(3)] = 1.0  # multiplies the depth of gullies finer than the grid
    wind: Annotated[tuple[Number, Number], AfterValidator(_check_direction)] = (1.0, 0.0)  # the way it blows
    spacing: Spacing | None = None  # metres between the grid's points; by default, 768 span a bounded world
    surveyed: bool = False  # whether the land is real, so that it keeps its heights and gains only detail


class ProvincesSettings(Table):
    """An endless world that is eroded and planned a province at a time."""

    size: Annotated[Number, Ge(4000), Le(40_000)] = 10_000.0  # about the metres across each


class GroundSettings(Table):
    """How the ground is coloured."""

    shore_height: Height = 0.9  # sand reaches this far above the sea
    snow_height: Height = 270.0  # above the sea
    rock_gradient: Annotated[Number, Ge(0.25)] = 0.9  # steeper tops are bare
    rim_depth: Annotated[Number, Ge(0), Le(100)] = 0.5  # the soil at the top of a wall
    paving: Literal["everywhere", "settlements"] = "everywhere"  # where paths are drawn with flagstones


class HeightmapFile(Table):
    """A grid of heights, centred on the origin with its first row to the north. It sets the bounds."""

    file: FileName | Annotated[tuple[FileName, ...], MinLen(1)]  # a list, a glob or a manifest gives tiles
    region: Box | None = None  # the part to read: in degrees, in its own CRS, or in metres from its middle
    range: tuple[Height, Height] | None = None  # of the lowest and highest value that the format can hold
    spacing: Annotated[tuple[Spacing, Spacing] | None, _ONE_OR_PAIR] = None  # metres between samples
    encoding: Literal["grey", "terrain-rgb", "terrarium"] | None = None  # of a picture
    size: Annotated[tuple[Count, Count] | None, _ONE_OR_PAIR] = None  # a RAW file's width and height
    bits: Bits = None  # in a RAW file's sample; 32 and 64 are floats
    byte_order: Literal["little", "big"] | None = None  # of a RAW file
    missing: Height | None = None  # the height of cells with no data; by default, filled from neighbours
    smooth: bool = True  # whether the steps of 8 bits or fewer are smoothed away
    height_unit: Literal["m", "ft", "us-ft"] | None = None  # of a file that holds lengths

    @property
    def name(self) -> str:
        """What messages call it."""
        return (
            self.file if isinstance(self.file, str) else self.file[0] + " and others" * (len(self.file) > 1)
        )


class Graph(Table):
    """Ground on an irregular graph of quads, each at a whole level, in the place of a terraced lattice."""

    step: Annotated[Number, Ge(0.05), Le(1000)] = 1.0  # metres from one level to the next
    slope_max_step: Annotated[Count, Le(1_000_000)] = 1  # the most levels that a slope may join
    directional: bool = True  # whether only ground that climbs along `uphill` may be a slope
    corners: Any = None  # your own: rows of [x, z]
    cells: Any = None  # rows of four corners' numbers
    elevations: Any = None  # a level for each cell; by default, from the height


class Density(Table):
    """Ground as a density, which is positive in rock: the height less y, plus the terms. It can overhang."""

    terms: dict[str, Term] = {}  # each a formula, or octaves, scale, amplitude and dimensions
    hollows: dict[str, Formula] = {}  # air wherever one is positive, whatever the terms say
    range: Annotated[tuple[Height, Height], AfterValidator(_ascending)] | None = None  # rock below, air above
    sector_size: Annotated[Number, Ge(16), Le(4096)] = 256.0
    smooth: bool = False  # whether each vertex is moved to the height; the terms must then all be 2D


class Stamp(Table):
    """A group of shapes that is copied to the peaks of a field, wherever there is room on dry land."""

    at: Formula  # its peaks that are over 0 are taken, the highest first
    shapes: Annotated[tuple[Any, ...], MinLen(1)]  # round the origin
    spacing: Annotated[Number, Ge(10), Le(100_000)] = 300.0  # the least between copies
    most: Annotated[Count, Le(2000)] = 200
    yaw: Any = 0.0  # degrees. A range here, or in a shape, is picked for each copy.


class Settings(Table):
    """A whole recipe, with its bases and defaults filled in."""

    seed: Annotated[Seed, PlainValidator(as_seed, json_schema_input_type=int | str)] = 0
    cells: Annotated[
        tuple[int, int] | Literal["endless"],
        PlainValidator(_cells, json_schema_input_type=int | tuple[int, int] | Literal["endless"]),
    ] = (4096, 4096)
    cell_size: Annotated[Number, Ge(0.5), Le(200)] = 2.0
    sea_level: Height = 0.0
    water_fraction: Share | None = None
    uphill: tuple[Number, Number] = (-0.5, 0.87)  # (x, z)
    start: tuple[Number, Number] | None = None  # (x, z); by default, a good place is found
    start_yaw: Number | None = None  # degrees: 0 faces north and 90 west; by default, the best view
    credit: Annotated[str, MaxLen(2000)] = ""  # for the data that it is made from; maps and exports carry it
    heightmap: HeightmapFile | None = None
    graph: Graph | None = None
    density: Density | None = None
    erosion: Erosion | None = None
    provinces: ProvincesSettings | None = None
    fields: dict[str, Formula] = {}
    terraces: dict[str, Terraces] = {}
    rivers: Rivers = Rivers()
    biomes: tuple[str, ...] | None = None  # by default, all that are registered
    ground: GroundSettings = GroundSettings()
    scatter: dict[str, dict[str, Any]] = {}  # changes to the registered rules, and new ones
    shapes: tuple[Any, ...] = ()  # tables with a kind, which plugins give a meaning
    stamps: dict[str, Stamp] = {}
    settings: dict[str, dict[str, Any]] = {}  # those of plugins


@contextmanager
def validating(model: type[Table], where: str) -> Iterator[None]:
    """Turn pydantic's `ValidationError` for a `model` into an error that lists each key at fault."""
    try:
        yield
    except ValidationError as error:
        faults = [_describe(model, fault) for fault in error.errors()]
        faults = [f for n, f in enumerate(faults) if not n or f.replace(".1:", ".0:", 1) != faults[n - 1]]
        raise HeadwaterError("\n".join(f"{where}: {fault}" for fault in faults)) from None


def _describe(model: type[Table], fault: Mapping[str, Any]) -> str:
    *parents, last = fault["loc"] or ("",)
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden" and model is not Table:
        extra = ["base", "plugins", "more_shapes", "variants"] if model is Settings and not parents else []
        valid = [*_table_at(model, parents).model_fields, *extra]
        return (f"in [{'.'.join(parents)}], " if parents else "") + unknown("key", last, valid)
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] == "missing":
        return f"{key}: it must be given"
    if fault["type"] == "too_long":
        return f"{key}: must have {fault['ctx']['max_length']} items, not {fault['input']!r:.80}"
    wanted = re.sub(r"valid dictionary.*", "table", fault["msg"]).replace("valid tuple", "list")
    wanted = re.sub(r", unable to parse.*", "", wanted).replace("Input should", "must")
    return f"{key}: {wanted}, not {fault['input']!r:.80}"


def _table_at(model: Any, path: list[Any]) -> Any:
    for key in path:
        is_table = isinstance(model, type) and issubclass(model, Table)
        model = model.model_fields[key].annotation if is_table else get_args(model)[-1]
        model = get_args(model)[0] if type(None) in get_args(model) else model
    return model
