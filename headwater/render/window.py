"""The window: it feeds keys and the mouse to a world, ticks it, and draws it."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyglet.event import EVENT_HANDLED

from headwater.components.daylight import TimeOfDay
from headwater.components.events import Quit
from headwater.components.hud import Hud
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Route, Walker
from headwater.errors import HeadwaterError, cause_of
from headwater.render.building import BuildMode
from headwater.render.context import key, open_window, renderer_name
from headwater.render.hud import Panels
from headwater.render.keys import BUTTONS, check_keys, help_text
from headwater.render.map_overlay import MapOverlay
from headwater.render.player import player_of
from headwater.render.quality import choose_quality
from headwater.render.reloading import Reloader
from headwater.render.renderer import Renderer
from headwater.render.statistics import Statistics
from headwater.world.editing.editor import Editor
from headwater.world.files import write_picture
from headwater.world.heap import give_back_free_memory
from headwater.world.input import Input
from headwater.world.navigation.tour import begin_tour
from headwater.world.recipes.recipe import PathLike
from headwater.world.snapshots.container import QUICK_SAVE
from headwater.world.watching import Watch
from headwater.world.world import World

_DEGREES_A_PIXEL = 0.12
_LONGEST_FRAME = 0.5  # seconds; after a longer stall the world does not try to catch up
_SHORTEST_FRAME = 1 / 240  # in case the driver ignores vsync
_FIRST_SETTLE = 0.25  # seconds spent streaming before the first frame


class GameWindow:
    def __init__(
        self,
        world: World,
        title: str,
        tools: bool,
        quality: str | None,
        size: tuple[int, int] | None,
        save_path: PathLike = QUICK_SAVE,
        watch: Watch[World] | None = None,
    ) -> None:
        self._reloader = watch and Reloader(watch)
        self._world, self._save_path = world, Path(save_path)
        check_keys(self._input)
        self._window = open_window(size or choose_quality(quality).window, title)
        chosen = choose_quality(quality, renderer_name())
        self._window.set_size(*size or chosen.window)
        self.renderer, self._statistics = Renderer(world, chosen), Statistics()
        self._player = player_of(world, chosen)
        self._hud = Panels(self._window.get_pixel_ratio())
        self._map, self._tools = MapOverlay(world), tools
        self._build = BuildMode(world, self._window.get_pixel_ratio(), self._hud.notify)
        self._open, self._captured = True, False
        self._asking: dict[str, Callable[[], None]] = {}  # what each key answers
        self._down: set[str] = set()
        self._commands: dict[str, tuple[str, Callable[[], None]]] = {
            **({"F": ("fly", self._toggle_flight)} if tools else {}),
            **({"T": ("an hour later", self._skip_an_hour)} if tools else {}),
            **({"B": ("build", self._toggle_building)} if tools else {}),
            "M": ("map; click it to go there" if tools else "map", self._toggle_map),
            "F1": ("this help", self._toggle_help),
            "F2": ("screenshot", self._screenshot),
            "F3": ("statistics", self._toggle_statistics),
            "F4": ("wireframe and detail", self._toggle_wireframe),
            **({"F5": ("save", self._save), "F9": ("load", self._load)} if tools else {}),
            "ESCAPE": ("free the mouse, then quit", self._escape),
        }
        taken = {name for keys in self._input.keys.values() for name in keys} - {"ESCAPE"}
        self._commands = {name: each for name, each in self._commands.items() if name not in taken}
        self._update_actions()  # a snapshot may have had keys down
        self._hud.help.write(
            help_text(world, {name: label for name, (label, _) in self._commands.items()}, tools)
        )
        self._hud.help.visible = self._hud.statistics.visible = tools
        self._window.push_handlers(self)

    @property
    def _input(self) -> Input:
        return self._world.resource(Input)

    def prepare(self) -> None:
        """Stream the nearest ground."""
        self._fit_camera()
        self._world.settle(_FIRST_SETTLE)

    def run(self, tour: bool) -> None:
        try:
            if tour:
                begin_tour(self._world, self._player)
                self._hud.notify("Following the river. Move to take over.")
            self.prepare()
            self.frame(1 / 60)
            last = time.perf_counter()
            while self._open:
                time.sleep(max(last + _SHORTEST_FRAME - time.perf_counter(), 0))
                before, last = last, time.perf_counter()
                self.frame(min(last - before, _LONGEST_FRAME))
        finally:
            self.renderer.close()
            self._window.close()

    def frame(self, dt: float) -> None:
        self._window.switch_to()
        self._window.dispatch_events()
        if self._reloader and self._reloader.poll(
            self._world, self._player, self.renderer.quality, self._redraw
        ):
            self._hud.insist(self._reloader.fault) if self._reloader.fault else self._hud.notify("Rebuilt")
        self._fit_camera()
        if self._build.active and not self._map.visible:
            self._build.update(self._player, dt)
        started = time.perf_counter()
        self._world.tick(dt)
        due = self._statistics.count_frame(self._world, time.perf_counter() - started)
        self._open &= not self._world.events(Quit)
        size = self._fit_camera()
        self.renderer.draw(self._player, dt)
        if not self._window.visible:  # only now, or it would be black while a first run compiles
            self._window.set_visible()
        self.renderer.target.show()
        if due and self._hud.statistics.visible:
            self._hud.statistics.write(self._statistics.report(self._world, self._player, self.renderer))
        if not self._map.draw(self._world.get(self._player, Transform), size):
            if self._build.active:
                self._build.draw(self._player)
            self._hud.draw(self._world.resource(Hud), size, self._build.height)
            self._draw_overlays()
        self._window.flip()

    def on_key_press(self, symbol: int, modifiers: int) -> object:
        name = key.symbol_string(symbol).lstrip("_")
        if self._asking:
            self._answer(name)
            return EVENT_HANDLED
        control = bool(modifiers & (key.MOD_CTRL | key.MOD_COMMAND))
        if self._build.active and self._build.key(name, control, bool(modifiers & key.MOD_SHIFT)):
            return EVENT_HANDLED
        if name in self._commands:
            self._commands[name][1]()
        self._down.add(name)
        self._update_actions()
        return EVENT_HANDLED  # or pyglet would close the window on Escape

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._down.discard(key.symbol_string(symbol).lstrip("_"))
        self._update_actions()

    def on_deactivate(self) -> None:
        self._down.clear()  # their releases go to another window
        self._build.release()
        self._update_actions()

    def on_mouse_press(self, x: int, y: int, button: int, *_: int) -> None:
        if self._captured:  # the click that takes the mouse is not an action
            self._down.add(BUTTONS.get(button, ""))
            self._update_actions()
        elif self._build.active and not self._map.visible:
            self.on_mouse_motion(x, y, 0, 0)
            if BUTTONS.get(button) == "MOUSE_LEFT" and not self._asking:
                self._build.press(self._player)
        elif not self._map.visible:
            self._capture(True)
        elif self._tools and (place := self._map.place_at(x, y)):
            self._teleport(*place)

    def on_mouse_release(self, x: int, y: int, button: int, *_: int) -> None:
        if BUTTONS.get(button) == "MOUSE_LEFT":
            self._build.release()
        self._down.discard(BUTTONS.get(button, ""))
        self._update_actions()

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int, buttons: int = 0, *_: int) -> None:
        scale = self._window.get_framebuffer_size()[0] / max(self._window.width, 1)
        self._build.cursor = x * scale, y * scale
        if self._captured or (self._build.active and BUTTONS.get(buttons & ~1) == "MOUSE_RIGHT"):
            self._input.turn(-dx * _DEGREES_A_PIXEL, dy * _DEGREES_A_PIXEL)

    on_mouse_drag = on_mouse_motion

    def on_mouse_scroll(self, x: int, y: int, across: float, notches: float) -> None:
        if self._build.active:
            self._build.scroll(notches)

    def on_close(self) -> object:
        self._quit()
        return EVENT_HANDLED

    def _quit(self) -> None:
        def save_and_quit() -> None:
            self._save()
            self._open = self._world.resource(Editor).unsaved

        question = f"Save your edits in {self._save_path}?\nY: save and quit\nN: quit"
        self._ask_if_unsaved(question, {"Y": save_and_quit, "N": partial(setattr, self, "_open", False)}, "N")

    def _ask_if_unsaved(self, question: str, answers: dict[str, Callable[[], None]], otherwise: str) -> None:
        self._build.release()
        if not (self._build.used and self._world.resource(Editor).unsaved):
            answers[otherwise]()
            return
        self._asking, self._map.visible = {**answers, "ESCAPE": lambda: None}, False
        self.on_deactivate()
        self._hud.insist(f"{question}\nEscape: go back")

    def _answer(self, name: str) -> None:
        if answer := self._asking.get(name):
            self._asking = {}
            self._hud.notify("")
            answer()

    def _toggle_building(self) -> None:
        self._capture(False)
        self._build.toggle()
        self._hud.help.visible &= not self._build.active

    def _redraw(self) -> None:
        self.renderer = self.renderer.successor()
        give_back_free_memory()

    def _fit_camera(self) -> tuple[int, int]:
        if self.renderer.is_outdated:
            self._redraw()
            self._map = MapOverlay(self._world)
            self._player = player_of(self._world, self.renderer.quality)
            self._update_actions()
            self._world.settle(_FIRST_SETTLE)
        if not self._world.has(self._player, Camera):  # the game has moved to another camera
            self._player = player_of(self._world, self.renderer.quality)
        width, height = self._window.get_framebuffer_size()
        size = self._world.get(self._player, Camera).viewport = max(width, 1), max(height, 1)
        return size

    def _update_actions(self) -> None:
        for action, keys in self._input.keys.items():
            (self._input.release if self._down.isdisjoint(keys) else self._input.press)(action)

    def _capture(self, captured: bool) -> None:
        self._captured = captured
        self._window.set_exclusive_mouse(captured)

    def _escape(self) -> None:
        if self._build.active and not self._map.visible:
            self._build.toggle()
        elif not (self._captured or self._map.visible):
            self._quit()
        self._map.visible = False
        self._capture(False)

    def _toggle_map(self) -> None:
        self._capture(False)
        self._map.toggle(self._world.get(self._player, Transform), self._fit_camera())

    def _teleport(self, x: float, z: float) -> None:
        ground = self._world.terrain.sample(x, z)
        self._world.get(self._player, Transform).position = x, float(ground.height + ground.water_depth), z
        self._world.remove(self._player, Route)
        self._map.visible = False

    def _toggle_flight(self) -> None:
        if walker := self._world.try_get(self._player, Walker):
            walker.fly = not walker.fly
            self._hud.notify("Flying" if walker.fly else "Walking")

    def _skip_an_hour(self) -> None:
        clock = self._world.resource(TimeOfDay)
        clock.hour = (clock.hour + 1) % 24
        self._hud.notify("{:02}:{:02}".format(*divmod(int(clock.hour * 60), 60)))

    def _toggle_help(self) -> None:
        self._hud.help.visible ^= True

    def _toggle_statistics(self) -> None:
        self._hud.statistics.visible ^= True

    def _toggle_wireframe(self) -> None:
        self.renderer.wireframe ^= True

    def _save(self) -> None:
        self._attempt(self._world.save, f"Saved {self._save_path}")

    def _load(self) -> None:
        load = partial(self._attempt, self._world.restore, f"Loaded {self._save_path}")
        self._ask_if_unsaved("Lose your unsaved edits?\nY: load", {"Y": load}, "Y")

    def _attempt(self, work: Callable[[Path], None], success: str) -> None:
        try:
            work(self._save_path)
            self._hud.notify(success)
        except HeadwaterError as error:
            self._hud.notify(str(error))

    def _draw_overlays(self) -> None:
        for name, overlay in self._world.registry.overlays.items():
            try:
                overlay(self._world, self._window)
            except Exception as error:
                plugin = self._world.registry.owners["overlay", name]
                raise HeadwaterError(f"overlay {name!r} of plugin {plugin!r}: {cause_of(error)}") from error

    def _screenshot(self) -> None:
        path = next(p for n in itertools.count(1) if not (p := Path(f"headwater-{n:03}.png")).exists())
        try:
            write_picture(path, self.renderer.colors())
            self._hud.notify(f"Saved {path}")
        except HeadwaterError as error:
            self._hud.notify(str(error))
