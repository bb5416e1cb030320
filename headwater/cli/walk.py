"""`headwater walk`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.interrupts import stopping_patiently
from headwater.cli.options import (
    AnyGround,
    DiskCache,
    Hour,
    Overrides,
    Plugins,
    Quality,
    Seed,
    Watching,
    WorldName,
    maker,
    names_snapshot,
    open_world,
    parse_size,
)


def walk(
    world: WorldName = "continent",
    seed: Seed = None,
    plugin: Plugins = None,
    overrides: Overrides = None,
    any_ground: AnyGround = False,
    disk_cache: DiskCache = None,
    quality: Quality = None,
    time: Hour = None,
    tour: Annotated[bool, typer.Option("--tour", help="Follow a river upstream to its source.")] = False,
    watch: Watching = False,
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
    from headwater.render.quality import choose_quality
    from headwater.world.runtime.file_watcher import Watch
    from headwater.world.snapshots.container import QUICK_SAVE

    pixels = parse_size(size) if size else None
    choose_quality(quality)  # a wrong name is told before the world is made
    make = maker(world, seed, plugin, overrides, any_ground, disk_cache)
    with (
        Watch(make) if watch else contextlib.nullcontext() as watched,
        open_world(watched or make, time) as opened,
        stopping_patiently(),
    ):
        run(
            opened,
            tools=True,
            quality=quality,
            size=pixels,
            tour=tour,
            trip_folder=output,
            save_path=Path(world if names_snapshot(world) else QUICK_SAVE),
            _watch=watched,
        )
