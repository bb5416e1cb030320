import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import headwater as hw
from headwater.world.runtime import signatures
from headwater.world.runtime.compile_cache import user_cache
from tests.signatures import watching

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SEEDS = [7341, 1, -42, "fjord", 2**70, *range(100, 115)]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every seed and case of each long sweep")
    parser.addoption("--unlisted", help="a folder to record unlisted signatures in, in the place of failing")


def pytest_configure(config):
    config.addinivalue_line("markers", "seeds(count): how many seeds the `seed` fixture takes with --full")
    config.addinivalue_line("markers", "full: a case of a long sweep that runs only with --full")
    config.addinivalue_line("markers", "few(*texts): without --full, only cases whose id has one of these")


def needs_full(item):
    few = item.get_closest_marker("few")
    is_left_out = few and not any(text in item.callspec.id for text in few.args)
    return is_left_out or item.get_closest_marker("full")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("full"):
        config.hook.pytest_deselected(items=list(filter(needs_full, items)))
        items[:] = [item for item in items if not needs_full(item)]


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("seeds")
        count = (marker.args[0] if marker else 5) if metafunc.config.getoption("full") else 1
        metafunc.parametrize("seed", SEEDS[:count])


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """No test reads or changes the player's settings."""
    monkeypatch.setenv("HEADWATER_CACHE", str(user_cache().parent))
    for name in "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA":
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("config")))


@pytest.fixture(scope="session", autouse=True)
def _signatures_used():
    with watching((used := []).append):
        yield used


@pytest.fixture(autouse=True)
def _only_listed_signatures(_signatures_used, request):
    """A kernel that is called with types that are not listed would be compiled in the middle of play."""
    yield
    unlisted = [each for each in _signatures_used if each not in signatures.listed()]
    _signatures_used.clear()
    if folder := request.config.getoption("unlisted"):
        with Path(folder, str(os.getpid())).open("a") as file:
            file.writelines(json.dumps(each) + "\n" for each in unlisted)
    elif unlisted:
        pytest.fail(f"run `python3 dev.py signatures`, since these are not listed: {unlisted}")


@pytest.fixture
def sweep(request):
    """`sweep(cases, few)` is all of them with --full, and otherwise `few`, evenly spread."""
    full = request.config.getoption("full")
    return lambda cases, few: cases if full else cases[:: max(len(cases) // few, 1)]


@pytest.fixture
def continent(seed):
    with hw.World("continent", seed=seed, workers=2) as world:
        yield world


@pytest.fixture
def make_world():
    """Makes worlds from recipe keys over `blank`, and closes them afterwards."""
    worlds = []

    def make(height=None, base="blank", plugins=(), workers=1, **keys):
        if height is not None:
            keys["fields"] = {"height": height, **keys.get("fields", {})}
        worlds.append(hw.World(hw.Recipe(base, **keys), plugins=plugins, workers=workers))
        return worlds[-1]

    yield make
    for world in worlds:
        world.close()


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def offscreen():
    """The `Offscreen` class, on a machine that has GL."""
    try:
        from headwater.render.context import open_window
        from headwater.render.offscreen import Offscreen

        open_window((16, 16)).close()
    except hw.HeadwaterError as error:
        lacking(f"no OpenGL 3.3: {error}")
    return Offscreen


@pytest.fixture
def display(offscreen):
    """The name of a private X display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        lacking("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()
