"""`headwater walk`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import Hour, Plugins, Quality, Seed, WorldName, open_world, parse_size


def walk(
    world: WorldName = "continent",
    seed: Seed = None,
    plugin: Plugins = None,
    quality: Quality = None,
    time: Hour = None,
    tour: Annotated[bool, typer.Option("--tour", help="Follow a river upstream to its source.")] = False,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The window's size in pixels.")] = None,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", help="The folder for the trip's pictures, when there is no display."),
    ] = Path("headwater-trip"),
) -> None:
    """Walk the world in a window.

    With no display, the player walks by itself and takes pictures.
    """
    from headwater.render.app import run

    pixels = parse_size(size) if size else None
    with open_world(world, seed, plugin, time) as opened:
        run(opened, tools=True, quality=quality, size=pixels, tour=tour, trip_folder=output)
