import json
import sys

import numpy as np
import pytest
from PIL import Image

import headwater as hw

NO_GL = (
    "import ctypes; load = ctypes.cdll.LoadLibrary; "
    "ctypes.cdll.LoadLibrary = lambda name: load(name.replace('GL', '-'))"
)


def pixels(path):
    with Image.open(path) as picture:
        return np.asarray(picture).astype(int)


def test_query_prints_what_sample_gives(headwater):
    height = hw.World(seed=-5).terrain.sample(-120.5, -300).height
    assert (
        json.loads(headwater("query", "--seed", -5, "--at", -120.5, -300, "--json").stdout)["height"]
        == height
    )
    assert f"{height:.3f} m" in headwater("query", "continent", "--seed", -5, "--at", -120.5, -300).stdout


def test_a_map_has_north_up_and_needs_no_gl(headwater, tmp_path):
    (tmp_path / "north.toml").write_text('base = "blank"\ncells = [400, 200]\nfields.height = "-z / 10"')
    assert headwater("map", "north.toml", "--size", 300, "-o", "out/m.png", first=NO_GL).returncode == 0
    chart = pixels(tmp_path / "out/m.png")
    assert chart.shape == (150, 300, 3)
    assert (chart[40, 100].argmax(), chart[110, 200].argmax()) == (1, 2)  # green, then blue
    assert (chart[-14:-8, 9:60].max(axis=2) < 50).sum() > 80  # the scale bar


@pytest.mark.full
def test_each_map_layer_shows_the_rivers_and_has_its_own_legend(headwater, tmp_path):
    with hw.World() as world:
        river = max((river for _, river in world.query(hw.River)), key=lambda river: river.length)
        world.save(tmp_path / "a.hws")  # which opens sooner than a recipe
    x, _, z = river.course[len(river.course) // 2]
    legends = set()
    for layer in ("height", "biome", "moisture", "temperature", "sites"):
        region = x - 100, z - 100, x + 100, z + 100
        headwater("map", "a.hws", "--layer", layer, "--size", 400, "--region", *region)
        chart = pixels(tmp_path / "map.png")
        assert chart[200, 200].tolist() == [58, 132, 200]
        legends.add(chart[28:80:12, 385].tobytes())
    assert len(legends) == 5


@pytest.mark.parametrize("view", [[], ["--overview"], ["--at", 10, -20, "--look", -500, 0, "--height", 30]])
@pytest.mark.few("view0")
def test_shot(headwater, offscreen, tmp_path, view):
    assert headwater("shot", "--size", "200x120", *view).returncode == 0
    picture = pixels(tmp_path / "shot.png")
    assert picture.shape == (120, 200, 3)
    assert {1, 2} <= set(picture.argmax(axis=2).ravel())  # land, and sky or sea


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_with_no_display_walk_takes_a_trip(headwater, offscreen, tmp_path):
    result = headwater("walk", "--size", "160x90", "--quality", "low")
    assert (result.returncode, "no display" in result.stderr) == (0, True)
    pictures = [pixels(tmp_path / line) for line in result.stdout.splitlines()]
    assert len({picture.tobytes() for picture in pictures}) == len(pictures) > 3


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's GL libraries")
def test_with_no_gl_walk_says_what_to_install(headwater):
    result = headwater("walk", "blank", first=NO_GL)
    assert (result.returncode, "libgl1-mesa-dri" in result.stderr, "Traceback" in result.stderr) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "contnent", "--at", 0, 0], "Did you mean 'continent'"),
        (["query", "blank", "--at", "nan", 0], "x is NaN"),
        (["query", "blank", "--at", 1e6, 0], "outside the world"),
        (["query", "--plugin", "absent", "--at", 0, 0], "unknown plugin 'absent'"),
        (["map", "blank", "-o", "map.pdf"], "unknown picture extension"),
        (["map", "blank", "--size", 64, "-o", "file/map.png"], "cannot write"),
        (["walk", "blank", "--quality", "hgih"], "Did you mean 'high'"),
        (["map", "--layer", "moist"], "Did you mean 'moisture'"),
        (["walk", "--size", "big"], "such as 1280x720"),
    ],
)
def test_errors_are_plain_and_exit_2(headwater, tmp_path, arguments, message):
    (tmp_path / "file").touch()
    result = headwater(*arguments)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_shot_warns_only_from_inside_a_house(headwater, tmp_path, offscreen):
    house = 'base = "blank"\n[[shapes]]\nkind = "landmark"\nmesh = "house"\nposition = [0, 0]\n'
    (tmp_path / "house.toml").write_text(house)
    for x, inside in ((0, True), (9, False)):
        result = headwater("shot", "house.toml", "--size", "64x48", "--quality", "low", "--at", x, 0)
        assert (result.returncode, "inside a landmark" in result.stderr) == (0, inside)


def test_shot_takes_a_time_of_day(headwater, tmp_path, offscreen):
    for name, time in (("noon", "12"), ("night", "23:30")):
        assert (
            headwater("shot", "blank", "--size", "64x48", "--time", time, "-o", f"{name}.png").returncode == 0
        )
    assert pixels(tmp_path / "night.png").mean() < pixels(tmp_path / "noon.png").mean() / 2
    refused = headwater("shot", "blank", "--time", "25:00")
    assert (refused.returncode, "17:45" in refused.stderr) == (2, True)


def test_commands_open_a_snapshot_and_inspect_describes_it(headwater, tmp_path):
    with hw.World(hw.Recipe("blank", seed="a\x1b[2Jb", fields={"height": 17})) as world:
        world.spawn(hw.Transform())
        world.tick(2)
        world.save(tmp_path / "My Game.HWS")
    assert json.loads(headwater("query", "My Game.HWS", "--at", 0, 0, "--json").stdout)["height"] == 17
    facts = json.loads(headwater("inspect", "My Game.HWS", "--json").stdout)
    assert (facts["seed"], facts["time"], facts["components"][0]["count"]) == ("a\x1b[2Jb", 2, 1)
    text = headwater("inspect", "My Game.HWS").stdout
    assert "headwater.transform" in text and "\x1b" not in text
    (tmp_path / "cut.hws").write_bytes((tmp_path / "My Game.HWS").read_bytes()[:99])
    refused = headwater("inspect", "cut.hws")
    assert (refused.returncode, "truncated" in refused.stderr, "Traceback" in refused.stderr) == (
        2,
        True,
        False,
    )


def test_plugins_lists_what_each_adds_and_the_schedule(headwater, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def plugin(app):\n    app.add_system(print, phase='lod', name='chatter')"
    )
    added, schedule = headwater("plugins", "--plugin", "mine.py").stdout.split("Schedule")
    assert "mine (active)\n  system        chatter" in added and "tree.oak" in added
    assert "lod, handover, thinning, chatter (mine)" in schedule


def test_a_walk_that_a_plugin_ends_is_rescued(headwater, tmp_path, offscreen):
    (tmp_path / "late.py").write_text("def plugin(app):\n    app.add_system(lambda w, dt: 1 / (w.time < 1))")
    ended = headwater("walk", "blank", "--plugin", "late.py", "--size", "32x32", "--quality", "low")
    assert (ended.returncode, 'late.py", line 2' in ended.stderr) == (2, True)
    assert hw.World.load(tmp_path / "rescued-1.hws").time == 1


def test_presets_lists_each_with_what_it_is(headwater):
    lines = [line.split(maxsplit=1) for line in headwater("presets").stdout.splitlines()]
    assert [name for name, _ in lines] == [
        "arches",
        "blank",
        "continent",
        "earth",
        "endless",
        "island",
        "park",
        "tuscany",
        "valley",
        "watershed",
        "wilds",
    ]


def test_sites_are_printed_as_a_table_or_json(headwater):
    options = "island", "--count", "2", "--radius", "5", "--weight", "water=3"
    sites = json.loads(headwater("sites", *options, "--json").stdout)
    header, *rows = (line.split() for line in headwater("sites", *options).stdout.splitlines())
    assert header == ["x", "y", "z", "score", *sites[0]["parts"]]
    assert [float(row[0]) for row in rows] == pytest.approx([site["position"][0] for site in sites], abs=0.06)
    assert len(rows) == 2


def test_export_prints_its_files_and_settings_and_bake_its_size(headwater, tmp_path):
    command = "export", "island", "--region", -20, -20, 20, 20, "--engine", "unreal", "-o", "a.png"
    assert "Heightmap Resolution: 127 x 127" in headwater(*command).stdout
    assert [headwater(*command).returncode, headwater(*command, "--force").returncode] == [2, 0]
    baked = headwater("bake", "island", "--tile-size", 128, "-o", "tiles")
    assert "tiles, about" in baked.stderr
    assert json.loads((tmp_path / baked.stdout.strip()).read_bytes())["complete"]
