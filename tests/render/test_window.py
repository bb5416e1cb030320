"""The real window, under Xvfb, with real key presses."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

import headwater as hw

GAME = """
import json, pathlib, sys, numpy, headwater as hw

BUILDING, AHEAD = len(sys.argv) > 1, numpy.mgrid[-20:20, -30:0]
RECIPE = hw.Recipe("blank", cells=100, start=(0, 0), start_yaw=0) if BUILDING else "continent"

def report(world, dt):
    for _, transform, walker, camera in world.query(hw.Transform, hw.Walker, hw.Camera):
        world.resource(hw.Hud).bar("health", 0.5, "{color} <b>", anchor="top", color="#ff0000")
        state = dict(position=transform.position.tolist(), yaw=transform.yaw, fly=walker.fly)
        state["shots"] = len(list(world.query(hw.Model)))
        state["paths"] = int((world.terrain.sample(*AHEAD).layer == "path").sum()) if BUILDING else 0
        pathlib.Path("next").write_text(json.dumps(state | dict(time=world.time, size=camera.viewport)))
        pathlib.Path("next").replace("state.json")

def shoot(world, dt):
    if world.resource(hw.Input).pressed("shoot"):
        world.spawn(hw.Transform(world.terrain.start), hw.Model("stone"))
    if world.resource(hw.Input).pressed("leave"):
        world.emit(hw.Quit())

def badge(world, window):
    import pyglet
    pyglet.shapes.Rectangle(window.width - 30, 140, 30, 30, (255, 0, 255)).draw()

def plugin(app):
    app.add_action("shoot", "MOUSE_RIGHT")
    app.add_action("leave", "Q")
    app.add_overlay(badge)
    app.add_system(report, phase="input")
    app.add_system(shoot)

with hw.World(RECIPE, plugins=[plugin]) as world:
    hw.run(world, title="Window test", tools=True, size=(480, 320))
"""


class Game:
    def __init__(self, display, folder, *words):
        self.folder, self.environment = folder, os.environ | {"DISPLAY": display}
        self.process = subprocess.Popen(
            [sys.executable, "-c", GAME, *words], cwd=folder, env=self.environment
        )

    def xdotool(self, *words):
        return subprocess.check_output(
            ["xdotool", *map(str, words)], env=self.environment, text=True, timeout=60
        )

    def screen(self, window):
        at = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", window).split())
        x, y, width, height = (int(at[key]) for key in ("X", "Y", "WIDTH", "HEIGHT"))
        return np.asarray(ImageGrab.grab((x, y, x + width, y + height), xdisplay=self.environment["DISPLAY"]))

    def wait_for(self, condition):
        deadline, path = time.monotonic() + 240, self.folder / "state.json"
        while time.monotonic() < deadline and self.process.poll() is None:
            if path.exists() and condition(state := json.loads(path.read_text())):
                return state
            time.sleep(0.03)
        raise AssertionError("the game ended, or never reached the awaited state")


@pytest.fixture
def game(display, tmp_path, request):
    game = Game(display, tmp_path, *getattr(request, "param", ()))
    yield game
    game.process.kill()
    game.process.wait()


def test_a_games_hud_overlay_and_buttons_work_and_f9_goes_back_to_f5(game):
    game.wait_for(lambda state: state["time"] > 0)
    window = game.xdotool("search", "--sync", "--onlyvisible", "--name", "Window test").split()[0]
    game.xdotool("mousemove", "--window", window, 200, 150, "windowfocus", "--sync", window)
    game.wait_for(lambda _: (game.screen(window)[:60] == (255, 0, 0)).all(axis=2).sum() == 85 * 10)
    assert tuple(game.screen(window)[-155, -15]) == (255, 0, 255)
    game.xdotool("click", 1, "click", 3)
    game.wait_for(lambda state: state["shots"] == 1)
    game.xdotool("key", "F5")
    saved = game.wait_for(lambda _: (game.folder / "quicksave.hws").exists())
    game.xdotool("click", 3, "keydown", "w")
    game.wait_for(lambda state: state["shots"] == 2 and state["position"] != saved["position"])
    game.xdotool("keyup", "w", "key", "F9")
    assert game.wait_for(lambda state: state["shots"] == 1)["position"] == saved["position"]
    game.xdotool("key", "q")
    assert game.process.wait(60) == 0


def test_real_keys_and_the_mouse_move_the_player(game):
    start = game.wait_for(lambda state: state["time"] > 0)
    window = game.xdotool("search", "--sync", "--onlyvisible", "--name", "Window test").split()[0]
    game.xdotool("mousemove", "--window", window, 200, 150, "windowfocus", "--sync", window, "keydown", "w")
    walked = game.wait_for(
        lambda state: np.linalg.norm(np.subtract(state["position"], start["position"])) > 2
    )
    game.xdotool("keyup", "w")
    way, yaw = np.subtract(walked["position"], start["position"])[::2], np.radians(start["yaw"])
    assert way @ (-np.sin(yaw), -np.cos(yaw)) > 1.5

    game.xdotool("click", 1)
    game.wait_for(
        lambda state: game.xdotool("mousemove_relative", 15, 0) == "" and state["yaw"] != start["yaw"]
    )
    game.xdotool("key", "f", "keydown", "space")
    game.wait_for(lambda state: state["fly"] and state["position"][1] > walked["position"][1] + 15)
    game.xdotool("keyup", "space", "windowsize", window, 400, 300)
    resized = game.wait_for(lambda state: state["size"] == [400, 300])
    game.wait_for(lambda state: state["time"] > resized["time"])

    # The help is white text on a dark card, in the lower left of what the X server really shows.
    help_panel = game.screen(window)[-150:-15, 15:200]
    assert 0.01 < (help_panel.min(axis=2) > 200).mean() < 0.3
    assert np.median(help_panel.max(axis=2)) < 130

    game.xdotool("key", "m")
    game.wait_for(
        lambda _: game.screen(window)[150, 65].argmax() == 2 == game.screen(window)[150, 335].argmax()
    )
    click = ("mousemove", "--window", window, 200 + 70, 150, "click", 1)
    moved = game.wait_for(
        lambda s: s["position"][::2] != resized["position"][::2] or game.xdotool(*click) == "!"
    )
    np.testing.assert_allclose(moved["position"][::2], (70 / 282 * 14_000, 0), atol=120)

    game.xdotool("key", "F4", "F2")
    game.wait_for(lambda _: (game.folder / "headwater-001.png").exists())
    with Image.open(game.folder / "headwater-001.png") as picture:
        assert picture.size == (400, 300)
        assert np.asarray(picture).std() > 20
    game.xdotool("key", "m", "Escape", "Escape", "Up", "Return")  # close the map; open the menu; quit
    assert game.process.wait(60) == 0


@pytest.mark.parametrize("game", [["building"]], indirect=True)
def test_the_mouse_paints_a_drag_is_one_step_and_quitting_asks_to_save(game):
    game.wait_for(lambda state: state["time"] > 0)
    window = game.xdotool("search", "--sync", "--onlyvisible", "--name", "Window test").split()[0]

    def move(x):
        return "mousemove", "--window", window, x, 190

    def paved():
        red, green, _ = game.screen(window)[186:194, 200:280].mean(axis=(0, 1))
        return red > green

    game.xdotool(*move(150), "windowfocus", "--sync", window, "key", "b", "5", "click", "--repeat", 3, 5)
    game.wait_for(lambda _: (game.screen(window)[170:230] == (255, 214, 84)).all(axis=2).sum() > 50)
    assert not paved()
    game.xdotool("mousedown", 1)
    dab = game.wait_for(lambda state: state["paths"])["paths"]
    assert dab == pytest.approx(np.pi * (5 / 1.15**3) ** 2, rel=0.25)
    game.xdotool(*move(330))
    drag = game.wait_for(lambda state: state["paths"] > 2 * dab)["paths"]
    game.xdotool("mouseup", 1, *move(20))
    game.wait_for(lambda _: paved())
    game.xdotool("key", "ctrl+z")
    game.wait_for(lambda state: state["paths"] == 0 and not paved())
    game.xdotool("key", "ctrl+y")
    game.wait_for(lambda state: state["paths"] == drag and paved())

    game.xdotool(
        "key", "F9", "Escape", "Escape", "Escape", "Up", "Return"
    )  # the first Escape declines to load
    asked = game.wait_for(lambda _: (game.screen(window)[220:310, 120:360].min(axis=2) > 230).sum() > 200)
    game.wait_for(lambda state: state["time"] > asked["time"] + 0.5)
    game.xdotool("key", "y")
    assert game.process.wait(60) == 0
    with hw.World.load(game.folder / "quicksave.hws") as world:
        assert (world.terrain.sample(*np.mgrid[-20:20, -30:0]).layer == "path").sum() == drag
