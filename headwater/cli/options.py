"""The arguments that several commands take."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.world.world import World

WorldName = Annotated[
    str, typer.Argument(metavar="[WORLD]", help="A preset, a recipe, a snapshot, a heightmap or a drawing.")
]
Seed = Annotated[str | None, typer.Option(help="Any integer or text, to replace the recipe's seed.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", help="An installed plugin, a module or a .py file. Repeatable."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override a recipe key, such as rivers.count=3. Repeatable."
    ),
]
Watching = Annotated[
    bool, typer.Option("--watch", help="Rebuild whenever the recipe or one of its files is saved.")
]
AnyGround = Annotated[
    bool, typer.Option("--any-ground", help="Open a snapshot even if its ground would now differ.")
]
DiskCache = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Cache meshed ground here, up to 1 GB.")
]
Region = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(metavar="X0 Z0 X1 Z1", help="A part of the world. By default, all of it."),
]
Lod = Annotated[int | None, typer.Option(help="Double the size of the cells this many times.")]
Props = Annotated[bool | None, typer.Option(help="Include trees, bushes and rocks. This is the default.")]
Spacing = Annotated[
    float | None, typer.Option(help="Metres between a heightmap's samples. By default, a cell.")
]
HeightRange = Annotated[
    tuple[float, float] | None,
    typer.Option("--range", metavar="LOW HIGH", help="The heights of black and white."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Picture = Annotated[Path, typer.Option("-o", "--output", help="The picture to write: .png, .jpg or .webp.")]
Quality = Annotated[str | None, typer.Option(metavar="low|medium|high", help="How much detail to draw.")]
Hour = Annotated[
    str | None, typer.Option("--time", metavar="HH:MM", help="The time of day. By default, 15:30.")
]


@contextmanager
def open_world(make: Callable[[], "World"], draws: bool = False) -> Iterator["World"]:
    from headwater.cli.progress import compile_progress
    from headwater.world.runtime.precompiler import precompiling
    from headwater.world.runtime.signatures import of_stages

    likely = of_stages("planning", "play") if draws else of_stages("planning")
    with compile_progress(), precompiling(likely), make() as world:
        yield world


def at_time(make: Callable[[], "World"], time: str | None) -> Callable[[], "World"]:
    """Return a function that makes the world, and sets its clock."""
    if time is None:
        return make
    hour = _parse_hour(time)

    def make_at_hour() -> "World":
        from headwater.components.daylight import TimeOfDay

        (world := make()).resource(TimeOfDay).hour = hour
        return world

    return make_at_hour


def world_factory(
    name: str,
    seed: str | None,
    plugins: list[str] | None,
    overrides: list[str] | None,
    any_ground: bool,
    disk_cache: Path | None = None,
) -> Callable[[], "World"]:
    """Return a function that opens the world which the command's arguments describe."""
    is_snapshot = is_snapshot_path(name)
    if is_snapshot and (seed is not None or overrides):
        raise HeadwaterError(
            f"{name} is a snapshot, which has its own seed and settings: leave out --seed and --set"
        )
    changes = [(text, _parse_override(text)) for text in overrides or ()]

    def make() -> "World":
        from headwater.world.importers.direct import recipe_for
        from headwater.world.recipes.recipe import Recipe
        from headwater.world.world import World

        if is_snapshot:
            return World.load(name, plugins=plugins or (), check_ground=not any_ground, disk_cache=disk_cache)
        recipe = recipe_for(name) if changes else name
        for text, keys in changes:
            recipe = Recipe(recipe)
            recipe.keys, recipe.origin = keys, f"--set {text}"
        return World(recipe, seed=seed, plugins=plugins or (), disk_cache=disk_cache)

    return make


def _parse_override(text: str) -> dict[str, Any]:
    """Parse a `--set`. A value that is not TOML is taken as text, so that a formula needs no quotes."""
    key, sign, value = text.partition("=")
    quoted = f"{key} = {json.dumps(value.strip(), ensure_ascii=False)}"
    for line in (text, quoted) if sign and value.strip() else ():
        with suppress(ValueError, RecursionError):
            keys = tomllib.loads(line)
            if "base" in keys:
                raise typer.BadParameter("name the base as WORLD", param_hint="--set")
            return keys
    raise HeadwaterError(f"--set takes key=value, such as rivers.count=3, not {text!r}")


def is_snapshot_path(name: str) -> bool:
    from headwater.world.snapshots.container import is_snapshot

    return name.lower().endswith(".hws") or is_snapshot(Path(name))


def _parse_hour(text: str) -> float:
    found = re.fullmatch(r"\s*([0-9]{1,2}(?:\.[0-9]+)?)\s*|\s*([0-9]{1,2}):([0-5][0-9])\s*", text)
    if not found or (hour := float(found[1] or found[2]) + int(found[3] or 0) / 60) > 24:
        raise HeadwaterError(f"--time takes a time from 0 to 24, such as 17:45 or 17.75, not {text!r}")
    return hour


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,5})\s*[xX×,]\s*([0-9]{1,5})\s*", text)
    if not found or not all(0 < int(side) <= 16384 for side in found.groups()):
        raise HeadwaterError(
            f"--size takes a width and a height from 1 to 16384, such as 1280x720, not {text!r}"
        )
    return int(found[1]), int(found[2])
