import json
import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import headwater as hw


@pytest.mark.full
def test_a_new_plugin_installs_in_a_clean_environment_and_is_found_and_runs(tmp_path):
    """The environment borrows the installed libraries, so that it needs no network."""
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    python = tmp_path / "env" / ("Scripts/python" if os.name == "nt" else "bin/python")

    def run(*arguments, program=python):
        done = subprocess.run([program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    own = Path(run("-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (own / "borrowed.pth").write_text("\n".join([str(Path(hw.__file__).parents[1]), *site.getsitepackages()]))
    run("-m", "headwater", "new-plugin", "Fern-Glade")
    assert "Fern-Glade" not in run("-m", "headwater", "plugins")
    run("-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "./Fern-Glade")
    assert "1 passed" in run("-m", "pytest", "Fern-Glade")
    (tmp_path / "Fern-Glade").rename(tmp_path / "moved away")

    listing = run("-m", "headwater", "plugins")
    assert "Fern-Glade (installed; active only when named)" in listing
    assert "fern_glade.mark" in listing.split("Schedule")[0] and "fern" not in listing.split("Schedule")[1]
    run("-c", "import headwater as hw; hw.World('blank', plugins=['Fern-Glade']).save('a.hws')")
    resumed = "import headwater as hw; w = hw.World.load('a.hws'); w.tick(); print(w.resource(hw.Hud).items)"
    assert "Markers: 0" in run("-c", resumed)
    assert "Fern-Glade" in json.loads(run("-m", "headwater", "inspect", "a.hws", "--json"))["plugins"]


def test_new_plugin_refuses_bad_names_and_never_overwrites(tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/work.txt").write_text("mine")
    for name in ("9lives", "../up", "json", "class", "taken"):
        command = [sys.executable, "-m", "headwater", "new-plugin", name]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "work.txt"]
