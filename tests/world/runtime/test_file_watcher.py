"""A watch notices a save, however an editor makes it."""

import contextlib
import os
import threading
from pathlib import Path

import pytest

from headwater.errors import HeadwaterError
from headwater.world.runtime.file_watcher import Watch
from headwater.world.runtime.input_files import read_text

LONG = 60
needs_links = pytest.mark.skipif(os.name != "posix", reason="it needs symlinks")


@pytest.fixture
def watch(tmp_path, monkeypatch):
    """Watches `a/world.toml`, and gives its text or None."""

    def read():
        with contextlib.suppress(HeadwaterError):
            return read_text(Path("a/world.toml"), 100)

    monkeypatch.chdir(tmp_path)
    threads = set(threading.enumerate())
    with Watch(read) as watch:
        yield watch
    assert set(threading.enumerate()) <= threads


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def listen(watch):
    """Read the file, and give the watch time to begin, so that only an event can tell it of a change."""
    text = watch()
    assert not watch.is_stale(0.6)
    return text


def test_a_missing_file_a_save_by_renaming_and_a_save_straight_after_the_read(watch):
    assert listen(watch) is None
    Path("a").mkdir()
    write("a/other.txt", "")
    assert not watch.is_stale(0.6)
    write("a/world.toml", "one")
    assert watch.is_stale(LONG) and listen(watch) == "one"
    write("a/.draft", "two")
    Path("a/.draft").replace("a/world.toml")
    assert watch.is_stale(LONG) and watch() == "two"
    write("a/world.toml", "three")
    assert watch.is_stale(LONG) and watch() == "three"


@needs_links
def test_a_symlinks_target_is_saved_and_a_link_on_the_way_is_pointed_elsewhere(watch):
    write("b/first/real.toml", "one")
    write("b/second/real.toml", "three")
    Path("a").mkdir()
    Path("b/current").symlink_to("first")
    Path("a/world.toml").symlink_to("../b/current/real.toml")
    assert listen(watch) == "one"
    write("b/first/real.toml", "two")
    assert watch.is_stale(LONG) and listen(watch) == "two"
    Path("b/current").unlink()
    Path("b/current").symlink_to("second")
    assert watch.is_stale(LONG) and watch() == "three"


@needs_links
@pytest.mark.full
def test_a_loop_of_links_and_a_neighbour_whose_name_is_not_text(watch):
    Path("a").symlink_to("a")
    assert listen(watch) is None
    Path("a").unlink()
    write("a/world.toml", "one")
    assert watch.is_stale(LONG) and listen(watch) == "one"
    with contextlib.suppress(OSError):  # macOS allows no such name
        write(os.fsdecode(b"a/\xff"), "")
    assert not watch.is_stale(0.6)
    write("a/world.toml", "two")
    assert watch.is_stale(LONG) and watch() == "two"
