"""`hw.run`, which plays a world in a window."""

import contextlib
import os
from collections.abc import Callable, Iterator

from headwater.errors import HeadwaterError, whole_number
from headwater.render.console import print_error
from headwater.render.process_tuning import gc_frozen, heap_trimmed
from headwater.render.quality import choose_quality
from headwater.render.rescue import rescue
from headwater.render.signals import DeferredSignals
from headwater.render.termination import before_native_exit
from headwater.world.editing.editor import Editor
from headwater.world.gameplay.input import Input
from headwater.world.runtime.file_watcher import Watch
from headwater.world.runtime.files import as_path
from headwater.world.runtime.input_files import error_context
from headwater.world.snapshots.container import QUICK_SAVE
from headwater.world.world import World

_RESCUE_AFTER = 0.5  # seconds played, after which `tools` rescues even an unedited world from an error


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
    menu: bool | None = None,
    _watch: Watch[World] | None = None,
    _reseed: Callable[[int], World] | None = None,
) -> None:
    """Open a window on `world`, and return when it is closed.

    It looks through the first entity with a `Camera`; if there is none, it spawns a player at the start.
    `tools` allows flying, teleporting, and saving to `save_path`, and shows the help and statistics.
    `menu` gives it a pause menu, as `tools` does by default. That saves and loads if `save_path` is given.
    `quality` is "low", "medium" or "high".
    With `tour`, the player follows a river upstream until a movement key is pressed.
    With no display, the player walks by itself and pictures of the trip go to `trip_folder`.
    However it ends, unsaved edits are saved in `rescued-N.hws`, unless the player declines to save them.
    """
    if not isinstance(world, World):
        raise HeadwaterError(f"run takes a World, such as World('continent'), not {world!r:.80}")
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
    from headwater.render.keys import bindings
    from headwater.render.trip import take_trip
    from headwater.render.window import GameWindow

    bindings(world.resource(Input))  # a wrong key is an error even with no display
    if HEADLESS:
        if _watch:
            raise HeadwaterError("--watch needs a display. Without one, use headwater map --watch")
        print_error("There is no display, so the player will walk by itself and take pictures.")
        with DeferredSignals() as signals, _rescuing(world, signals, tools):
            for path in take_trip(world, trip_folder, size or default_size, quality or "high", tour):
                print(path, flush=True)
                signals.check()
        return

    def on_quit() -> None:
        signals.hold()
        if world.resource(Editor).unsaved_in_play and not window.saves.discarded:
            rescue(world)

    with (
        DeferredSignals() as signals,
        heap_trimmed(),
        contextlib.nullcontext() if _watch else gc_frozen(),  # a watch leaves old worlds behind
        contextlib.closing(
            GameWindow(
                world,
                title,
                tools,
                quality,
                size,
                save_path,
                _watch,
                bool(tools if menu is None else menu),
                _reseed,
            )
        ) as window,
        before_native_exit(on_quit, on_display_lost=lambda: _rescue_unsaved(world, signals)),
        _rescuing(world, signals, tools),
    ):
        window.run(tour, between_frames=signals.check)
        on_quit()


@contextlib.contextmanager
def _rescuing(world: World, signals: DeferredSignals, tools: bool) -> Iterator[None]:
    """Rescue the world if an exception of any kind ends play."""
    began = world.time
    try:
        yield
    except BaseException as error:
        crashed = tools and isinstance(error, Exception) and world.time - began >= _RESCUE_AFTER
        _rescue_unsaved(world, signals, crashed)
        raise


def _rescue_unsaved(world: World, signals: DeferredSignals, even_if_saved: bool = False) -> None:
    signals.hold()
    if even_if_saved or world.resource(Editor).unsaved:
        rescue(world)
