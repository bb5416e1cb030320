"""The window: it feeds keys and the mouse to a world, ticks it, and draws it."""

import contextlib
import math
import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyglet.event import EVENT_HANDLED

from headwater.components.daylight import TimeOfDay
from headwater.components.events import Quit
from headwater.components.hud import Hud, Target
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Route, Walker
from headwater.errors import HeadwaterError, cause_of, number
from headwater.render.build_mode import BuildMode
from headwater.render.choices import ChoicePanel
from headwater.render.context import key, open_window, renderer_name
from headwater.render.event_loop import EventLoop
from headwater.render.gamepads import Gamepads
from headwater.render.guide import compass_text, place_text
from headwater.render.hud import Panels, draw_menus, synced_choices, target_at
from headwater.render.keyboard import MENU, Command, Keyboard
from headwater.render.keys import BUTTONS, Layout, help_text, key_name
from headwater.render.map_overlay import MapOverlay
from headwater.render.menu_keys import press_among_buttons, press_in_menu
from headwater.render.numbered_files import numbered_file
from headwater.render.pause_menu import PauseMenu
from headwater.render.player import player_of, start_up
from headwater.render.preferences import Preferences, file_for, read_preferences
from headwater.render.quality import choose_quality
from headwater.render.reloading import Reloader
from headwater.render.renderer import Renderer
from headwater.render.save_commands import SaveCommands
from headwater.render.speakers import Speakers
from headwater.render.statistics import Statistics
from headwater.world.gameplay.input import Input
from headwater.world.recipes.recipe import PathLike
from headwater.world.runtime.file_watcher import Watch
from headwater.world.runtime.files import write_picture
from headwater.world.snapshots.container import QUICK_SAVE
from headwater.world.tour import begin_tour
from headwater.world.world import World, replace_state

_DEGREES_PER_PIXEL = 0.12
_STICK_DEGREES, _PAD_PRESS = 170.0, 0.6  # a second; how far a stick must go to press, in a menu
_LONGEST_FRAME = 0.5  # seconds; after a longer stall the world does not try to catch up
_FIRST_SETTLE = 0.25  # seconds spent streaming before the first frame
_TOOL_KEYS = "F", "T", "B", "F5", "F9"


class GameWindow:
    """A window on a world. Close it after use."""

    def __init__(
        self,
        world: World,
        title: str,
        tools: bool,
        quality: str | None,
        size: tuple[int, int] | None,
        save_path: PathLike = QUICK_SAVE,
        watch: Watch[World] | None = None,
        menu: bool = False,
        reseed: Callable[[int], World] | None = None,
    ) -> None:
        self._preferences = read_preferences(file_for(title)) if menu else Preferences()
        quality = quality or self._preferences.quality
        self._world, self._statistics = world, Statistics()
        with contextlib.ExitStack() as cleanup:
            self._window = open_window(size or choose_quality(quality).window, title)
            cleanup.callback(self._window.close)
            chosen = choose_quality(quality, renderer_name())
            self._window.set_size(*size or chosen.window)
            self.renderer = Renderer(world, chosen)
            cleanup.callback(self._close_renderer)
            self._player = start_up(world, chosen)
            self._reloader = watch and cleanup.enter_context(contextlib.closing(Reloader(world, watch)))
            self._speakers = cleanup.enter_context(contextlib.closing(Speakers(world)))
            self._cleanup = cleanup.pop_all()
        self._hud = Panels(self._window.get_pixel_ratio())
        self._map, self._tools = MapOverlay(world), tools
        self._build = BuildMode(world, self._window.get_pixel_ratio(), self._hud.notify)
        self._loop = EventLoop(self._window, self)
        self.saves = SaveCommands(world, Path(save_path), self._hud, self._loop.stop)
        self._between_frames: Callable[[], None] = lambda: None
        self._last_frame, self._reseed = 0.0, reseed
        escape = Command("menu", self._pause) if menu else Command("free the mouse, then quit", self._escape)
        self._keyboard = Keyboard(world, self._commands(), escape)
        commands = self._menu_commands(tools or save_path is not QUICK_SAVE)
        self._menu = PauseMenu(world, self._keyboard, self, commands, self._preferences, file_for(title))
        self._menu_panels: dict[str, ChoicePanel] = {}
        self._captured, self._wants_mouse, self._pad_down = False, False, set[tuple[int, str]]()
        self._pads = Gamepads(self._loop.guarded(self._on_pad))
        self._cleanup.callback(self._pads.close)
        self.apply("fov")
        self._write_help()
        self._hud.help.visible, self._hud.statistics.visible = tools, False

    def prepare(self) -> None:
        """Stream the nearest ground."""
        self._fit_camera()
        self._world.settle(_FIRST_SETTLE)

    def run(self, tour: bool, between_frames: Callable[[], None]) -> None:
        """Play until the player or the game quits. `between_frames` may raise, to end play too."""
        if self._world.events(Quit):
            return
        if tour:
            begin_tour(self._world, self._player)
            self._hud.notify("Following the river. Move to take over.")
        self.prepare()
        self.frame(1 / 60)
        self._between_frames, self._last_frame = between_frames, time.perf_counter()
        self._loop.run()

    def close(self) -> None:
        self._cleanup.close()

    def frame(self, dt: float) -> None:
        """Tick and draw once, outside the event loop."""
        self._window.switch_to()
        self._tick_and_draw(dt)
        self._window.flip()

    def on_refresh(self, _: float) -> None:
        self._between_frames()
        before, self._last_frame = self._last_frame, time.perf_counter()  # pyglet's dt is off after a stall
        self._tick_and_draw(min(self._last_frame - before, _LONGEST_FRAME))

    def _tick_and_draw(self, dt: float) -> None:
        reloader = self._reloader
        if reloader and reloader.poll(self._player, self.renderer.quality, self._replace_renderer):
            self._hud.notify_sticky(reloader.fault) if reloader.fault else self._hud.notify("Rebuilt")
        self._fit_camera()
        frame_time, dt = dt, 0.0 if self._menu.is_open else dt
        self._follow_devices(dt)
        if self._build.active and not (self._map.visible or self._menu.is_open):
            self._build.update(self._player, dt)
        started = time.perf_counter()
        (self._reloader or self._world).tick(dt)
        due = self._statistics.count_frame(self._world, time.perf_counter() - started)
        if self._world.events(Quit):
            self._loop.stop()
        size = self._fit_camera()
        self.renderer.draw(self._player, frame_time)
        self._speakers.update(self._player, self._preferences.volume, dt)
        if not self._window.visible:  # only now, or it would be black while a first run compiles
            self._window.set_visible()
        self.renderer.target.show()
        if due and self._hud.statistics.visible:
            self._hud.statistics.write(self._statistics.report(self._world, self._player, self.renderer))
        if self._tools:
            self._hud.compass.write(compass_text(self._world, self._player))
            self._hud.place.write(place_text(self._world, self._player))
        if not self._map.draw(self._world.get(self._player, Transform), size):
            if self._build.active:
                self._build.draw(self._player)
            self._hud.draw(self._world.resource(Hud), size, self._build.height)
            self._draw_overlays()
        self._menu_panels = synced_choices(self._menu_panels, self._menu.hud, self._window.get_pixel_ratio())
        draw_menus(self._menu_panels, size)

    def setting(self, name: str) -> object:
        own = {"quality": self.renderer.quality.name, "fov": self._world.get(self._player, Camera).fov}
        return own.get(name, getattr(self._preferences, name))

    def apply(self, name: str) -> None:
        if name == "quality":
            self.renderer = self.renderer.successor(choose_quality(self._preferences.quality))
            self._player = player_of(self._world, self.renderer.quality)
        elif name == "fov" and self._preferences.fov:
            self._world.get(self._player, Camera).fov = self._preferences.fov

    def notify(self, text: str) -> None:
        self._hud.notify(text)

    def on_key_press(self, symbol: int | None, modifiers: int) -> object:
        name, control = key_name(symbol), bool(modifiers & (key.MOD_CTRL | key.MOD_COMMAND))
        if not self._offer_to_menus(name) and not (
            self._build.active and self._build.key(name, control, bool(modifiers & key.MOD_SHIFT))
        ):
            self._keyboard.press(name)
        return EVENT_HANDLED  # or pyglet would close the window on Escape

    def on_key_release(self, symbol: int | None, modifiers: int) -> None:
        self._keyboard.release(key_name(symbol))

    def on_activate(self) -> None:
        self._keyboard.layout = Layout.of_machine()

    def on_deactivate(self) -> None:
        self._keyboard.release_all()  # their releases go to another window
        self._build.release()

    def on_mouse_press(self, x: int, y: int, button: int, *_: int) -> None:
        name, hud = BUTTONS.get(button, ""), self._front_hud
        if not self._captured:
            self.on_mouse_motion(x, y, 0, 0)
        if self._menu.rebinding:
            self._menu.bind(name)
        elif self._captured:  # the click that takes the mouse is not an action
            self._keyboard.press(name)
        elif (target := self._target()) and not self.saves.asking:
            if name == "MOUSE_LEFT" or hud.open_menu is not None:
                hud.click(*target, -(name == "MOUSE_RIGHT"))
        elif hud.open_menu is not None:
            return
        elif self._map.visible:
            if self._tools and (place := self._map.place_at(x, y)):
                self._teleport(*place)
        elif self._build.active:
            if name == "MOUSE_LEFT" and not self.saves.asking:
                self._build.press(self._player)
        elif self._world.resource(Input).pointer.free:
            self._keyboard.press(name)
        else:
            self._capture(True)

    def on_mouse_release(self, x: int, y: int, button: int, *_: int) -> None:
        if BUTTONS.get(button) == "MOUSE_LEFT":
            self._build.release()
        self._keyboard.release(BUTTONS.get(button, ""))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int, buttons: int = 0, *_: int) -> None:
        (width, height), actions, hud = (
            self._window.get_framebuffer_size(),
            self._world.resource(Input),
            self._front_hud,
        )
        scale, dragged = width / max(self._window.width, 1), BUTTONS.get(buttons & ~1)
        self._build.cursor = x * scale, y * scale
        actions.pointer.position = None if self._captured else (x * scale, height - y * scale)
        if not (self._captured or self._menu.rebinding):
            hud.focus = self._target() or (None if hud.open_menu is None else hud.focus)
        is_looking = (
            dragged == "MOUSE_RIGHT"
            if self._build.active
            else dragged == "MOUSE_MIDDLE" and actions.pointer.free
        )
        if self._captured or (is_looking and hud.open_menu is None):
            speed = _DEGREES_PER_PIXEL * self._preferences.mouse_speed
            actions.turn(-dx * speed, dy * speed)

    on_mouse_drag = on_mouse_motion

    def on_mouse_scroll(self, x: int, y: int, across: float, notches: float) -> None:
        name = "WHEEL_UP" if notches > 0 else "WHEEL_DOWN"
        if not notches or self._offer_to_menus(
            name if self._menu.rebinding else name.removeprefix("WHEEL_"), False
        ):
            return
        if self._build.active:
            self._build.scroll(notches)
        else:
            self._world.resource(Input).scroll(notches)
            self._keyboard.press(name)
            self._keyboard.release(name)

    def _on_pad(self, pad: int, name: str, strength: float) -> None:
        is_press = strength > _PAD_PRESS and (pad, name) not in self._pad_down
        if is_press or strength < _PAD_PRESS / 2:
            (self._pad_down.add if is_press else self._pad_down.discard)((pad, name))
        if not (is_press and self._offer_to_menus(name)):
            self._keyboard.press(name, strength * (self._front_hud.open_menu is None), pad)

    @property
    def _front_hud(self) -> Hud:
        return self._menu.hud if self._menu.is_open else self._world.resource(Hud)

    def _target(self) -> Target | None:
        """Return the button or the item that is under the cursor, if it can be pressed."""
        at = self._build.cursor
        found = target_at(self._menu_panels, *at) if self._menu.is_open else self._hud.target_at(*at)
        return found if found in self._front_hud.targets and not self._map.visible else None

    def _offer_to_menus(self, name: str, buttons_too: bool = True) -> bool:
        """Give a key to a question, a menu or a button, and return whether one took it."""
        hud, bound = self._front_hud, self._keyboard.bound
        if self.saves.asking:
            self.saves.answer(name)
        elif self._menu.rebinding:
            self._menu.bind(name)
        elif hud.open_menu is None:
            return buttons_too and press_among_buttons(
                hud, name, any(name in keys for keys in bound.values())
            )
        elif name == "F2":
            self._screenshot()
        else:
            press_in_menu(hud, "ESCAPE" if name in bound.get(MENU, ()) else name)
        return True

    def _follow_devices(self, dt: float) -> None:
        """Free the mouse while a menu or the game wants it, and turn the views by the pads' right sticks."""
        in_menu, actions = self._front_hud.open_menu is not None, self._world.resource(Input)
        if in_menu:
            self.on_deactivate()
        if self._captured != (captured := self._wants_mouse and not (in_menu or actions.pointer.free)):
            self._captured, actions.pointer.position = captured, None
            self._window.set_exclusive_mouse(captured)
        for pad, (left, up) in self._pads.looks().items():
            if (left or up) and not in_menu:
                speed = _STICK_DEGREES * self._preferences.mouse_speed * math.hypot(left, up) * dt
                self._keyboard.player_of(pad).turn(left * speed, 0.7 * up * speed)

    def on_close(self) -> object:
        self._quit()
        return EVENT_HANDLED

    def _commands(self) -> dict[str, Command]:
        commands = {
            "F": Command("fly", self._toggle_flight),
            "T": Command("an hour later", self._skip_an_hour),
            "B": Command("build", self._toggle_building),
            "M": Command("map; click it to go there" if self._tools else "map", self._toggle_map),
            "F1": Command("this help", self._toggle_help),
            "F2": Command("screenshot", self._screenshot),
            "F3": Command("statistics", self._toggle_statistics),
            "F4": Command("wireframe and detail", self._toggle_wireframe),
            "F5": Command("save", self._save),
            "F9": Command("load", self._load),
        }
        return {name: each for name, each in commands.items() if self._tools or name not in _TOOL_KEYS}

    def _menu_commands(self, saves: bool) -> dict[str, Callable[[], None]]:
        commands = {"Save": self._save, "Load": self._load} if saves else {}
        if self._reseed:
            commands["New seed"] = lambda: self._leave_world(
                partial(self.saves.replace, begin=self._begin_anew)
            )
        return commands | {"Quit": self._quit}

    def _begin_anew(self) -> None:
        assert self._reseed
        try:
            other = self._reseed(secrets.randbelow(1_000_000))
        except HeadwaterError as error:
            return self._hud.notify(str(error))
        start_up(other, self.renderer.quality)
        replace_state(self._world, other.state)
        return self._hud.notify(f"Seed {self._world.seed}")

    def _pause(self) -> None:
        if self._build.active or self._map.visible:
            self._escape()
        else:
            self._menu.open()

    def _quit(self) -> None:
        self._leave_world(self.saves.quit)

    def _load(self) -> None:
        self._leave_world(self.saves.load)

    def _leave_world(self, command: Callable[[bool], None]) -> None:
        """Run a command that leaves this world, and may ask about its edits first."""
        self._build.release()
        command(self._build.used)
        if self.saves.asking:
            self._map.visible = False
            self._menu.close()
            self.on_deactivate()

    def _save(self) -> None:
        self.saves.save(self._reloader.waiting if self._reloader else "")

    def _close_renderer(self) -> None:
        if self._window.context:  # unless a game has closed the window
            self._window.switch_to()
            self.renderer.close()

    def _toggle_building(self) -> None:
        self._capture(False)
        self._build.toggle()
        self._hud.help.visible &= not self._build.active

    def _replace_renderer(self) -> None:
        self.renderer = self.renderer.successor()

    def _fit_camera(self) -> tuple[int, int]:
        """Follow any change of world or camera, and fit the viewport to the window. Return its size."""
        if self.renderer.is_outdated:
            self._replace_renderer()
            self._map = MapOverlay(self._world)
            self._player = player_of(self._world, self.renderer.quality)
            self._keyboard.update_actions()
            self.apply("fov")
            self._world.settle(_FIRST_SETTLE)
        if not self._world.has(self._player, Camera):  # the game has moved to another camera
            self._player = player_of(self._world, self.renderer.quality)
        width, height = self._window.get_framebuffer_size()
        size = self._world.get(self._player, Camera).viewport = max(width, 1), max(height, 1)
        return size

    def _capture(self, captured: bool) -> None:
        self._wants_mouse = captured
        self._follow_devices(0.0)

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
        clock.hour = (number("TimeOfDay.hour", clock.hour) + 1) % 24
        self._hud.notify("{:02}:{:02}".format(*divmod(int(clock.hour * 60), 60)))

    def _toggle_help(self) -> None:
        self._hud.help.visible ^= True
        self._write_help()

    def _write_help(self) -> None:
        self._hud.help.write(
            help_text(
                self._world,
                self._keyboard.bound,
                {name: each.label for name, each in self._keyboard.commands.items()},
                self._tools,
            )
        )

    def _toggle_statistics(self) -> None:
        self._hud.statistics.visible ^= True

    def _toggle_wireframe(self) -> None:
        self.renderer.wireframe ^= True

    def _draw_overlays(self) -> None:
        for name, overlay in self._world.registry.overlays.items():
            try:
                overlay(self._world, self._window)
            except Exception as error:
                plugin = self._world.registry.owners["overlay", name]
                raise HeadwaterError(f"overlay {name!r} of plugin {plugin!r}: {cause_of(error)}") from error

    def _screenshot(self) -> None:
        try:
            with numbered_file(Path("headwater.png"), digits=3) as path:
                write_picture(path, self.renderer.colors())
            self._hud.notify(f"Saved {path}")
        except HeadwaterError as error:
            self._hud.notify(str(error))
