"""`find_path` and flow fields."""

import numpy as np
import pytest
from skimage.graph import MCP_Geometric

import headwater as hw
from headwater.world.gameplay.navigation import tile_cache
from headwater.world.gameplay.navigation.dijkstra import flow_field, graph_of
from headwater.world.terrain.pipeline import TerrainPipeline
from tests.walking import follow, length

s = hw.shapes
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@pytest.fixture
def meshed(monkeypatch):
    """The chunks that have been built at full detail."""
    blocks, generate = set(), TerrainPipeline.generate
    monkeypatch.setattr(
        TerrainPipeline,
        "generate",
        lambda pipeline, some, *rest: blocks.update(some) or generate(pipeline, some, *rest),
    )
    return blocks


@pytest.mark.seeds(10)
def test_the_walker_follows_paths_and_none_is_missed_that_a_flood_finds(continent):
    start = np.array(continent.terrain.start[::2])
    flood = hw.FlowField(continent, start, (*(start - 600), *(start + 600)))
    goals = start + np.random.default_rng(0).uniform(-500, 500, (40, 2))
    goals = goals[np.isfinite(flood.cost(*goals.T))][:12]
    ways = [hw.find_path(continent, start, goal) for goal in goals]
    assert len(goals) == 12
    for way, goal in zip(ways, goals, strict=True):
        assert np.linalg.norm(way[[0, -1], ::2] - (start, goal), axis=1).max() < 5
        assert length(way) < 2.1 * flood.cost(*goal)  # a metre of road costs a half
    for way in ways[:3]:
        follow(continent, way)


@pytest.mark.seeds(3)
@pytest.mark.full
def test_a_path_crosses_the_continent_and_meshes_little_of_it(continent, meshed):
    towns = np.array([town.position for _, town in continent.query(hw.Settlement)])
    far = towns[np.argsort(np.linalg.norm(towns - towns[0], axis=1))[len(towns) * 2 // 3]]
    way = hw.find_path(continent, towns[0], far)
    assert length(way) > 4000
    assert len(meshed) < 0.05 * (7000 / 32) ** 2


@pytest.mark.parametrize("base", ["valley", "island", "arches", "park", "tuscany"])
def test_the_walker_follows_a_path_in_every_kind_of_world(make_world, base):
    world = make_world(base=base)
    start = np.array(world.terrain.start[::2])
    ways = (
        hw.find_path(world, start, start + step)
        for step in np.random.default_rng(1).uniform(-70, 70, (20, 2))
    )
    follow(world, next(way for way in ways if way is not None and length(way) > 40))


def test_over_open_ground_it_is_nearly_straight_and_ends_at_the_very_place(make_world):
    way = hw.find_path(make_world(cells="endless").terrain, (1e6 + 0.3, 2, -7.7), (1e6 + 400.1, 150.2))
    assert way[[0, -1]].tolist() == [[1e6 + 0.3, 2, -7.7], [1e6 + 400.1, 2, 150.2]]
    assert length(way) < 1.09 * np.hypot(400, 158)


@pytest.mark.parametrize(
    ("keys", "goal", "most"),
    [
        ({"height": "8 - length(abs(x) - 900, z) / 50"}, (-900, 0), 32),  # another island
        ({"height": "8 - length(x - 900, z) / 50"}, (0, 0), 32),  # the sea
        ({"shapes": [s.Plateau(30 * SQUARE, 20, falloff=0)]}, (0, 0), 100),
        ({}, (9000, 0), 16),  # outside the world
        ({"cells": "endless", "height": "2 + 50 * threshold(x, 0)"}, (-100, 0), 1100),
    ],
)
def test_with_no_way_it_soon_gives_none(make_world, meshed, keys, goal, most):
    assert hw.find_path(make_world(**keys), (900, 0), goal) is None
    assert len(meshed) <= most


def test_a_causeway_too_narrow_for_the_guide_is_found(make_world):
    world = make_world("8 - length(abs(x) - 900, z) / 30")
    assert hw.find_path(world, (900, 0), (-900, 0)) is None
    world.edit(s.Road([(-700, 3), (700, 3)], height=2, falloff=0))
    assert length(hw.find_path(world, (900, 0), (-900, 0))) < 1850


@pytest.mark.parametrize("yaw", [0, 20, 45, 70])
def test_it_goes_over_a_bridge_round_a_house_and_under_an_arch(make_world, yaw):
    def at(*points):
        return hw.Mesh(np.insert(points, 1, 0, axis=1), [(0, 0, 0)]).moved(yaw=yaw).positions[:, ::2]

    river = s.River(at((-400, 0), (400, 0)), width=10, depth=3)
    marks = [("bridge", (0, 0), 1.1), ("house", (0, 40), 1), ("arch", (0, -50), 1)]
    shapes = [s.Landmark(name, at(place)[0], yaw=yaw, scale=scale) for name, place, scale in marks]
    world = make_world(8, cells=200, shapes=[river, *shapes])
    way = hw.find_path(world, *at((0, 60), (0, -75)))
    assert length(way) < 155
    assert way[:, 1].max() > 9.5
    follow(world, way)
    assert hw.find_path(world, *at((0, 60), (0, 40))) is None  # its door is shut
    world.edit(hw.brushes.RemoveLandmark((0, 0)))
    assert hw.find_path(world, *at((0, 60), (0, -75))) is None


@pytest.mark.parametrize("east", [1, -1])
def test_a_long_path_finds_a_bridge_that_slants_across_the_lattice(make_world, east):
    ends = np.array([(-300 * east, -300), (300 * east, 300)])
    shapes = [
        s.River([(1500 * east, -1500), (-1500 * east, 1500)], width=14, depth=3),
        s.Landmark("bridge", (0, 0), yaw=45 * east, scale=1.1),
        *(s.Road([end, end * 0.045], width=4) for end in ends),
    ]
    assert length(hw.find_path(make_world(8, cells=7000, shapes=shapes), *ends)) < 1000


def test_it_keeps_within_a_playable_area_that_confines(make_world):
    world = make_world(cells=200, shapes=[s.Playable(50 * SQUARE, confine=True)])
    assert hw.find_path(world, (0, 0), (40, 40)) is not None
    assert hw.find_path(world, (0, 0), (70, 40)) is None


def test_it_prefers_a_road_and_suits_the_walker(make_world):
    world = make_world(
        "2 + 0.7 * clamp(x - 120, 0, 10)", cells=400, shapes=[s.Road([(-100, 0), (0, 40), (100, 0)])]
    )
    assert hw.find_path(world, (-100, 0), (100, 0))[:, 2].max() > 35
    assert hw.find_path(world, (0, 0), (150, 0)) is not None
    assert hw.find_path(world, (0, 0), (150, 0), walker=hw.Walker(max_slope=30)) is None


def test_an_edit_or_a_felled_tree_rebakes_only_what_it_touches(make_world, monkeypatch):
    baked, footing = [], tile_cache.WalkGeometry.on
    monkeypatch.setattr(
        tile_cache.WalkGeometry, "on", lambda *given: baked.append(given[1]) or footing(*given)
    )
    world, region = make_world(base="wilds", fields={"height": 9, "grove": 1}), (-320, -320, 320, 320)
    oaks = world.terrain.instances((20, 20, 44, 44))["tree.oak"]

    def rebaked():
        baked.clear()
        return hw.FlowField(world, (0, 0), region), len(baked)

    assert [rebaked()[1], rebaked()[1]] == [100, 0]
    world.edit(s.Plateau(5 * SQUARE + (96, 96), 20, falloff=0))
    field, count = rebaked()
    assert (count, field.cost(96, 96)) == (1, np.inf)
    for prop in oaks.ids:
        world.remove_prop(prop)
    felled, count = rebaked()
    near = np.mgrid[20:44, 20:44]
    assert count == 1
    assert felled.cost(*near).sum() < field.cost(*near).sum()


def test_costs_agree_with_scikit_image():
    cost = np.random.default_rng(0).uniform(0.5, 9, (64, 96)).astype(np.float32)
    tiled = cost.reshape(2, 32, 3, 32).swapaxes(1, 2).ravel()
    graph = graph_of(
        np.int32([(j, i) for j in (1, 2) for i in (1, 2, 3)]), np.full(cost.size, 31, np.uint8), tiled
    )
    ours = (
        flow_field(graph, np.array([5 * 32 + 7]), -1)
        .spent.reshape(2, 3, 32, 32)
        .swapaxes(1, 2)
        .reshape(64, 96)
    )
    np.testing.assert_allclose(ours, MCP_Geometric(cost.astype(float)).find_costs([(5, 7)])[0], rtol=1e-9)


def test_a_flow_field_leads_walkers_round_a_wall_to_the_nearer_goal(make_world):
    world = make_world(shapes=[s.Plateau([(-3, -30), (3, -30), (3, 30), (-3, 30)], 9, falloff=0)])
    field = hw.FlowField(world, [(21, 1), (-151, 1)])
    walkers = [
        world.spawn(hw.Transform((x, 2, z)), hw.Walker())
        for x, z in [(-10, 0), (-5, 25), (60, -9), (-120, 40)]
    ]
    for _ in range(60 * 14):
        places = np.array([world.get(each, hw.Transform).position[::2] for each in walkers])
        for each, way in zip(walkers, field.direction(*places.T), strict=True):
            world.get(each, hw.Walker).move = tuple(8 * way)
        world.tick()
    assert np.abs(places - [(21, 1), (21, 1), (21, 1), (-151, 1)]).max() <= 1
    assert field.cost(61, 1) == pytest.approx(40)
    assert field.cost([0, 5000], 0).tolist() == [np.inf, np.inf]
    assert field.direction(0, 0).tolist() == [0, 0]
    assert np.abs(field.path((-10, 0))[:, 2]).max() > 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda world: hw.find_path(world, (0, np.nan), (1, 1)), r"start\[1\] is NaN"),
        (lambda world: hw.find_path(world, (0, 0), 5), r"goal must be \(x, z\)"),
        (lambda world: hw.find_path((0, 0), (0, 0), (1, 1)), "a World or its terrain"),
        (lambda world: hw.find_path(world, (0, 0), (1, 1), walker=3), "must be a hw.Walker"),
        (lambda world: hw.find_path(world, (0, 0), (1e6, 0)), "find it in stages"),
        (lambda world: hw.FlowField(world, []), "goals must be one or more"),
        (lambda world: hw.FlowField(world, (0, 0), (0, 0, 9000, 9000)), "make it smaller"),
    ],
)
def test_faults_name_their_cause(make_world, call, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        call(make_world(cells="endless"))


def test_a_path_to_where_it_starts_goes_nowhere(make_world):
    assert (hw.find_path(make_world(), (10.3, -4.6), (10.3, -4.6))[:, ::2] == (10.3, -4.6)).all()
