"""A library leaves the process that hosts it alone."""

import subprocess
import sys

import pytest

import headwater as hw

GAME = """
import early

def plugin(app):
    app.add_node(early.ramp)
    app.add_system(speak)

def speak(world, dt):
    from late import words
    print(words.greeting())
"""
WATCHED = """
import ctypes, gc, sys

touched, find = [], ctypes.CDLL.__getitem__
ctypes.CDLL.__getitem__ = lambda library, name: touched.append(name) or find(library, name)
for name in ("disable", "freeze", "set_threshold"):
    setattr(gc, name, lambda *_, name=name: touched.append(name))
path = list(sys.path)

import headwater as hw

with hw.World("blank", plugins=["mod/game.py"]) as world:
    world.spawn(hw.Transform(), hw.Viewer(plants=0))
    world.settle()
    world.save("a.hws")
    world.restore("a.hws")
    world.tick()
assert sys.path == path
assert not {"disable", "freeze", "set_threshold", "mallopt", "malloc_trim"} & set(touched), touched
try:
    import unused
except ModuleNotFoundError:
    print("hidden from the host")
"""


@pytest.fixture
def plugin(tmp_path):
    files = {
        "game.py": GAME,
        "early.py": "def ramp(x):\n    return 20 + x / 50\n",
        "late/__init__.py": "",
        "late/words.py": "import importlib\ngreeting = lambda: importlib.import_module('latest').WORD\n",
        "latest.py": "WORD = 'hello'\n",
        "unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / "mod" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mod" / name).write_text(text)
    yield tmp_path / "mod/game.py"
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in (getattr(module, "__file__", None) or ""):
            del sys.modules[name]


def test_a_world_changes_no_allocator_collector_or_path_yet_its_plugin_imports_its_neighbours(
    plugin, tmp_path
):
    printed = subprocess.check_output([sys.executable, "-c", WATCHED], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["hello", "hidden from the host"]


def test_a_bakes_workers_find_a_plugin_that_was_given_as_a_file(plugin, tmp_path):
    with hw.World(hw.Recipe("blank", cells=64, plugins=[plugin], fields={"height": "ramp(x)"})) as world:
        for workers in (1, 2):
            hw.bake(world, tmp_path / str(workers), format="r16", tile_size=64, spacing=1, workers=workers)
    one, two = (
        {path.name: path.read_bytes() for path in (tmp_path / name).glob("*[0-9].r16")} for name in "12"
    )
    assert one == two
    assert len(one) == 4


def test_plugins_in_two_folders_each_get_their_own_helper(plugin, tmp_path, make_world):
    for name, height in ("a", 11), ("b", 22):
        (tmp_path / name).mkdir()
        (tmp_path / name / "aide.py").write_text(f"def level(x):\n    return 0 * x + {height}\n")
        (tmp_path / name / "mod.py").write_text(
            "import aide\nplugin = lambda app: app.add_node(aide.level)\n"
        )
        world = make_world("level(x)", plugins=[f"{tmp_path / name}/mod.py:plugin"])
        assert world.terrain.sample(0, 0).height == height
