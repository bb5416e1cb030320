"""`headwater walk`."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.world.world import World

_WORTH_RESCUING = 0.5  # seconds played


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
    from headwater.world.editing.editor import Editor
    from headwater.world.snapshots.container import QUICK_SAVE
    from headwater.world.watching import Watch

    pixels = parse_size(size) if size else None
    make = maker(world, seed, plugin, overrides, any_ground, disk_cache)
    watched = Watch(make) if watch else None
    with open_world(watched or make, time) as opened:
        save_path, began = Path(world if names_snapshot(world) else QUICK_SAVE), opened.time
        try:
            run(
                opened,
                tools=True,
                quality=quality,
                size=pixels,
                tour=tour,
                trip_folder=output,
                save_path=save_path,
                _watch=watched,
            )
        except HeadwaterError as error:
            if opened.time - began < _WORTH_RESCUING:
                raise
            raise HeadwaterError(f"{error}\n{_rescue(opened)}") from error
        except KeyboardInterrupt:
            if opened.resource(Editor).unsaved:
                print(_rescue(opened), file=sys.stderr)
            raise


def _rescue(world: "World") -> str:
    path = next(p for n in itertools.count(1) if not (p := Path(f"rescued-{n}.hws")).exists())
    try:
        world.save(path)
    except HeadwaterError as error:
        return f"Then {error}"
    return f"The world as it stood is saved in {path}."
