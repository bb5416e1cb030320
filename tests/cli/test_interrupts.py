"""Ctrl+C, sent to the whole process group as a terminal sends it."""

import os
import signal
import subprocess
import sys
import time

import pytest

import headwater as hw

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs process groups")

BUILDER = """
import pathlib, headwater as hw

def build(world, dt):
    if world.time and not pathlib.Path("built").exists():
        world.edit(hw.shapes.Plateau([(0, 0), (40, 0), (40, 40), (0, 40)], height=25))
        pathlib.Path("built").touch()

def plugin(app):
    app.add_system(build)
"""


def interrupt(folder, words, once, kill=False, **environment):
    """Returns what it printed. The output ends only when every process that it started has."""
    process = subprocess.Popen(
        [sys.executable, "-m", "headwater", *words.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        while not any(folder.glob(once)):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.02)
        process.kill() if kill else os.killpg(process.pid, signal.SIGINT)
        printed = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == (-signal.SIGKILL if kill else 130), printed
    assert kill or ("Traceback" not in printed and "Warning" not in printed), printed
    return printed


def test_while_compiling(tmp_path):
    interrupt(tmp_path, "map", "cache/**/*.bin", HEADWATER_CACHE=str(tmp_path / "cache"))
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_a_bake_stops_its_workers_and_leaves_only_whole_tiles(tmp_path):
    interrupt(tmp_path, "bake wilds --workers 2 -o tiles", "tiles/tile_*.json")
    assert not list(tmp_path.glob("tiles/.*"))
    assert '"complete": false' in (tmp_path / "tiles/manifest.json").read_text()


def test_a_killed_bake_takes_its_workers_with_it(tmp_path):
    interrupt(tmp_path, "bake wilds --workers 2 -o tiles", "tiles/tile_*.json", kill=True)


def test_a_walk_keeps_unsaved_edits(tmp_path, display):
    (tmp_path / "builder.py").write_text(BUILDER)
    printed = interrupt(tmp_path, "walk blank --plugin builder.py --size 160x90", "built", DISPLAY=display)
    assert "rescued-1.hws" in printed
    with hw.World.load(tmp_path / "rescued-1.hws") as world:
        assert world.terrain.sample(20, 20).height == pytest.approx(25, abs=0.05)


SLOW_TO_SAVE = """
import time

save = hw.World.save
hw.World.save = lambda world, path: (time.sleep(3), save(world, path))
"""


@pytest.mark.full
def test_the_limit_on_tidying_up_does_not_cut_a_rescue_short(tmp_path, display):
    (tmp_path / "builder.py").write_text(BUILDER + SLOW_TO_SAVE)
    interrupt(tmp_path, "walk blank --plugin builder.py --size 160x90", "built", DISPLAY=display)
    hw.World.load(tmp_path / "rescued-1.hws").close()


RESTLESS = """
import signal, headwater as hw

world, caught = hw.World("blank", workers=0, cache_mb=0), 0
land, block = world.terrain.provider.pipeline, world.terrain.provider.grid.blocks((0, 0, 1, 1))[0]
(draft,) = land.generate([block])
land.refine(draft)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for turn in range(300):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001 + turn * 1e-5)
        for _ in range(1000):
            land.refine(draft)
    except KeyboardInterrupt:
        caught += 1
print(caught)
"""


def test_inside_a_kernel_it_is_an_ordinary_keyboard_interrupt():
    assert int(subprocess.check_output([sys.executable, "-c", RESTLESS])) == 300
