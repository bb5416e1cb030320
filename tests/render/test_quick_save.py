"""F5 and the rescue save never destroy a file."""

import dataclasses
import os
from pathlib import Path

import pytest

import headwater as hw
from headwater.render.quick_save import quick_save
from headwater.render.rescue import rescue

SAVE = Path("quicksave.hws")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@dataclasses.dataclass
class Bag:
    holds: object = None


def bags(app):
    app.add_component(Bag)


def test_each_other_world_is_kept_even_one_of_the_same_seed(make_world):
    town, fresh, other = make_world(), make_world(), make_world(seed="other")
    town.edit(hw.brushes.Raise((0, 0), 20, 3))
    assert quick_save(town, SAVE) is None
    first = SAVE.read_bytes()
    assert quick_save(fresh, SAVE) == Path("quicksave-1.hws")
    second = SAVE.read_bytes()
    assert quick_save(other, SAVE) == Path("quicksave-2.hws")
    third = SAVE.read_bytes()
    assert quick_save(town, SAVE) == Path("quicksave-3.hws")  # it was the town's, but is no longer
    assert [files()[f"quicksave-{n}.hws"] for n in (1, 2, 3)] == [first, second, third]


def test_a_world_replaces_what_it_was_saved_in_or_loaded_from(make_world):
    world = make_world()
    world.save(SAVE)
    world.save("autosave.hws")
    assert quick_save(world, SAVE) is None is quick_save(world, SAVE.absolute())
    with hw.World.load(SAVE) as loaded:
        assert quick_save(loaded, SAVE) is None
    world.restore(SAVE)
    assert quick_save(world, SAVE) is None
    assert set(files()) == {"quicksave.hws", "autosave.hws"}


@pytest.mark.skipif(os.name != "posix", reason="it needs symlinks and modes")
def test_a_damaged_private_save_behind_a_symlink_is_kept(make_world):
    Path("real.hws").write_bytes(b"damaged")
    Path("real.hws").chmod(0o600)
    SAVE.symlink_to("real.hws")
    assert quick_save(make_world(), SAVE).read_bytes() == b"damaged"
    assert SAVE.is_symlink() and SAVE.stat().st_mode & 0o777 == 0o600
    hw.World.load("real.hws").close()


def test_a_save_that_fails_moves_nothing(make_world):
    SAVE.write_bytes(b"earlier")
    world = make_world(plugins=[bags])
    world.spawn(Bag(print))
    with pytest.raises(hw.HeadwaterError, match="was not saved"):
        quick_save(world, SAVE)
    assert files() == {"quicksave.hws": b"earlier"}


def test_a_worlds_recipe_is_neither_replaced_nor_moved():
    Path("a.toml").write_text('base = "blank"')
    with hw.World("a.toml") as world, pytest.raises(hw.HeadwaterError, match="this world is made from"):
        quick_save(world, Path("a.toml"))
    assert files() == {"a.toml": b'base = "blank"'}


def test_a_rescue_takes_a_free_name_and_keeps_the_edits_of_a_world_that_cannot_be_saved(make_world, capsys):
    Path("rescued-1.hws").write_bytes(b"earlier")
    world = make_world(10, plugins=[bags])
    world.spawn(Bag(print))
    world.edit(hw.brushes.Raise((0, 0), 20, 3))
    rescue(world)
    assert "rescued-2.hws, without entities" in capsys.readouterr().err
    assert set(files()) == {"rescued-1.hws", "rescued-2.hws"} and files()["rescued-1.hws"] == b"earlier"
    with hw.World.load("rescued-2.hws", plugins=[bags]) as loaded:
        assert loaded.terrain.sample(0, 0).height == 13
        assert loaded.undo() and loaded.terrain.sample(0, 0).height == 10


@pytest.mark.skipif(os.name != "posix", reason="it removes the current folder")
def test_a_rescue_goes_to_the_data_folder_if_it_must(make_world, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("HOME", str(tmp_path / "data"))
    world = make_world()
    world.save(tmp_path / "first.hws")
    hw.World.load(tmp_path / "first.hws").close()  # numba cannot compile with no current folder
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    rescue(world)
    (path,) = tmp_path.glob("data/**/rescued-1.hws")
    assert str(path) in capsys.readouterr().err
    hw.World.load(path).close()
