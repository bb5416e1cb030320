"""`hw.run`, which plays a world in a window. It imports the engine only once the window is open."""

import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError, whole_number
from headwater.render.quality import choose_quality
from headwater.world.runtime import progress
from headwater.world.runtime.files import as_path
from headwater.world.runtime.gc_tuning import gc_young_only
from headwater.world.runtime.input_files import error_context
from headwater.world.snapshots.container import QUICK_SAVE

if TYPE_CHECKING:
    from headwater.world.runtime.file_watcher import Watch
    from headwater.world.runtime.precompiler import Precompiler
    from headwater.world.world import World


def run(
    world: "World | Callable[[], World]",
    title: str = "Headwater",
    tools: bool = False,
    *,
    quality: str | None = None,
    size: tuple[int, int] | None = None,
    tour: bool = False,
    trip_folder: str | os.PathLike[str] = "headwater-trip",
    save_path: str | os.PathLike[str] = QUICK_SAVE,
    menu: bool | None = None,
    _watch: "Watch[World] | None" = None,
    _reseed: "Callable[[int], World] | None" = None,
) -> None:
    """Open a window on `world`, and return when it is closed.

    Given a function that makes the world, it opens the window first, and shows progress while another thread
    calls the function. It closes that world afterwards.
    It looks through the first entity with a `Camera`; if there is none, it spawns a player at the start.
    `tools` allows flying, teleporting, and saving to `save_path`, and shows the help and a compass.
    `menu` gives it a pause menu, as `tools` does by default. That saves and loads if `save_path` is given.
    `quality` is "low", "medium" or "high".
    With `tour`, the player follows a river upstream until a movement key is pressed.
    With no display, the player walks by itself and pictures of the trip go to `trip_folder`.
    However it ends, unsaved edits are saved in `rescued-N.hws`, unless the player declines to save them.
    """
    if not callable(world):
        _require_world(world, "run takes a World, such as World('continent'), or a function that makes one")
    if not isinstance(title, str):
        raise HeadwaterError(f"title must be text, not {title!r:.80}")
    title = title.encode(errors="replace").decode()  # a file's name may hold what UTF-8 cannot
    default_size = choose_quality(quality).window
    if size is not None:
        if not isinstance(size, tuple | list) or len(size) != 2:
            raise HeadwaterError(f"size must be (width, height), not {size!r:.80}")
        size = whole_number("the width", size[0], 1, 16384), whole_number("the height", size[1], 1, 16384)
    with error_context("save_path"):
        save_path = save_path if save_path is QUICK_SAVE else as_path(save_path)
    with error_context("trip_folder"):
        trip_folder = as_path(trip_folder)
    # GL is loaded only now, so that a server can import a game's module without it.
    from headwater.render.context import HEADLESS
    from headwater.render.loading import Closed, LoadingScreen
    from headwater.render.screen import open_screen

    if HEADLESS and _watch:
        raise HeadwaterError("--watch needs a display. Without one, use headwater map --watch")

    @gc_young_only()
    def load(cleanup: contextlib.ExitStack) -> tuple["World", "Precompiler"]:
        from headwater.world.runtime.precompiler import precompiling
        from headwater.world.runtime.signatures import of_stages

        first_frame = of_stages("planning", "play")
        precompiler = cleanup.enter_context(precompiling(first_frame, of_stages("erosion")))
        if callable(world):
            opened = cleanup.enter_context(_require_world(world(), "the function must return a World"))
        else:
            opened = world
        precompiler.require(
            [*first_frame, *of_stages("gameplay")] if opened.registry.is_a_game else first_frame
        )
        progress.report(progress.STREAMING)
        return opened, precompiler

    with contextlib.suppress(Closed), contextlib.ExitStack() as cleanup:
        if HEADLESS:
            opened, _ = load(cleanup)
            from headwater.render.playing import play_without_window

            play_without_window(opened, tools, trip_folder, size or default_size, quality or "high", tour)
            return
        has_menu = bool(tools if menu is None else menu)
        screen = cleanup.enter_context(contextlib.closing(open_screen(title, quality, size, has_menu)))
        loading = cleanup.enter_context(LoadingScreen(screen, show=callable(world)))
        opened, precompiler = loading.wait_for(load, cleanup)
        from headwater.render.playing import play_in_window

        play_in_window(
            opened, precompiler, screen, tools, save_path, tour, _watch, _reseed, on_ready=loading.close
        )


def _require_world(value: object, message: str) -> "World":
    from headwater.world.world import World

    if not isinstance(value, World):
        raise HeadwaterError(f"{message}, not {value!r:.80}")
    return value
