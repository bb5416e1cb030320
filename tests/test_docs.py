"""The examples and the manual's code run as written."""

import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import headwater as hw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = "tutorial", "valley"  # the blocks of each make one file
SMALL_PICTURES = """
import functools, runpy, sys, headwater as hw
hw.run = functools.partial(hw.run, quality="low", size=(320, 180))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    found = [(page, text) for page in PAGES for text in pattern.findall(page.read_text(encoding="utf-8"))]
    whole = {stem: "\n".join(text for page, text in found if page.stem == stem) for stem in TUTORIALS}
    found = [(page, whole.get(page.stem, text)) for page, text in found]
    found = list(dict.fromkeys(found))
    return [pytest.param(text, id=page.stem) for page, text in found]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_in_the_manual_runs_with_no_warning_and_prints_no_nan(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(action="error", category=hw.HeadwaterWarning):
        exec(code, {"__name__": "__main__"})
    printed = capsys.readouterr().out
    assert bool(printed) == ("print(" in code)
    assert not re.search(r"\bnan\b", printed)


@pytest.mark.parametrize("text", blocks("toml"))
def test_recipes_in_the_manual_make_dry_land(text, tmp_path):
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-8")
    with hw.World(tmp_path / "recipe.toml") as world:
        assert world.terrain.start[1] > world.terrain.sea_level


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
@pytest.mark.few("ring_lod", "server", "own_terrain", "lockstep")
def test_examples_run(path, tmp_path, request):
    if re.search(r"(hw|app)\.run\(", path.read_text(encoding="utf-8")):
        if sys.platform != "linux":
            pytest.skip("it would open a window and wait")
        request.getfixturevalue("offscreen")
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    assert subprocess.check_output(
        [sys.executable, "-c", SMALL_PICTURES, path], cwd=tmp_path, env=environment
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it would open a window and wait")
def test_panda3d_draws_the_ground_in_its_colours(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    subprocess.run(
        [sys.executable, ROOT / "examples/panda3d_walk.py"], cwd=tmp_path, env=environment, check=True
    )
    red, green, blue = np.array(Image.open(tmp_path / "panda3d.png").convert("RGB"), int).transpose(2, 0, 1)
    assert (blue > green)[:20].mean() > 0.5 and ((green > red) & (green > blue + 20))[-200:].mean() > 0.3
    assert not (blue[-100:] > 220).any()  # no sky shows through the ground


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_to_a_heading_in_it(page):
    def leads_somewhere(file, heading):
        target = page.parent / file if file else page
        titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if heading else []
        anchors = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
        return heading in anchors if heading else target.exists()

    links = re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_files_that_the_architecture_names_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    homes = ROOT, ROOT / "headwater", ROOT / "headwater/world", ROOT / "headwater/world/terrain"
    assert paths
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []
