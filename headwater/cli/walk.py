"""`headwater walk`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.cli import options
from headwater.cli.interrupts import default_interrupts

if TYPE_CHECKING:
    from headwater.world.world import World


def walk(
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    disk_cache: options.DiskCache = None,
    quality: options.Quality = None,
    time: options.Hour = None,
    tour: Annotated[bool, typer.Option("--tour", help="Follow a river upstream to its source.")] = False,
    watch: options.Watching = False,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The window's size in pixels.")] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The folder for pictures, when there is no display.")
    ] = Path("headwater-trip"),
) -> None:
    """Walk the world in a window.

    With no display, the player walks by itself and takes pictures.
    """
    from headwater.cli.progress import compile_progress
    from headwater.render.app import run
    from headwater.render.quality import choose_quality
    from headwater.world.runtime.file_watcher import Watch
    from headwater.world.snapshots.container import QUICK_SAVE

    pixels = options.parse_size(size) if size else None
    choose_quality(quality)  # report a wrong name before the world is made
    make = options.world_factory(world, seed, plugin, overrides, any_ground, disk_cache)

    def reseeded(other: int) -> "World":
        return options.world_factory(world, str(other), plugin, overrides, any_ground, disk_cache)()

    with (
        Watch(make) if watch else contextlib.nullcontext() as watched,
        compile_progress(),
        default_interrupts(),
    ):
        run(
            options.at_time(watched or make, time),
            tools=True,
            quality=quality,
            size=pixels,
            tour=tour,
            trip_folder=output,
            save_path=Path(world if options.is_snapshot_path(world) else QUICK_SAVE),
            _watch=watched,
            _reseed=None if watch or options.is_snapshot_path(world) else reseeded,
        )
