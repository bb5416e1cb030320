"""Every way out of `hw.run`, in a real window."""

import os
import signal
import subprocess
import sys

import pytest

import headwater as hw

if sys.platform != "linux":
    pytest.skip("it needs X and signals", allow_module_level=True)

PLAY = '''
import os, pathlib, signal, subprocess, sys, time, headwater as hw
from headwater.render.context import key, pyglet

signal.signal(signal.SIGINT, signal.default_int_handler)
for number in signal.SIGHUP, signal.SIGTERM:
    signal.signal(number, signal.SIG_DFL)

def send(event, *arguments):
    (window,) = pyglet.app.windows
    pyglet.app.platform_event_loop.post_event(window, event, *arguments)

def press(*symbols):
    for symbol in symbols:
        send("on_key_press", symbol, 0)
        send("on_key_release", symbol, 0)

def play(leave, edit=True, **options):
    """The plugin raises the ground by 1 m as it starts. The player adds 2 m, and then leaves."""
    frames = []

    def game(world, dt):
        frames.append(dt)
        if len(frames) == 1:
            world.edit(hw.brushes.Raise((0, 0), 12, 1))
        if len(frames) == 4:
            if edit:
                world.edit(hw.brushes.Raise((0, 0), 12, 2))
            leave(world)

    recipe = hw.Recipe("blank", cells=64, fields={"height": 10})
    with hw.World(recipe, plugins=[lambda app: app.add_system(game, "input")]) as world:
        hw.run(world, size=(64, 64), quality="low", **options)
'''

MANY = """
def outcome(leave, **options):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)]
    count = len(os.listdir())
    try:
        ended = play(leave, **options)
    except BaseException as error:
        ended = type(error.__cause__ or error).__name__
    assert handlers == [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)]
    assert not pyglet.app.windows
    print(ended, len(os.listdir()) - count)

def by_the_clock(world):
    def fire(dt):
        pyglet.clock.unschedule(fire)
        press(None)
        send("on_close")

    pyglet.clock.schedule_interval(fire, 0.01)

def outlast_signals(world):
    signal.raise_signal(signal.SIGHUP)
    signal.raise_signal(signal.SIGTERM)
    assert heard
    press(key.ESCAPE)

outcome(by_the_clock)
outcome(lambda world: world.emit(hw.Quit()), edit=False)
outcome(lambda world: 1 / 0)
outcome(lambda world: sys.exit(3))
outcome(lambda world: signal.raise_signal(signal.SIGINT))
heard = []
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGTERM, lambda *_: heard.append(True))
outcome(outlast_signals)
"""

HANG_UP = """
def hang_up(world):
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 2)
    signal.raise_signal(signal.SIGHUP)
    signal.raise_signal(signal.SIGHUP)  # from the shell, after the terminal's

play(hang_up)
"""

STUCK = "play(lambda world: (signal.raise_signal(signal.SIGTERM), time.sleep(1000)))"

KILLED = """
def disconnect(world):
    (window,) = pyglet.app.windows
    subprocess.run(["xdotool", "windowkill", str(window._window)], check=True)

play(disconnect)
"""


def played(script, folder, display):
    command, environment = [sys.executable, "-c", PLAY + script], os.environ | {"DISPLAY": display}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def heights(folder):
    found = []
    for path in sorted(folder.iterdir()):
        with hw.World.load(path) as world:
            found.append(float(world.terrain.sample(0, 0).height))
    return found


def test_one_process_runs_again_and_again_and_each_way_out_rescues_the_players_edits(tmp_path, display):
    ended = played(MANY, tmp_path, display)
    assert ended.stdout.splitlines() == [
        "None 1",
        "None 0",
        "ZeroDivisionError 1",
        "SystemExit 1",
        "KeyboardInterrupt 1",
        "None 1",
    ], ended.stderr
    assert heights(tmp_path) == [13] * 5 and "saved in rescued-5.hws" in ended.stderr


@pytest.mark.parametrize(
    ("script", "status"),
    [
        pytest.param(HANG_UP, -signal.SIGHUP, id="the terminal closes"),
        pytest.param(KILLED, 1, id="the display is lost"),
        pytest.param(STUCK, -signal.SIGTERM, id="SIGTERM in a stuck system", marks=pytest.mark.full),
    ],
)
def test_a_process_that_is_ended_rescues_its_edits(tmp_path, display, script, status):
    ended = played(script, tmp_path, display)
    assert (ended.returncode, heights(tmp_path)) == (status, [13]), ended.stderr


@pytest.mark.full
def test_a_player_who_declines_to_save_is_not_rescued(tmp_path, display):
    script = """
def build_and_decline(world):
    press(key.B)
    send("on_key_press", key.Z, key.MOD_CTRL)
    send("on_key_press", key.Y, key.MOD_CTRL)
    send("on_close")
    press(key.N)

play(build_and_decline, tools=True)
"""
    assert (played(script, tmp_path, display).returncode, heights(tmp_path)) == (0, [])
