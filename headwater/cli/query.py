"""`headwater query`."""

import contextlib
import json
import math
from typing import Annotated

import typer

from headwater.cli import options
from headwater.errors import HeadwaterError
from headwater.world.runtime.extras import MissingExtra

_LENGTHS = "height", "water_depth", "water_level", "river_distance"
_UNITS = dict.fromkeys(_LENGTHS, " m") | {"slope": " degrees"}
_FACTS = (
    *("height", "normal", "slope", "layer", "biome", "moisture", "temperature", "mountain", "claimed"),
    *("water_kind", "water_depth", "water_level", "river_distance"),
)


def query(
    world: options.WorldName = "continent",
    at: Annotated[
        tuple[float, float] | None, typer.Option(metavar="X Z", help="The place, in metres.")
    ] = None,
    lonlat: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LON LAT", help="Or in degrees.")
    ] = None,
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    as_json: options.AsJson = False,
) -> None:
    """Describe the ground at a place."""
    if (at is None) == (lonlat is None):
        raise typer.BadParameter("give --at X Z, or --lonlat LON LAT", param_hint="--at")
    with options.open_world(options.world_factory(world, seed, plugin, overrides, any_ground)) as opened:
        at = at or tuple(map(float, opened.terrain.from_lonlat(*lonlat or (0, 0))))  # type: ignore[assignment]
        assert at
        ground = opened.terrain.sample(*at)
        if math.isnan(ground.height) and lonlat and (bounds := opened.terrain.bounds):
            lon, lat = opened.terrain.to_lonlat(bounds[::2], bounds[1::2])
            raise HeadwaterError(
                f"--lonlat {lonlat[0]:g} {lonlat[1]:g} is outside the world, which runs from longitude "
                f"{lon[0]:g} to {lon[1]:g}, and from latitude {lat[1]:g} to {lat[0]:g}"
            )
        if math.isnan(ground.height):
            raise HeadwaterError(
                f"--at {at[0]:g} {at[1]:g} is outside the world, whose bounds are {opened.terrain.bounds}"
            )
        facts = {name: getattr(ground, name).tolist() for name in _FACTS}
        if opened.terrain.crs:
            with contextlib.suppress(MissingExtra):
                east, north = map(float, opened.terrain.to_lonlat(*at))
                facts = {"x": at[0], "z": at[1], "longitude": east, "latitude": north, **facts}
    # JSON has no NaN or infinity.
    facts = {name: None if isinstance(v, float) and not math.isfinite(v) else v for name, v in facts.items()}
    if as_json:
        print(json.dumps({"x": at[0], "z": at[1], **facts}))
        return
    for name, value in facts.items():
        parts = value if isinstance(value, list) else [value]
        digits = 7 if name.endswith("itude") else 3
        shown = " ".join(
            f"{part:.{digits}f}" if isinstance(part, float) else str(part).lower() for part in parts
        )
        print(f"{name.replace('_', ' '):<16}{shown}{'' if value is None else _UNITS.get(name, '')}")
