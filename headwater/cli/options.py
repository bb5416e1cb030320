"""The arguments that several commands take."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.world.world import World

WorldName = Annotated[str, typer.Argument(metavar="[WORLD]", help="A preset's name, a recipe or a snapshot.")]
Seed = Annotated[str | None, typer.Option(help="Any integer or text, in the place of the recipe's seed.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", help="An installed plugin, a module or a .py file. Repeatable."),
]
AnyGround = Annotated[
    bool, typer.Option("--any-ground", help="Open a snapshot even if its ground would now differ.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Picture = Annotated[Path, typer.Option("-o", "--output", help="The picture to write: .png, .jpg or .webp.")]
Quality = Annotated[str | None, typer.Option(metavar="low|medium|high", help="How much detail to draw.")]
Hour = Annotated[
    str | None, typer.Option("--time", metavar="HH:MM", help="The time of day. By default, 15:30.")
]


@contextmanager
def open_world(
    name: str, seed: str | None, plugins: list[str] | None, time: str | None = None, any_ground: bool = False
) -> Iterator["World"]:
    from headwater.cli.progress import compile_progress
    from headwater.components.daylight import TimeOfDay
    from headwater.world.world import World

    hour = None if time is None else _parse_hour(time)
    if names_snapshot(name) and seed is not None:
        raise HeadwaterError(f"{name} is a snapshot, which has its own seed: leave out --seed")
    if names_snapshot(name):
        make = partial(World.load, name, check_ground=not any_ground)
    else:
        make = partial(World, name, seed=seed)
    with compile_progress(), make(plugins=plugins or ()) as world:
        if hour is not None:
            world.resource(TimeOfDay).hour = hour
        yield world


def names_snapshot(name: str) -> bool:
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
