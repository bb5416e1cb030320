import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from PIL import Image, ImageGrab

import headwater as hw
from headwater.world.terrain.blueprint import Blueprint

PACKAGE = Path(hw.__file__).parent
RECIPE = """base = "blank"
cells = 100
start = [0, 0]
start_yaw = 0
[[shapes]]
file = "a.svg"
"""
DRAWING = '<svg viewBox="0 0 9 9"><rect x="2" y="2" width="5" height="5" id="plateau height={}"/></svg>'


def eventually(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def watching(tmp_path):
    """Starts a command on a recipe with a drawing. Returns a function that gives what it has printed."""
    processes = []

    def start(*words, **environment):
        (tmp_path / "a.toml").write_text(RECIPE)
        (tmp_path / "a.svg").write_text(DRAWING.format(9))
        command = [sys.executable, "-m", "headwater", *words, "a.toml", "--watch"]
        with (tmp_path / "log").open("w") as log:
            process = subprocess.Popen(
                command, cwd=tmp_path, stdout=log, stderr=log, env=os.environ | environment
            )
        processes.append(process)

        def printed():
            assert process.poll() is None, (tmp_path / "log").read_text()
            return (tmp_path / "log").read_text()

        return printed

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_a_watched_map_follows_its_files_and_outlasts_a_broken_save(watching, tmp_path):
    printed = watching("map", "--size", "200")
    eventually(lambda: "Watching" in printed())
    first = (tmp_path / "map.png").read_bytes()
    (tmp_path / "a.svg").write_text("<svg")
    eventually(lambda: "a.svg: it is not valid SVG" in printed())
    assert (tmp_path / "map.png").read_bytes() == first
    (tmp_path / "a.svg").write_text(DRAWING.format(90))
    eventually(lambda: printed().count("map.png") == 2)
    assert (tmp_path / "map.png").read_bytes() != first


def test_a_watched_window_follows_its_recipe_and_its_shaders(watching, display, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "headwater")  # `python -m` finds this copy, whose shaders can change
    for folder in ("world", "components"):  # but kernels are cached by their path
        shutil.rmtree(tmp_path / "headwater" / folder)
    with (tmp_path / "headwater/__init__.py").open("a") as file:
        file.write(f"__path__.append({str(PACKAGE)!r})\n")
    printed = watching("walk", "--size", "640x480", "--quality", "low", DISPLAY=display)

    def ground():
        assert "Traceback" not in printed()
        return np.asarray(ImageGrab.grab((560, 280, 630, 310), xdisplay=display)).mean(axis=(0, 1))

    eventually(lambda: ground()[1] > ground()[0] + 15)
    (tmp_path / "a.toml").write_text(RECIPE + "hieght = 3")
    eventually(lambda: "Did you mean 'height'" in printed())
    (tmp_path / "a.toml").write_text(RECIPE + "[ground]\nsnow_height = -100")
    eventually(lambda: ground().min() > 160)
    shader = tmp_path / "headwater/render/shaders/ground.glsl"
    text = shader.read_text()
    shader.write_text(text + "oops")
    eventually(lambda: "ground.glsl does not compile" in printed())
    assert ground().min() > 160
    shader.write_text(text.replace("vec4(encode(color), 1.0)", "vec4(1.0, 0.0, 0.0, 1.0)"))
    eventually(lambda: ground().tolist() == [255, 0, 0])


def test_a_sheet_reads_back_in_place_even_if_an_editor_changes_its_page(headwater, tmp_path, make_world):
    Image.fromarray(np.full((20, 30), 40_000, np.uint16)).save(tmp_path / "reference.png")
    words = "map", "blank", "--underlay", "reference.png", "--region", 100, -300, 500, -100
    assert headwater(*words).stdout == "map.svg\n"
    assert "may have been drawn on" in headwater(*words).stderr
    empty = '<g id="plateau" inkscape:label="plateau" inkscape:groupmode="layer" />'
    box = '<rect x="200" y="-250" width="50" height="20" inkscape:label="height=9"/>'
    text = (tmp_path / "map.svg").read_text().replace(empty, empty.replace(" />", f">{box}</g>"))
    moved = text.replace('<g id="underlay"', '<g transform="translate(7 3) scale(0.3)"><g id="underlay"')
    moved = moved.replace("</svg>", "</g></svg>").replace('inkscape:label="frame', 'other="frame')
    for each in (text, moved):
        (tmp_path / "map.svg").write_text(each)
        (plateau,) = make_world(shapes=[{"file": tmp_path / "map.svg"}]).terrain.parts[Blueprint].shapes
        assert plateau.points.tolist() == [[200, -250], [250, -250], [250, -230], [200, -230]]


def test_a_new_recipe_works_fits_the_schema_and_can_be_overridden(headwater, tmp_path):
    assert headwater("new").stdout == "world.toml\n"
    assert "exists already" in headwater("new").stderr
    check = jsonschema.Draft202012Validator(json.loads(headwater("schema").stdout))
    check.check_schema(check.schema)
    for path in (tmp_path / "world.toml", *PACKAGE.glob("plugins/presets/*.toml")):
        check.validate(tomllib.loads(path.read_text()))
    for wrong in ({"cell_size": 0}, {"seeds": 1}, {"shapes": [{"kind": "plateau", "points": []}]}):
        assert not check.is_valid(wrong)
    sets = "--set", "shapes.1.height=50", "--set", "fields.moisture = 0.1 + 0.2"
    found = json.loads(headwater("query", "world.toml", "--at", 30, -80, "--json", *sets).stdout)
    assert (found["height"], found["moisture"]) == (50, pytest.approx(0.3))
    refused = headwater("query", "blank", "--at", 0, 0, "--set", "river.count=3")
    assert refused.returncode == 2 and "--set river.count=3: unknown key 'river'" in refused.stderr
