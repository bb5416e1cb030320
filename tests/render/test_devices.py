"""Gamepads, menus, layouts and the speakers, through the real window's handlers."""

import contextlib
import importlib
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
import soundfile

import headwater as hw
from tests.conftest import lacking
from tests.world.provinces import small

RECIPE = hw.Recipe("blank", cells=64, start=(0, 0), start_yaw=0)


@pytest.fixture
def play(offscreen, tmp_path, monkeypatch):
    """Opens a window, whose gamepad is pyglet's own `Controller` over a made-up device."""
    from headwater.render.context import key, pyglet

    if sys.platform == "linux":
        importlib.import_module("pyglet.window.xlib")  # which pyglet.input takes for granted
    from pyglet.input import base, controller

    from headwater.render.screen import open_screen
    from headwater.render.window import GameWindow

    manager = base.ControllerManager()
    monkeypatch.setattr(manager, "get_controllers", list)
    monkeypatch.setattr(pyglet.input, "ControllerManager", lambda: manager)
    monkeypatch.setattr("headwater.render.gamepads.HEADLESS", False)
    monkeypatch.chdir(tmp_path)

    class Play:
        def __init__(self, plugins=(), **options):
            self.world = stack.enter_context(hw.World(options.pop("recipe", RECIPE), plugins=plugins))
            screen = open_screen("Test", options.pop("quality", "low"), (320, 400), has_menu=True)
            self.window = GameWindow(self.world, screen, True, **options)
            stack.callback(self.window.close)
            self.input, self.hud = self.world.resource(hw.Input), self.world.resource(hw.Hud)

        def keys(self, names):
            for name in names.split():
                self.window.devices.on_key_press(getattr(key, name), 0)
                self.window.frame(0.02)
                self.window.devices.on_key_release(getattr(key, name), 0)

        def plug_in(self):
            device = base.Device(None, "pad")
            axes = {name: base.AbsoluteAxis(name, -1, 1) for name in ("leftx", "lefty", "rightx")}
            buttons = {name: base.Button(name) for name in ("a", "b", "start", "dpdown")}
            device.get_controls = lambda: [*axes.values(), *buttons.values()]
            kinds = ("axis", axes), ("button", buttons)
            mapping = {
                name: controller.Relation(kind, n) for kind, names in kinds for n, name in enumerate(names)
            }
            manager.dispatch_event("on_connect", pad := base.Controller(device, mapping | {"name": "pad"}))
            return axes | buttons, lambda: manager.dispatch_event("on_disconnect", pad)

        def tap(self, *controls):
            for control in controls:
                control.value = True
                control.value = False
                self.window.frame(0.02)

    with contextlib.ExitStack() as stack:
        yield Play


def test_a_pad_that_is_plugged_in_walks_looks_works_the_menu_and_lets_go_when_pulled_out(play):
    game = play()
    (pad, unplug), (_, place, walker) = game.plug_in(), next(game.world.query(hw.Transform, hw.Walker))
    pad["leftx"].value = 0.1
    assert game.input.axis("move_x") == 0
    pad["leftx"].value, pad["lefty"].value = 0.0, -0.6
    game.window.frame(0.1)
    assert game.input.axis("move_y") == pytest.approx(0.5) and walker.move == pytest.approx((0, -2.25))
    pad["rightx"].value = 1.0
    game.window.frame(0.1)
    assert place.yaw == pytest.approx(-17)
    game.tap(pad["start"])
    stopped = game.world.time
    game.tap(pad["dpdown"])
    assert game.world.time == stopped
    game.tap(pad["a"])
    assert os.path.exists("quicksave.hws") and game.world.time > stopped and walker.grounded
    pad["lefty"].value = -1.0
    unplug()
    assert not game.input.held("forward")


def test_a_second_pad_steers_the_second_player(play):
    game = play()
    game.world.spawn(hw.Player(index=1))
    game.plug_in()
    game.plug_in()[0]["a"].value = True
    assert game.input.player(1).held("jump") and not game.input.held("jump")


def test_settings_and_keys_last_and_a_new_seed_begins_a_world(play):
    game = play(reseed=lambda seed: hw.World(RECIPE, seed=seed))
    game.keys("ESCAPE DOWN DOWN DOWN DOWN RIGHT DOWN RIGHT DOWN RIGHT DOWN LEFT DOWN ENTER")
    game.keys(
        "ENTER SPACE UP UP UP ENTER P P P"
    )  # forward takes jump's key; P is for the menu, and leaves it
    game.keys("P DOWN DOWN DOWN ENTER")
    assert game.world.seed != 0 and next(game.world.query(hw.Camera))[1].fov == 65
    again = play(quality=None)
    assert [again.window.setting(name) for name in ("quality", "fov", "mouse_speed", "volume")] == [
        "medium",
        65,
        1.4,
        0.7,
    ]
    assert [again.input.keys[action][0] for action in ("forward", "jump", "pause_menu")] == [
        "SPACE",
        "PLACE_W",
        "P",
    ]


def test_damaged_settings_are_set_aside(play, capfd):
    from headwater.render.preferences import file_for

    file_for("Test").parent.mkdir(parents=True)
    file_for("Test").write_text(json.dumps({"volume": 9}))
    assert play().window.setting("volume") == 0.8 and "volume" in capfd.readouterr().err
    assert json.loads(next(file_for("Test").parent.iterdir()).read_text()) == {"volume": 9}


def test_a_games_menu_buttons_pointer_wheel_and_escape(play):
    seen = []

    def plugin(app):
        app.add_action("cancel", ["ESCAPE", "WHEEL_UP", "MOUSE_LEFT"])
        app.add_system(lambda world, dt: seen.extend(world.events(hw.Clicked)), "input")
        app.add_system(
            lambda world, dt: seen.extend(["cancel"] * game.input.pressed("cancel") if seen else ())
        )

    game = play([plugin])
    game.hud.menu("shop", {"axe": "An axe", "saw": "A saw"})
    game.keys("DOWN ENTER LEFT ESCAPE W")
    game.window.devices.on_mouse_press(160, 210, 1, 0)
    game.hud.remove("shop")
    game.hud.button("go", "Go")
    game.keys("TAB ENTER ESCAPE")
    game.input.pointer.free = True
    for y in (20, 100):
        game.window.devices.on_mouse_press(160, y, 1, 0)
        game.window.devices.on_mouse_release(160, y, 1, 0)
        game.window.frame(0.02)
    game.window.devices.on_mouse_scroll(0, 0, 0, 2)
    game.window.frame(0.02)
    shop = ("saw", 0), ("saw", -1), (None, 0), ("axe", 0)
    go = hw.Clicked("go")
    assert seen == [*(hw.Clicked("shop", *each) for each in shop), go, "cancel", go, "cancel", "cancel"]
    assert game.input.pointer.position == (160, 300) and game.input.wheel() == 2
    hit = game.world.terrain.raycast(game.input.pointer.origin, game.input.pointer.direction)
    assert hit.position == pytest.approx((0, 2, -1.65 / (0.5 * np.tan(np.radians(30)))), abs=0.01)


GAME = """
import subprocess, headwater as hw

def game(world, dt):
    actions = world.resource(hw.Input)
    if world.time and not started:
        started.append(world.spawn(hw.Sound("a.wav", loop=True)))
        subprocess.run("xdotool search --sync --name Keys windowfocus key 25 38 24".split(), check=True)
    for action in ("forward", "left", "quit"):
        if actions.pressed(action):
            print(action)
            started.append(world.time)
    if len(started) > 3 and world.time > 2 or world.time > 60:
        world.emit(hw.Quit())

def plugin(app):
    app.add_action("quit", "Q")
    app.add_system(lambda world, dt: world.time > 0.2 and game(world, dt))

started = []
hw.run(hw.World(hw.Recipe("blank", cells=32), plugins=[plugin]), "Keys", size=(64, 64))
"""


def test_azerty_keys_go_by_their_place_and_sound_reaches_the_device(display, tmp_path):
    """OpenAL's own driver for files stands in for a sound card."""
    if not shutil.which("setxkbmap"):
        lacking("needs setxkbmap")
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(8000) * 2 * np.pi * 440 / 8000) / 2, 8000)
    (tmp_path / "alsoft.conf").write_text("[general]\ndrivers=wave\n[wave]\nfile=heard.wav\n")
    environment = os.environ | {
        "DISPLAY": display,
        "ALSOFT_CONF": "alsoft.conf",
        "PYGLET_AUDIO": "openal,silent",
    }
    subprocess.run(["setxkbmap", "fr"], env=environment, check=True)
    printed = subprocess.check_output(
        [sys.executable, "-c", GAME], cwd=tmp_path, env=environment, text=True, timeout=400
    )
    assert sorted(printed.split()) == ["forward", "left", "quit"]
    if not (tmp_path / "heard.wav").exists():
        lacking("needs OpenAL Soft")
    heard, rate = soundfile.read(tmp_path / "heard.wav")
    assert np.abs(np.fft.rfft(heard[:, 0])).argmax() * rate / len(heard) == pytest.approx(440, abs=3)


def test_a_click_on_each_arrow_of_a_setting_steps_it_that_way(play):
    game = play()
    game.keys("ESCAPE")
    panel = game.window._menu_panels["paused"]
    value, seen = panel._rows[[item for item, _ in panel.item.choices].index("fov")][-1], []
    for x in (value.x + 3, value.x + 3, value.x + value.content_width - 3):
        game.window.devices.on_mouse_press(x, value.y, 1, 0)
        game.window.frame(0.02)
        seen.append(game.window.setting("fov"))
    assert seen == [55, 50, 55]


@pytest.mark.parametrize(
    "recipe", [hw.Recipe("blank", cells=512), small.bare()], ids=["bounded", "provinces"]
)
def test_the_map_zooms_about_the_cursor_pans_and_takes_the_player_to_a_click(play, recipe):
    game = play(recipe=recipe)
    window, devices = game.window, game.window.devices

    def frames_until(condition):
        for _ in range(2000):
            window.frame(0.02)
            if condition():
                return
            game.world.settle(0.05)
        raise AssertionError

    game.keys("M")
    frames_until(lambda: window.map.place_at(200, 230))
    under, whole = window.map.place_at(200, 230), window.map.region
    devices.on_mouse_motion(200, 230, 0, 0)
    devices.on_mouse_scroll(200, 230, 0, 2)
    window.frame(0.02)
    assert window.map.region[2] - window.map.region[0] == pytest.approx((whole[2] - whole[0]) / 1.69)
    assert window.map.place_at(200, 230) == pytest.approx(under)

    place = game.world.get(window.player, hw.Transform)
    devices.on_mouse_press(200, 230, 1, 0)
    devices.on_mouse_drag(180, 220, -20, -10, 1, 0)
    devices.on_mouse_release(180, 220, 1, 0)
    assert window.map.visible and window.map.place_at(180, 220) == pytest.approx(under)

    devices.on_mouse_press(180, 220, 1, 0)
    devices.on_mouse_release(180, 220, 1, 0)
    frames_until(lambda: tuple(place.position[::2]) == pytest.approx(under, abs=2))
    assert not window.map.visible


def test_frames_go_on_while_the_land_under_a_teleported_player_is_solved(play, monkeypatch):
    game = play(recipe=small.bare())
    threads, world = small.eroding_threads(monkeypatch), game.world
    (place := world.get(game.window.player, hw.Transform)).position = 50_000, 400, -70_000
    game.window.frame(0.02)
    assert world.waiting
    while place.position[1] > 399:
        game.window.frame(0.02)
    assert threads and threading.main_thread() not in threads


def test_a_retina_screen_changes_neither_the_detail_nor_how_far_the_mouse_turns(play, monkeypatch):
    def detail_and_turn(ratio):
        game = play(recipe=hw.Recipe("blank", cells=512, start=(0, 0), start_yaw=0), quality="medium")
        window = game.window
        monkeypatch.setattr(window._window, "get_framebuffer_size", lambda: (160 * ratio, 200 * ratio))
        for module in ("window", "devices"):
            monkeypatch.setattr(f"headwater.render.{module}.backing_scale", lambda _: ratio)
        window.devices.captured = True
        window.devices.on_mouse_motion(0, 0, 50 * ratio, 0)  # as pyglet reports it on macOS
        window.devices.on_mouse_drag(0, 0, 20, 0, 1, 0)
        window.frame(0.02)
        game.world.settle()
        return len(list(game.world.query(hw.Chunk))), game.world.get(window.player, hw.Transform).yaw

    plain = detail_and_turn(1)
    assert plain[0] > 20 and plain[1] != 0 and detail_and_turn(2) == plain


def test_copies_made_from_the_vertex_id_have_no_base_vertex(play, monkeypatch):
    from headwater.render.buffers import MeshPool

    game, bases, submit = play(recipe=hw.Recipe("blank", cells=64, fields={"plants": 1})), [], MeshPool.submit

    def spy(pool, counts, offsets, base):
        bases.extend([] if pool._layout else base.tolist())
        submit(pool, counts, offsets, base)

    monkeypatch.setattr(MeshPool, "submit", spy)
    game.world.settle()
    game.window.frame(0.02)
    assert len(bases) > 3 and not any(bases)


def test_a_wide_map_is_given_up_at_a_teleport_and_a_quick_save_then_is_on_the_ground(play):
    game = play(recipe=small.bare())
    window, world = game.window, game.world
    game.keys("M")
    while not window.map.place_at(160, 200):
        window.frame(0.02)
    window.map.zoom(160, 200, -20)
    window.frame(0.02)
    job = window.map._job.pixels
    window.click_map(30, 80)
    window.frame(0.02)
    assert world.waiting and isinstance(job.exception(60), CancelledError)
    game.keys("F5")
    with hw.World.load("quicksave.hws") as saved:
        x, y, z = saved.get(window.player, hw.Transform).position
        ground = saved.terrain.sample(x, z)
        assert y == pytest.approx(ground.height + ground.water_depth, abs=0.5)
