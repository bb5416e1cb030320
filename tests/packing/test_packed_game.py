"""Games are frozen and played as a player would, with no Python, checkout or cache in reach."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import headwater as hw
from tests.conftest import lacking
from tests.packing.test_game_files import write

pytestmark = pytest.mark.full
ROOT = Path(hw.__file__).parents[1]

GAME = """
import ctypes, json, os, sys
from pathlib import Path
import headwater as hw
import rules

def play(world, dt):
    if world.events(hw.Started):
        x, y, z = world.terrain.start
        world.spawn(hw.Transform((x, y, z - 3)), hw.Model("art/woodcutter.glb"), hw.Animation("Walk"))
        world.spawn(hw.Transform((x, y, z)), hw.Sound("art/fire.wav", loop=True))
        world.edit(hw.brushes.Raise((x, z), 8, rules.RISE))
        world.edit(hw.shapes.Crowd([(x, z), (x + 20, z)], 3))
        hw.find_path(world, (x, z), (x + 30, z + 5))
        world.terrain.raycast((x, y + 9, z), (0, -1, 0))
    if world.time > 0.3 and not world.events(hw.Quit):
        world.save("save.hws")
        world.emit(hw.Quit())

def make():
    options = {"plugins": [lambda app: app.add_system(play), "mods/extra.py", "mosses"]}
    is_saved = Path("save.hws").exists()
    world = hw.World.load("save.hws", **options) if is_saved else hw.World("land.toml", **options)
    has_plugins = {"extra", "mosses"} <= set(world.registry.plugins)
    print(json.dumps([is_saved, has_plugins, open("motto.txt").read()]))
    return world

if "fail" in sys.argv:
    raise KeyError("the bridge is out")
if "crash" in sys.argv:
    ctypes.string_at(0)
if "height" in sys.argv:
    recipe = hw.Recipe("blank", cells=64, fields={"height": "20 * noise(50)"})
    print(hw.World(recipe).terrain.sample(3, 4).height)
else:
    hw.run(make, title="Packed", size=(320, 200), menu=True, save_path="save.hws")
"""
PLUGIN = {
    "mosses/__init__.py": "import pkgutil\ndef mosses(app): pkgutil.get_data('mosses', 'kinds.txt').split()",
    "mosses/kinds.txt": "sphagnum",
    "mosses-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: mosses\nVersion: 1.0\n",
    "mosses-1.0.dist-info/entry_points.txt": "[headwater.plugins]\nmosses = mosses:mosses\n",
    "mosses-1.0.dist-info/LICENSE": "Moss is free.",
    "mosses-1.0.dist-info/RECORD": "mosses/__init__.py,,\nmosses-1.0.dist-info/LICENSE,,\n",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The game's folder, and an environment in which its plugin is installed."""
    files = {
        "game.py": GAME,
        "rules.py": "import fractions; RISE = float(fractions.Fraction(3, 2))",
        "mods/extra.py": "import colorsys\ndef extra(app): pass",
        "land.toml": 'base = "watershed"\nseed = 5',
        "motto.txt": "upstream",
    }
    folder = write(tmp_path_factory.mktemp("source") / "Río bend", files)
    shutil.copytree(ROOT / "examples/workshop_assets", folder / "art")
    site = write(tmp_path_factory.mktemp("site"), PLUGIN)
    return folder, os.environ | {"PYTHONPATH": str(site)}


@pytest.fixture(scope="module")
def packed(source, tmp_path_factory):
    (folder, environment), output = source, tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "headwater", "pack", "game.py", "-o", output]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not result.returncode, result.stderr
    assert "no licence notice" not in result.stderr
    return output / "game"


def as_a_player(program, home, *arguments, display=None, before=()):
    """On Linux, everything but `home` is read-only, and Python's folders and the checkout are empty."""
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", **({"DISPLAY": display} if display else {})}
    command = [*before, program, *arguments]
    if sys.platform != "linux":
        folders = {f"WIN_PD_OVERRIDE_{name}": str(home) for name in ("APPDATA", "LOCAL_APPDATA")}
        environment = {"SYSTEMROOT": os.environ.get("SYSTEMROOT", ""), "HOME": str(home), **folders}
    elif shutil.which("bwrap") and not subprocess.call(["bwrap", "--ro-bind", "/", "/", "true"]):
        hidden = {str(ROOT), sys.prefix, sys.base_prefix} - {"/usr", "/usr/local"}
        masks = [word for folder in sorted(hidden) for word in ("--tmpfs", folder)]
        command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", home, home, *masks, *command]
    else:
        lacking("needs bubblewrap")
    return subprocess.run(command, cwd=program.parent, env=environment, capture_output=True, text=True)


def program_in(folder):
    return folder / ("game.exe" if sys.platform == "win32" else "game")


def test_it_plays_saves_and_resumes_and_compiles_nothing(packed, tmp_path, request):
    display = request.getfixturevalue("display") if sys.platform == "linux" else None
    for is_saved in "false", "true":
        result = as_a_player(program_in(packed), tmp_path, display=display)
        assert (result.returncode, result.stdout) == (0, f'[{is_saved}, true, "upstream"]\n'), result.stderr
    (save,) = tmp_path.rglob("save.hws")
    assert save.parent.name == "Río bend"
    assert not [*tmp_path.rglob("*.bin"), *tmp_path.rglob("crash.log")]


def test_it_is_small_and_has_the_notices_of_what_it_holds(packed):
    assert sum(path.lstat().st_size for path in packed.rglob("*")) < 250e6
    owners = {path.parent.name.lower().rpartition("-")[0] for path in packed.glob("licenses/*/*")}
    assert owners >= {
        "python",
        "pyinstaller",
        "numpy",
        "numba",
        "llvmlite",
        "pyglet",
        "shapely",
        "esper",
        "mosses",
    }
    assert not owners & {"pytest", "scipy", "rasterio", "typer"}
    assert not list(packed.rglob("direct_url.json"))


@pytest.mark.parametrize(("how", "logged"), [("fail", "the bridge is out"), ("crash", "string_at")])
@pytest.mark.skipif(sys.platform == "win32", reason="Windows shows the error in a box, and waits")
def test_a_crash_is_logged(packed, tmp_path, how, logged):
    assert as_a_player(program_in(packed), tmp_path, how).returncode
    (log,) = tmp_path.rglob("crash.log")
    assert logged in log.read_text()


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_the_first_cpu_with_avx2_compiles_nothing(packed, tmp_path):
    emulated = as_a_player(program_in(packed), tmp_path, "height", before=["qemu-x86_64", "-cpu", "Haswell"])
    assert float(emulated.stdout) == float(as_a_player(program_in(packed), tmp_path, "height").stdout) != 0
    assert not list(tmp_path.rglob("*.bin"))


@pytest.mark.skipif(sys.platform != "linux" or platform.machine() != "x86_64", reason="needs env and x86-64")
def test_an_older_cpu_compiles_its_own_kernels_for_the_same_ground(packed, tmp_path):
    older = "env", "NUMBA_CPU_NAME=nehalem", "NUMBA_CPU_FEATURES="
    compiled = as_a_player(program_in(packed), tmp_path, "height", before=older)
    assert float(compiled.stdout) == float(as_a_player(program_in(packed), tmp_path, "height").stdout)
    assert list(tmp_path.rglob("*.bin"))


def test_plain_pyinstaller_works_through_the_hook(source, tmp_path):
    folder, environment = source
    command = [sys.executable, "-m", "PyInstaller", "--log-level", "WARN", folder / "game.py"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    (home := tmp_path / "home").mkdir()
    result = as_a_player(program_in(tmp_path / "dist/game"), home, "height")
    assert float(result.stdout), result.stderr
    assert not list(home.rglob("*.bin"))
