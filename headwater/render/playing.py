"""Play a world that is ready, and lose none of its edits however that ends."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from headwater.components.events import Quit
from headwater.render.console import print_error
from headwater.render.keys import bindings
from headwater.render.process_tuning import gc_frozen, heap_trimmed
from headwater.render.rescue import rescue
from headwater.render.screen import Screen
from headwater.render.signals import DeferredSignals
from headwater.render.termination import before_native_exit
from headwater.render.trip import take_trip
from headwater.render.window import GameWindow
from headwater.world.editing.editor import Editor
from headwater.world.gameplay.input import Input
from headwater.world.recipes.recipe import PathLike
from headwater.world.runtime.file_watcher import Watch
from headwater.world.runtime.precompiler import Precompiler
from headwater.world.runtime.signatures import Stage, of_stages
from headwater.world.world import World

_RESCUE_AFTER = 0.5  # seconds played, after which `tools` rescues even an unedited world from an error


def play_without_window(
    world: World, tools: bool, folder: Path, size: tuple[int, int], quality: str, tour: bool
) -> None:
    bindings(world.resource(Input))  # a wrong key is an error even with no display
    print_error("There is no display, so the player will walk by itself and take pictures.")
    with DeferredSignals() as signals, _rescuing(world, signals, tools):
        for path in take_trip(world, folder, size, quality, tour):
            print(path, flush=True)
            signals.check()


def play_in_window(
    world: World,
    precompiler: Precompiler,
    screen: Screen,
    tools: bool,
    save_path: PathLike,
    tour: bool,
    watch: Watch[World] | None,
    reseed: Callable[[int], World] | None,
    on_ready: Callable[[], None],
) -> None:
    """Play a world until its window closes. `on_ready` is called just before the first frame."""
    bindings(world.resource(Input))

    def on_quit() -> None:
        signals.hold()
        if world.resource(Editor).unsaved_in_play and not window.saves.discarded:
            rescue(world)

    with (
        DeferredSignals() as signals,
        heap_trimmed(),
        contextlib.nullcontext() if watch else gc_frozen(),  # a watch leaves old worlds behind
        contextlib.closing(GameWindow(world, screen, tools, save_path, watch, reseed)) as window,
        before_native_exit(on_quit, on_display_lost=lambda: _rescue_unsaved(world, signals)),
        _rescuing(world, signals, tools),
    ):
        if not world.events(Quit):
            window.prepare(tour)
            on_ready()
            window.frame(1 / 60)
            threading.Thread(target=_compile_the_rest, args=[precompiler], daemon=True).start()
            window.run(between_frames=signals.check)
        on_quit()


def _compile_the_rest(precompiler: Precompiler) -> None:
    stages: tuple[Stage, ...] = "gameplay", "later", "erosion"
    for stage in stages:
        precompiler.add(of_stages(stage))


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
