"""What is written replaces only what it should, and keeps what the old file had."""

import os
import stat
import sys

import numpy as np
import pytest
from PIL import Image

import headwater as hw

REGION = (-8, -8, 8, 8)
WRITERS = {
    "a.hws": lambda world, path: world.save(path),
    "a.png": lambda world, path: hw.export(world, path, REGION, force=True),
    "a.geojson": lambda world, path: hw.export(world, path, REGION, force=True),
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs modes and symlinks")


@posix_only
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_symlink(make_world, tmp_path, name, mode):
    real, link = tmp_path / "elsewhere" / name, tmp_path / name
    real.parent.mkdir()
    real.write_text("old")
    real.chmod(mode)
    link.symlink_to(real)
    WRITERS[name](make_world(cells=16), link)
    assert link.is_symlink() and len(real.read_bytes()) > 3
    assert stat.S_IMODE(real.stat().st_mode) == mode


@posix_only
def test_a_pipe_is_not_replaced(make_world, tmp_path):
    os.mkfifo(pipe := tmp_path / "a.hws")
    with pytest.raises(hw.HeadwaterError, match="not an ordinary file"):
        make_world(cells=4).save(pipe)
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["村" * (90 if sys.platform == "linux" else 260), "a\0b"])
def test_a_name_that_cannot_be_written_is_a_clear_error(make_world, tmp_path, name):
    if "WINELOADER" in os.environ and len(name) > 3:
        pytest.skip("Wine cuts a long name short")
    world = make_world(cells=16)
    for suffix, write in (*WRITERS.items(), ("", lambda world, path: hw.bake(world, path, REGION))):
        with pytest.raises(hw.HeadwaterError, match=r"too long|its path"):
            write(world, tmp_path / f"{name}{suffix}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
def test_no_output_replaces_a_file_that_the_world_is_made_from(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.arange(81, dtype="uint16").reshape(9, 9)).save("hills.grass.png")
    (tmp_path / "outputs_game.py").write_text("def plugin(app): pass")
    (tmp_path / "w.toml").write_text(
        'base = "blank"\nplugins = ["outputs_game.py"]\nheightmap.file = "hills.grass.png"'
    )
    os.link("hills.grass.png", "twin.png")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with hw.World(hw.Recipe.load("w.toml")) as world:
        for name in ("w.toml", "outputs_game.py", "hills.grass.png", "twin.png"):
            with pytest.raises(hw.HeadwaterError, match="a file that this world is made from"):
                world.save(name)
            with pytest.raises(hw.HeadwaterError, match="a file that this world is made from"):
                hw.export(world, name, REGION, format="png", force=True)
        world.edit(hw.brushes.Paint((0, 0), radius=8, layer="grass"))
        with pytest.raises(hw.HeadwaterError, match=r"hills\.grass\.png is a file that"):
            hw.export(world, "hills.png", (-90, -90, 90, 90), force=True)
        assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
        world.save("a.hws")
    with hw.World.load("a.hws") as world:
        world.spawn()
        world.save("a.hws")
        with pytest.raises(hw.HeadwaterError, match="made from"):
            hw.export(world, "a.hws", REGION, format="glb", force=True)
    assert hw.World.load("a.hws").has(1)
