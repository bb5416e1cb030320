"""The window: it ticks a world and draws it, and has the commands of its own keys and menu."""

import contextlib
import secrets
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pyglet.event import EVENT_HANDLED

from headwater.components.chunk import ChunkTable
from headwater.components.daylight import TimeOfDay
from headwater.components.events import Quit
from headwater.components.hud import Hud, Target
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Route, Walker
from headwater.errors import HeadwaterError, cause_of, number
from headwater.render.build_mode import BuildMode
from headwater.render.choices import ChoicePanel
from headwater.render.context import backing_scale
from headwater.render.devices import Devices
from headwater.render.event_loop import EventLoop
from headwater.render.guide import compass_text, place_text
from headwater.render.hud import Panels, draw_menus, synced_choices, target_at
from headwater.render.keyboard import Command, Keyboard
from headwater.render.keys import help_text
from headwater.render.map_overlay import MapOverlay
from headwater.render.numbered_files import numbered_file
from headwater.render.pause_menu import PauseMenu
from headwater.render.player import player_of, start_up
from headwater.render.preferences import file_for
from headwater.render.process_tuning import collect_frozen_too
from headwater.render.quality import choose_quality
from headwater.render.reloading import Reloader
from headwater.render.renderer import Renderer
from headwater.render.save_commands import SaveCommands
from headwater.render.screen import Screen
from headwater.render.speakers import Speakers
from headwater.render.statistics import Statistics
from headwater.world.recipes.recipe import PathLike
from headwater.world.runtime import progress
from headwater.world.runtime.file_watcher import Watch
from headwater.world.runtime.files import write_picture
from headwater.world.runtime.workers import Workers
from headwater.world.snapshots.container import QUICK_SAVE
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.tour import begin_tour
from headwater.world.world import World, replace_state

_LONGEST_FRAME = 0.5  # seconds; after a longer stall the world does not try to catch up
_HOVER = 50.0  # metres
_SETTLE, _MOST_SETTLES = 0.1, 50  # seconds of streaming at a time before a world's first frame, and how often
_NEAR_LEVEL = 0  # the level of detail under the player by then
_STAND_IN_LEVEL = 3  # the same in a world of provinces, whose land may still be unsolved
_TOOL_KEYS = "F", "T", "B", "F5", "F9"


class GameWindow:
    """A window on a world. Close it after use."""

    def __init__(
        self,
        world: World,
        screen: Screen,
        tools: bool,
        save_path: PathLike = QUICK_SAVE,
        watch: Watch[World] | None = None,
        reseed: Callable[[int], World] | None = None,
    ) -> None:
        self._window, title, chosen, self.preferences, menu = screen
        self._world, self._statistics = world, Statistics()
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(screen.close)
            self.renderer = Renderer(world, chosen)
            cleanup.callback(self._close_renderer)
            self.player = start_up(world, chosen)
            self._reloader = watch and cleanup.enter_context(contextlib.closing(Reloader(world, watch)))
            self._speakers = cleanup.enter_context(contextlib.closing(Speakers(world)))
            self._cleanup = cleanup.pop_all()
        self._hud = Panels(self._window.get_pixel_ratio())
        self.map, self._tools = MapOverlay(world, self._window.get_pixel_ratio()), tools
        self._destination: tuple[float, float] | None = None
        self.build = BuildMode(world, self._window.get_pixel_ratio(), self._hud.notify)
        self._loop = EventLoop(self._window, self)
        self.saves = SaveCommands(world, Path(save_path), self._hud, self._loop.stop)
        self._between_frames: Callable[[], None] = lambda: None
        self._last_frame, self._reseed = 0.0, reseed
        escape = Command("menu", self._pause) if menu else Command("free the mouse, then quit", self._escape)
        self._keyboard = Keyboard(world, self._commands(), escape)
        commands = self._menu_commands(tools or save_path is not QUICK_SAVE)
        self.menu = PauseMenu(world, self._keyboard, self, commands, self.preferences, file_for(title))
        self._menu_panels: dict[str, ChoicePanel] = {}
        self.devices = Devices(self._window, self._loop, world, self._keyboard, self)
        self._cleanup.callback(self.devices.close)
        self.apply("fov")
        self._write_help()
        self._hud.help.visible, self._hud.statistics.visible = tools, False

    def prepare(self, tour: bool = False) -> None:
        """Stream the nearest ground."""
        if tour:
            begin_tour(self._world, self.player)
            self._hud.notify("Following the river. Move to take over.")
        self._fit_camera()
        self._stream_nearest()

    def run(self, between_frames: Callable[[], None]) -> None:
        """Play until the player or the game quits. `between_frames` may raise, to end play too."""
        self._between_frames, self._last_frame = between_frames, time.perf_counter()
        self._loop.run()

    def close(self) -> None:
        self.map.abandon()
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
        if reloader and reloader.poll(self.player, self.renderer.quality, self._replace_renderer):
            self._hud.notify_sticky(reloader.fault) if reloader.fault else self._hud.notify("Rebuilt")
        self._fit_camera()
        self._teleport()
        frame_time, dt = dt, 0.0 if self.menu.is_open else dt
        self.devices.follow(dt)
        if self.build.active and not (self.map.visible or self.menu.is_open or self._world.waiting):
            self.build.update(self.player, dt)
        started = time.perf_counter()
        (self._reloader or self._world).tick(dt, wait=False)
        if self._world.waiting and not self._hud.has_notice:
            self._hud.notify("Making the land here")
        due = self._statistics.count_frame(self._world, time.perf_counter() - started)
        if self._world.events(Quit):
            self._loop.stop()
        size = self._fit_camera()
        self.renderer.draw(self.player, frame_time)
        if not self._world.waiting:
            self._speakers.update(self.player, self.preferences.volume, dt)
        if not self._window.visible:  # only now, or it would be black until the first frame
            self._window.set_visible()
        self.renderer.target.show()
        if due and self._hud.statistics.visible:
            self._hud.statistics.write(self._statistics.report(self._world, self.player, self.renderer))
        if self._tools:
            self._hud.compass.write(compass_text(self._world, self.player))
            self._hud.place.write(place_text(self._world, self.player))
        self._hud.help.visible &= not self.menu.is_open
        if not self.map.draw(self._world.get(self.player, Transform), size):
            if self.build.active:
                self.build.draw(self.player)
            self._hud.draw(self._world.resource(Hud), size, self.build.height)
            self._draw_overlays()
        self._menu_panels = synced_choices(self._menu_panels, self.menu.hud, self._window.get_pixel_ratio())
        draw_menus(self._menu_panels, size)

    def setting(self, name: str) -> object:
        own = {"quality": self.renderer.quality.name, "fov": self._world.get(self.player, Camera).fov}
        return own.get(name, getattr(self.preferences, name))

    def apply(self, name: str) -> None:
        if name == "quality":
            self.renderer = self.renderer.successor(choose_quality(self.preferences.quality))
            self.player = player_of(self._world, self.renderer.quality)
        elif name == "fov" and self.preferences.fov:
            self._world.get(self.player, Camera).fov = self.preferences.fov

    def notify(self, text: str) -> None:
        self._hud.notify(text)

    def target_at(self, x: float, y: float) -> Target | None:
        return target_at(self._menu_panels, x, y) if self.menu.is_open else self._hud.target_at(x, y)

    def is_on_less(self, x: float, y: float) -> bool:
        return any(panel.is_on_less(x, y) for panel in self._menu_panels.values())

    def click_map(self, x: float, y: float) -> None:
        if self._tools and (place := self.map.place_at(x, y)):
            self._destination, self.map.visible = place, False
            self._teleport()

    def on_close(self) -> object:
        self._quit()
        return EVENT_HANDLED

    def _commands(self) -> dict[str, Command]:
        commands = {
            "F": Command("fly", self._toggle_flight),
            "T": Command("an hour later", self._skip_an_hour),
            "B": Command("build", self._toggle_building),
            "M": Command(
                "map; drag, scroll, or click to go there" if self._tools else "map; drag or scroll it",
                self._toggle_map,
            ),
            "F1": Command("this help", self._toggle_help),
            "F2": Command("screenshot", self.screenshot),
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
        if self.build.active or self.map.visible:
            self._escape()
        else:
            self.menu.open()

    def _quit(self) -> None:
        self._leave_world(self.saves.quit)

    def _load(self) -> None:
        self._leave_world(self.saves.load)

    def _leave_world(self, command: Callable[[bool], None]) -> None:
        """Run a command that leaves this world, and may ask about its edits first."""
        self.build.release()
        command(self.build.used)
        if self.saves.asking:
            self.map.visible = False
            self.menu.close()
            self.devices.on_deactivate()

    def _save(self) -> None:
        self._teleport(wait=True)  # or the player would be saved in mid-air
        self.saves.save(self._reloader.waiting if self._reloader else "")

    def _close_renderer(self) -> None:
        if self._window.context:  # unless a game has closed the window
            self._window.switch_to()
            self.renderer.close()

    def _toggle_building(self) -> None:
        self.devices.capture(False)
        self.build.toggle()
        self._hud.help.visible &= not self.build.active

    def _replace_renderer(self) -> None:
        self.renderer = self.renderer.successor()

    def _fit_camera(self) -> tuple[int, int]:
        """Follow any change of world or camera, and fit the viewport to the window. Return its size."""
        if self.renderer.is_outdated:
            self._replace_renderer()
            self.map.abandon()
            self.map, self._destination = MapOverlay(self._world, self._window.get_pixel_ratio()), None
            self.player = player_of(self._world, self.renderer.quality)
            self._keyboard.update_actions()
            self.apply("fov")
            collect_frozen_too()
            self._stream_nearest()
        if not self._world.has(self.player, Camera):  # the game has moved to another camera
            self.player = player_of(self._world, self.renderer.quality)
        width, height = self._window.get_framebuffer_size()
        camera = self._world.get(self.player, Camera)
        camera.viewport, camera.pixel_ratio = (max(width, 1), max(height, 1)), backing_scale(self._window)
        return camera.viewport

    def _stream_nearest(self) -> None:
        """Stream until the nearest ground is fine enough to stand on. Coarse ground may lie over the eye."""
        coarsest = _STAND_IN_LEVEL if self._world.terrain.provider.provinces else _NEAR_LEVEL
        for _ in range(_MOST_SETTLES):
            is_settled, columns = self._world.settle(_SETTLE), self._world.resource(ChunkTable).columns
            levels, distances = columns.level[columns.shown], columns.distance[columns.shown]
            if is_settled or (levels.size and levels[distances.argmin()] <= coarsest):
                return
            progress.report(progress.STREAMING)

    def _escape(self) -> None:
        if self.build.active and not self.map.visible:
            self.build.toggle()
        elif not (self.devices.captured or self.map.visible):
            self._quit()
        self.map.visible = False
        self.devices.capture(False)

    def _toggle_map(self) -> None:
        self.devices.capture(False)
        self.map.toggle(self._world.get(self.player, Transform), self._fit_camera())

    def _teleport(self, wait: bool = False) -> None:
        """Go to the place that was clicked. Until its provinces are solved, hover over the horizon's land."""
        if not self._destination:
            return
        (x, z), world = self._destination, self._world
        provinces, jobs = world.terrain.provider.provinces, world.resource(ProvinceJobs)
        keys = provinces.keys((x, z, x, z)) if provinces and world.resource(Workers).count else ()
        if provinces and not wait and not all(jobs.request(keys).values()):
            rough = provinces.horizon.read("height", np.array([x]), np.array([z]))[0]
            height = max(rough, world.terrain.sea_level) + _HOVER
        else:
            ground, self._destination = world.terrain.sample(x, z), None
            height = ground.height + ground.water_depth
        world.get(self.player, Transform).position = x, float(height), z
        world.remove(self.player, Route)

    def _toggle_flight(self) -> None:
        if walker := self._world.try_get(self.player, Walker):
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

    def screenshot(self) -> None:
        try:
            with numbered_file(Path("headwater.png"), digits=3) as path:
                write_picture(path, self.renderer.colors())
            self._hud.notify(f"Saved {path}")
        except HeadwaterError as error:
            self._hud.notify(str(error))
