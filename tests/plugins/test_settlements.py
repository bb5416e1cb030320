"""Hamlets, their roads, farm tracks and the park's paths."""

import numpy as np
import pytest
import shapely

import headwater as hw
from headwater.world.maps.chart import draw_chart
from tests import oracles
from tests.walking import follow, length


def every(world, kind):
    return [each for _, each in world.query(kind)]


def paved(world):
    return shapely.MultiLineString([road.course[:, ::2] for road in every(world, hw.Road)])


@pytest.mark.seeds(10)
def test_no_house_floats_is_buried_overlaps_or_stands_in_water_and_each_faces_a_lane(continent):
    towns, standing = every(continent, hw.Settlement), every(continent, hw.Footprint)
    standing = [each for each in standing if each.mesh != "kit.bridge"]
    houses = [each for each in standing if each.mesh == "kit.house"]
    assert len({town.name for town in towns}) == len(towns) >= 12
    assert len(houses) >= 7 * len(towns)
    outlines = shapely.polygons([shapely.linearrings(each.outline[:, ::2]) for each in standing])
    assert np.equal(*shapely.STRtree(outlines).query(outlines, "intersects")).all()
    lanes = paved(continent)
    squares = [shapely.Polygon(plot.outline) for plot in every(continent, hw.Plot) if plot.name == "square"]
    for each, outline in zip(standing, outlines, strict=True):
        points = np.vstack([shapely.get_coordinates(shapely.segmentize(outline, 1)), each.position[::2]])
        ground = continent.terrain.sample(*points.T)
        assert np.abs(ground.height - each.position[1]).max() < 0.05
        assert not ground.water_depth.any()
        if each.mesh == "kit.house":
            ahead = -np.array([np.sin(np.radians(each.yaw)), np.cos(np.radians(each.yaw))])
            view = shapely.LineString([each.position[::2], each.position[::2] + 13 * ahead])
            assert view.dwithin(lanes, 1.5) or shapely.intersects(view, squares).any()
            assert outline.distance(lanes) > 3
    layers = [plot.layer for plot in every(continent, hw.Plot)]
    assert layers.count("field") > 2 * len(towns)


@pytest.mark.seeds(10)
@pytest.mark.full
def test_a_hamlet_is_a_short_walk_from_the_start_and_a_road_leads_on_to_the_next(continent):
    home, *others = every(continent, hw.Settlement)
    way = hw.find_path(continent, continent.terrain.start, home.position)
    assert length(way) / hw.Player().walk_speed < 5 * 60
    follow(continent, way)
    network = shapely.get_parts(shapely.buffer(paved(continent), 2, quad_segs=1))
    joined = [
        [town for town in (home, *others) if part.contains(shapely.Point(town.position[::2]))]
        for part in network
    ]
    assert max(map(len, joined)) - 1 >= 0.6 * len(others)
    places = {town.position[::2] for town in (home, *others)}
    between = [
        road.course
        for road in every(continent, hw.Road)
        if {tuple(end) for end in road.course[[0, -1], ::2].tolist()} <= places
    ]
    way = hw.find_path(continent, *min(between, key=length)[[0, -1]])
    assert shapely.dwithin(shapely.points(way[:, ::2]), paved(continent), 5).mean() > 0.6
    follow(continent, way)


@pytest.mark.seeds(10)
def test_every_road_is_dry_but_at_its_bridges_and_can_be_walked_down_its_middle(continent):
    bridges = [each for each in every(continent, hw.Footprint) if each.mesh == "kit.bridge"]
    decks = shapely.MultiPolygon([shapely.Polygon(each.outline[:, ::2]) for each in bridges])
    wells = [each.position[::2] for each in every(continent, hw.Footprint) if each.mesh == "kit.well"]
    assert shapely.distance(shapely.points(wells), paved(continent)).min() > 1.6
    for road in every(continent, hw.Road):
        line = shapely.get_coordinates(shapely.segmentize(shapely.LineString(road.course[:, ::2]), 1))
        ground, ashore = continent.terrain.sample(*line.T), ~shapely.intersects_xy(decks, *line.T)
        assert not ground.water_depth[ashore].any()
        assert ground.slope[ashore].max(initial=0) < 40
    for bridge in bridges[:6]:
        way = np.array([np.sin(np.radians(bridge.yaw)), np.cos(np.radians(bridge.yaw))]) * (
            14 * bridge.scale + 4
        )
        ends = bridge.position[::2] + np.array([way, -way])
        follow(continent, np.insert(ends, 1, continent.terrain.sample(*ends.T).height, axis=1))


@pytest.mark.filterwarnings("error")
def test_a_sliver_of_a_furrow_draws_no_warning():
    with hw.World(seed=109, workers=0) as world:
        assert any(plot.layer == "field" for plot in every(world, hw.Plot))


@pytest.mark.full
def test_a_hamlet_is_the_same_whichever_side_you_arrive_from(seed):
    def seen_from(side):
        with hw.World(seed=seed, workers=2) as world:
            x, y, z = every(world, hw.Settlement)[3].position
            viewer = world.spawn(hw.Transform(), hw.Viewer(distance=600, cell_pixels=40, plants=0))
            for away in (2000, 600, 0):
                world.get(viewer, hw.Transform).position = (x + side * away, y, z)
                world.settle()
            region = oracles.square(x, z, 100)
            houses = [(entity, each.position, each.yaw) for entity, each in world.query(hw.Footprint)]
            trees = world.terrain.instances(region)["tree.specimen"].ids.tolist()
            return oracles.digest(world.terrain.mesh(region)), houses, trees, every(world, hw.Settlement)

    assert seen_from(1) == seen_from(-1)


def test_names_show_on_the_map(make_world):
    worlds = [make_world(shapes=[hw.shapes.Settlement((0, 0), name=name)]) for name in ("Ash", "Ashby <&>")]
    one, other = (draw_chart(world.terrain, (-900, -900, 900, 900), 200)[0] for world in worlds)
    assert np.any(one != other, axis=2).sum() > 100


def test_a_plugin_swaps_the_planner_and_a_snapshot_needs_neither(make_world, tmp_path):
    def forts(planning):
        for site in hw.find_sites(planning, 3, spacing=200):
            yield hw.shapes.Landmark("pillar", site.position[::2], yaw=int(360 * planning.rng().random()))

    def plugin(app):
        app.disable("hamlets")
        app.add_planner(forts)

    keys = {"base": "wilds", "cells": 1000, "settings": {"hamlets": {"count": 2, "spacing": 500}}}
    assert len(every(make_world(**keys), hw.Settlement)) == 2
    world = make_world(**keys, plugins=[plugin])
    assert [each.mesh for each in every(world, hw.Footprint)] == ["kit.pillar"] * 3
    world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws") as loaded:
        assert [each.yaw for each in every(loaded, hw.Footprint)] == [
            each.yaw for each in every(world, hw.Footprint)
        ]


@pytest.mark.parametrize(
    ("planner", "message"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: [5], "its shape 0 must be a shape"),
        (lambda _: [hw.shapes.River([(0, 0), (9, 9)])], "the water is planned already"),
    ],
)
def test_a_planners_fault_names_it(make_world, planner, message):
    with pytest.raises(hw.HeadwaterError, match=f"planner 'mine' of plugin .*{message}"):
        make_world(plugins=[lambda app: app.add_planner(planner, "mine")])


@pytest.mark.parametrize(
    "keys", [{"height": -5}, {"cells": 40}, {"height": "500 + x / 3"}, {"cells": "endless"}]
)
def test_hamlets_go_only_where_there_is_room(make_world, keys):
    world = make_world(**keys, settings={"hamlets": {"count": 3}})
    assert len(every(world, hw.Settlement)) == (3 if keys.get("cells") == "endless" else 0)


def test_tuscanys_farms_are_joined_by_tracks(make_world, seed):
    world = make_world(base="tuscany", seed=seed)
    farms = shapely.points([each.position[::2] for each in every(world, hw.Footprint)])
    parts = shapely.get_parts(shapely.buffer(paved(world), 2, quad_segs=1))
    assert max(shapely.dwithin(part, farms, 12).mean() for part in parts) > 0.85


def test_the_parks_paths_divide_it_into_planted_plots_and_its_guests_use_them(make_world, seed):
    world = make_world(base="park", seed=seed)
    parcels = [plot for plot in every(world, hw.Plot) if plot.name == "parcel"]
    assert len(parcels) >= 5
    assert {plot.layer for plot in parcels} - {"grass"}
    for plot in parcels:
        assert shapely.Polygon(plot.outline, plot.holes).distance(paved(world)) > 1
    for road in every(world, hw.Road):
        assert not world.terrain.sample(*road.course[:, ::2].T).water_depth.any()
    world.spawn(hw.Transform(world.terrain.start), hw.Walker())
    world.tick(20)
    (guests,) = every(world, hw.Crowd)
    assert world.terrain.sample(*guests.positions[:, ::2].T).claimed.mean() > 0.75
    assert np.median(guests.walked) > 18


def test_fields_are_hedged_and_no_hedge_grows_on_a_road(make_world):
    terrain = make_world(base="continent").terrain
    for town in terrain.marks(hw.Settlement)[:3]:
        x, _, z = terrain.instances(oracles.square(*town.position[::2], 190))["hedgerow"].positions.T
        assert x.size > 40
        assert not terrain.sample(x, z).claimed.any()
