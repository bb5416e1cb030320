"""`hw.run` with a function that makes the world, in a real window."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import ImageGrab

import headwater as hw

GAME = """
import sys, threading, headwater as hw

def make():
    print("making", "numba" in imported_at_opening, flush=True)
    answer = sys.stdin.readline().strip()
    if answer == "fail":
        raise KeyError("no such level")
    if answer == "nothing":
        return None
    recipe = hw.Recipe("blank", cells=64)
    made.append(hw.World(recipe, plugins=[lambda app: app.add_system(leave)]))
    return made[0]

def leave(world, dt):
    assert threading.current_thread() is threading.main_thread()
    if world.time > 0.1:
        world.emit(hw.Quit())

import headwater.render.loading as loading
made, imported_at_opening, enter = [], [], loading.LoadingScreen.__enter__
loading.LoadingScreen.__enter__ = lambda self: (imported_at_opening.extend(sys.modules), enter(self))[1]
hw.run(make, title="Slow start", size=(480, 320), quality="low")
print("returned", [(world.time > 0.1, world.state.close.alive) for world in made])
"""


@pytest.fixture
def start(display, tmp_path):
    environment, processes = os.environ | {"DISPLAY": display}, []

    def xdotool(*words):
        return subprocess.check_output(["xdotool", *words], env=environment, text=True, timeout=60).strip()

    def begin():
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        game = subprocess.Popen(
            [sys.executable, "-c", GAME], cwd=tmp_path, env=environment, text=True, **pipes
        )
        processes.append(game)
        assert game.stdout.readline() == "making False\n"
        return game, xdotool("search", "--sync", "--onlyvisible", "--name", "Slow start"), xdotool

    yield begin
    for each in processes:
        each.kill()
        each.communicate()


def test_the_window_shows_a_moving_bar_until_the_world_is_made_and_then_plays_and_closes_it(start, display):
    game, _, _ = start()
    lit = set()
    for _ in range(2000):
        screen = np.asarray(ImageGrab.grab(xdisplay=display))
        lit.add(tuple(np.flatnonzero((screen == (96, 170, 214)).all(axis=2).any(axis=0))[:1]))
        if len(lit) > 3:
            break
    assert len(lit) > 3
    assert (screen.min(axis=2) > 200).sum() > 200  # the title
    assert game.communicate("go\n")[0] == "returned [(True, False)]\n"


def test_it_can_be_closed_while_the_function_is_stuck(start):
    game, window, xdotool = start()
    xdotool("windowfocus", "--sync", window, "key", "Escape")
    assert game.stdout.readline() == "returned []\n"


@pytest.mark.parametrize(
    ("answer", "message"), [("fail", "no such level"), ("nothing", "must return a World")]
)
@pytest.mark.few("fail")
def test_a_fault_in_the_function_reaches_the_caller(start, answer, message):
    game, _, _ = start()
    assert message in game.communicate(f"{answer}\n")[1]
    assert game.returncode == 1


def test_run_refuses_what_is_neither_a_world_nor_a_function():
    with pytest.raises(hw.HeadwaterError, match="or a function that makes one"):
        hw.run("continent")


@pytest.mark.parametrize("is_a_game", [False, True])
def test_only_a_game_waits_for_the_kernels_of_every_feature_before_it_plays(
    monkeypatch, make_world, offscreen, is_a_game
):
    from headwater.render import context, playing
    from headwater.world.runtime.precompiler import Precompiler

    awaited = set()
    monkeypatch.setattr(context, "HEADLESS", True)
    monkeypatch.setattr(playing, "play_without_window", lambda *_: None)
    world = make_world(plugins=[lambda app: app.add_system(lambda *_: None, name="mine")] * is_a_game)
    monkeypatch.setattr(Precompiler, "require", lambda _, kernels: awaited.update(k.name for k in kernels))
    hw.run(world)
    assert "finish_cells" in awaited
    assert ("trace_route" in awaited) == is_a_game
