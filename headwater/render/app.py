"""`run`: play a world in a window."""

import contextlib
import os
import sys
from pathlib import Path

from headwater.errors import HeadwaterError, whole_number
from headwater.render.quality import choose_quality
from headwater.world.collector import sparing_the_old
from headwater.world.snapshots.container import QUICK_SAVE
from headwater.world.watching import Watch
from headwater.world.world import World


def run(
    world: World,
    title: str = "Headwater",
    tools: bool = False,
    *,
    quality: str | None = None,
    size: tuple[int, int] | None = None,
    tour: bool = False,
    trip_folder: str | os.PathLike[str] = "headwater-trip",
    save_path: str | os.PathLike[str] = QUICK_SAVE,
    _watch: Watch[World] | None = None,
) -> None:
    """Open a window on `world`, and return when it is closed.

    It looks through the first entity with a `Camera`; if there is none, it spawns a player at the start.
    `tools` allows flying, teleporting, and saving to `save_path`, and shows the help and statistics.
    `quality` is "low", "medium" or "high".
    With `tour`, the player follows a river upstream until a movement key is pressed.
    With no display, the player walks by itself and pictures of the trip go to `trip_folder`.
    """
    if not isinstance(world, World):
        raise HeadwaterError(f"run takes a World, such as World('continent'), not {world!r:.80}")
    default_size = choose_quality(quality).window
    if size is not None:
        if not isinstance(size, tuple | list) or len(size) != 2:
            raise HeadwaterError(f"size must be (width, height), not {size!r:.80}")
        size = whole_number("the width", size[0], 1, 16384), whole_number("the height", size[1], 1, 16384)
    # GL is loaded only now, so that a server can import a game's module without it.
    from headwater.render.context import HEADLESS
    from headwater.render.trip import take_trip
    from headwater.render.window import GameWindow

    if not HEADLESS:
        with contextlib.nullcontext() if _watch else sparing_the_old():  # a watch leaves old worlds behind
            GameWindow(world, title, tools, quality, size, save_path, _watch).run(tour)
        return
    if _watch:
        raise HeadwaterError("--watch needs a display. Without one, use headwater map --watch")
    print("There is no display, so the player will walk by itself and take pictures.", file=sys.stderr)
    for path in take_trip(world, Path(trip_folder), size or default_size, quality or "high", tour):
        print(path, flush=True)
