import json
import os
from pathlib import Path

import pytest

import headwater as hw
from headwater.packing import game_files, launcher
from headwater.packing.game_files import find_game_files
from headwater.packing.pack import pack_game


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def found(folder, exclude=(), keep=()):
    game = find_game_files(folder / "game.py", folder / "out", exclude, keep)
    return {file.as_posix() for file in game.files}, game.imports


def test_a_game_is_its_folder_without_secrets_environments_builds_or_saves(tmp_path):
    wanted = {
        "game.py": "SAVE, X = Path('my.hws'), 1\nrun(save_path=SAVE)",
        "level.hws": "",
        "art/build/ß a.glb": "",
    }
    others = ".env .git/config env/pyvenv.cfg env/a.py __pycache__/a.pyc out/a dist/a"
    others += " quicksave.hws my.hws my-2.hws"
    write(tmp_path, wanted | dict.fromkeys(others.split(), ""))
    assert found(tmp_path)[0] == wanted.keys()
    assert found(tmp_path, ["art/*"], ["my.hws", ".env"])[0] == {"game.py", "level.hws", "my.hws", ".env"}


@pytest.mark.skipif(os.name != "posix", reason="it needs symlinks")
def test_a_link_out_of_the_folder_is_packed_only_when_asked_for(tmp_path):
    game = write(tmp_path, {"private": "", "pictures/a": "", "game/game.py": "", "game/b": ""}) / "game"
    for name, target in ("link", "../private"), ("art", "../pictures"), ("c", "b"), ("loop", "."):
        (game / name).symlink_to(target)
    assert found(game)[0] == {"game.py", "b", "c"}
    assert found(game, keep=["art"])[0] == {"game.py", "b", "c", "art/a"}


def test_only_the_imports_of_code_that_the_game_uses_count(tmp_path):
    game = "import json, rules\nfrom parts.a import b\nWorld(plugins=['mods\\\\extra.py:go', 'msgpack'])  # é"
    files = {
        "game.py": b"\xef\xbb\xbf" + game.replace("\n", "\r\n").encode(),
        "rules.py": "# coding: cp1252\nfrom email import utils  # \xe9".encode("cp1252"),
        "parts/a.py": "from . import c",
        "parts/c.py": "def f():\n    import csv",
        "mods/extra.py": "import wave",
        "land.toml": "\ufeffplugins = ['weather.py']",
        "other.toml": "not TOML",
        "weather.py": "import zlib",
        "tools/convert.py": "import panda3d; not Python",
    }
    expected = [
        "from email import utils",
        "import csv",
        "import json",
        "import msgpack",
        "import wave",
        "import zlib",
    ]
    assert found(write(tmp_path, files))[1] == expected


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "is not a Python script"),
        ({"game.py": "\nif"}, {}, "game.py, line 2"),
        ({"game.py": ""}, {"name": "a/b"}, "cannot name a folder"),
        ({"game.py": ""}, {"name": "NUL"}, "cannot name a folder"),
        ({"game.py": ""}, {"modules": ["no_such_thing"]}, "is not installed"),
        ({"game.py": "", "keys.json": ""}, {"exclude": ["keys"]}, "'keys' matches nothing"),
        ({"game.py": ""}, {"exclude": ["*.py"]}, "itself would be left out"),
        ({"game.py": "", "out/game/notes.txt": "mine"}, {}, "files that were not packed"),
        (dict.fromkeys(["game.py", *"abcdef"], ""), {}, "a folder of its own"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(tmp_path, monkeypatch, files, options, message):
    monkeypatch.setattr(game_files, "MAX_FILES", 5)
    before = set(write(tmp_path, files).rglob("*"))
    with pytest.raises(hw.HeadwaterError, match=message):
        pack_game(tmp_path / "game.py", tmp_path / "out", **options)
    assert set(tmp_path.rglob("*")) == before


def test_an_update_replaces_the_games_files_and_none_that_play_has_changed(tmp_path):
    home = tmp_path / "home"

    def install(version, files):
        source = write(tmp_path / version, files)
        launcher.copy_game(source, {name: launcher.digest_of(source / name) for name in files}, home)
        paths = (path for path in home.rglob("[!.]*") if path.is_file())
        return {path.relative_to(home).as_posix(): path.read_text() for path in paths}

    first = {"game.py": "1", "art/a": "1", "old": "1", "world.hws": "1", "scores": "1"}
    assert install("1", first) == first
    write(home, {"world.hws": "played", "scores": "high", "save.hws": "mine"})
    (home / "art/a").unlink()
    second = {"game.py": "2", "art/a": "1", "world.hws": "2", "save.hws": "2"}
    kept = {"world.hws": "played", "scores": "high", "save.hws": "mine"}
    assert install("2", second) == second | kept
    assert install("3", second | {"game.py": "3"}) == second | kept | {"game.py": "3"}
    write(home, {"game.py": "damaged", "art/a": ""})
    assert install("3", second | {"game.py": "3"}) == second | kept | {
        "game.py": "3",
        "game.py.changed": "damaged",
    }
    assert json.loads(Path(home, ".copied.json").read_text()).keys() == second.keys()


def test_a_crash_is_added_to_the_log_and_a_clean_end_leaves_none(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher.faulthandler, "enable", id)
    monkeypatch.setattr(launcher.faulthandler, "disable", int)
    log = tmp_path / "crash.log"
    with launcher.crash_logged(log, "Game"):
        pass
    assert not log.exists()
    for text in "first é", "second":
        with pytest.raises(KeyError, match="has been written to"), launcher.crash_logged(log, "Game"):
            raise KeyError(text)
    assert "first é" in log.read_text(encoding="utf-8").partition("second")[0]
