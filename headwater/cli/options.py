"""The arguments that several commands take."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.world.world import World

WorldName = Annotated[str, typer.Argument(metavar="[WORLD]", help="A preset's name or a recipe file.")]
Seed = Annotated[str | None, typer.Option(help="Any integer or text, in the place of the recipe's seed.")]
Plugins = Annotated[
    list[str] | None, typer.Option("--plugin", help="An installed plugin to use. Repeat for more.")
]
Picture = Annotated[Path, typer.Option("-o", "--output", help="The picture to write: .png, .jpg or .webp.")]
Quality = Annotated[str | None, typer.Option(metavar="low|medium|high", help="How much detail to draw.")]


@contextmanager
def open_world(name: str, seed: str | None, plugins: list[str] | None) -> Iterator["World"]:
    from headwater.cli.progress import compile_progress
    from headwater.world.world import World

    with compile_progress(), World(name, seed=seed, plugins=plugins or ()) as world:
        yield world


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,5})\s*[xX×,]\s*([0-9]{1,5})\s*", text)
    if not found or not all(0 < int(side) <= 16384 for side in found.groups()):
        raise HeadwaterError(
            f"--size takes a width and a height from 1 to 16384, such as 1280x720, not {text!r}"
        )
    return int(found[1]), int(found[2])
