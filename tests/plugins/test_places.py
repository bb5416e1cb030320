"""Places: the plugin that finds them in any world, and the shape, the entity and the event."""

import itertools
import json

import numpy as np
import pytest

import headwater as hw
from headwater.render.guide import compass_text, place_text
from headwater.world.terrain.names import invented_names


def shrines(app):
    def planner(planning):
        planning.start_at(40, -8, yaw=90)
        yield hw.shapes.Place((100, 0), "shrine", name=next(planning.names()), radius=10)

    app.add_planner(planner)


def test_a_plugin_adds_a_kind_that_is_saved_and_exported(make_world, tmp_path):
    world = make_world(cells=400, plugins=[shrines])
    ((entity, place),) = world.query(hw.Place)
    assert (place.kind, place.position) == ("shrine", (100, 2, 0))
    assert world.terrain.marks(hw.Place) == [place]
    world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws", plugins=[shrines]) as loaded:
        assert list(loaded.query(hw.Place)) == [(entity, place)]
    hw.export(world, tmp_path / "a.geojson", (0, -50, 200, 50))
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    (found,) = (each["properties"] for each in features if each["properties"]["kind"] == "place")
    assert (found["name"], found["category"]) == (place.name, "shrine")


def test_a_planner_chooses_the_start_unless_the_recipe_does(make_world):
    terrain = make_world(cells=400, plugins=[shrines]).terrain
    assert (terrain.start, terrain.start_yaw) == ((40, 2, -8), 90)
    assert make_world(cells=400, plugins=[shrines], start=(1, 3)).terrain.start == (1, 2, 3)


def test_a_place_is_reached_once_on_each_visit_and_the_demo_names_it(make_world):
    def watching(app):
        app.add_system(lambda world, dt: seen.extend(world.events(hw.PlaceReached)), name="watch")

    seen = []
    world = make_world(cells=400, plugins=[watching])
    world.edit(hw.shapes.Place((20, 0), "well", name="Old Émile's", radius=8))
    ((well, _),) = world.query(hw.Place)
    walker = hw.Walker(move=(4, 0))
    player = world.spawn(hw.Transform((0, 2, 0)), walker)
    world.tick(2)
    assert (seen, place_text(world, player)) == ([], "")
    world.tick(4)
    assert (seen, place_text(world, player)) == ([hw.PlaceReached(player, well)], "Old Émile's · well")
    world.tick(4)
    walker.move = (-4, 0)
    world.tick(5)
    assert len(seen) == 2


@pytest.mark.parametrize(("yaw", "point"), [(0, "N "), (90, "W "), (-45, "NE"), (540, "S ")])
def test_the_compass_points_the_way_that_the_player_faces(make_world, yaw, point):
    world = make_world(cells=8)
    world.get(player := world.spawn(hw.Transform()), hw.Transform).yaw = yaw
    rose, mark = compass_text(world, player).splitlines()
    assert rose[mark.index("^") :].startswith(point)


def test_names_come_from_the_seed_and_never_run_out_or_repeat():
    names = list(itertools.islice(invented_names(1, "rivers"), 20_000))
    assert len(set(names)) == len(names)
    assert names[:9] == list(itertools.islice(invented_names(1, "rivers"), 9))
    assert names[:9] != list(itertools.islice(invented_names(2, "rivers"), 9))


@pytest.mark.parametrize("keys", [{"cells": 2}, {"cells": 600}, {"cells": 600, "sea_level": 9}])
def test_a_world_with_nothing_notable_opens(make_world, keys):
    world = make_world(plugins=["places"], **keys)
    assert {place.kind for _, place in world.query(hw.Place)} <= {"great tree", "standing stones"}


def test_it_finds_the_two_summits_of_a_ridge_and_the_pass_between(make_world):
    height = "10 + 300 * smoothstep(length(abs(x) - 700, 1.9 * z), 1350, 0)"
    world = make_world(height, cells=2200, plugins=["places"])
    places = [place for _, place in world.query(hw.Place)]
    summits = sorted(place.position[::2] for place in places if place.kind == "summit")
    np.testing.assert_allclose(summits, [(-700, 0), (700, 0)], atol=10)
    (saddle,) = (place.position[::2] for place in places if place.kind == "pass")
    np.testing.assert_allclose(saddle, (0, 0), atol=10)


@pytest.mark.parametrize("kind", ["settlement", hw.shapes.Place])
def test_marks_names_the_kinds_that_it_takes(make_world, kind):
    with pytest.raises(hw.HeadwaterError, match=r"hw\.Settlement, hw\.Place"):
        make_world(cells=2).terrain.marks(kind)
