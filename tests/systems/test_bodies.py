"""Many walkers, and colliders that are many or that move."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import headwater as hw
from headwater.world.gameplay.walking.tiles import _RECORD, WalkingGround, build_tile
from headwater.world.geometry.loose_grid import LooseGrid, place_spheres

BODY = {"size": (0.7, 1.8, 0.7), "shape": "cylinder"}


def positions(world, *kinds):
    with world.arrays(hw.Transform, *kinds) as (_, places, *_):
        return places.position.copy()


@given(st.integers(0, 10**6), st.floats(0, 300))
def test_the_grid_finds_what_brute_force_does(number, side):
    random, grid = np.random.default_rng(number), LooseGrid.empty(3000)
    centres, radii = random.uniform(-400, 400, (3000, 3)), 10 ** random.uniform(-2, 2.3, 3000)
    for moved in (np.arange(3000), np.arange(0, 3000, 3)):
        centres[moved] += random.normal(0, 9, (moved.size, 3))
        centres[moved[7]] = np.nan
        place_spheres(grid, moved, centres, np.ones((3000, 3)), radii)
    low = random.uniform(-400, 400, 2)
    gaps = np.maximum(low - centres[:, ::2], centres[:, ::2] - low - side).max(axis=1)
    assert grid.within((*low, *(low + side))).tolist() == np.flatnonzero(gaps <= radii).tolist()


def test_rays_near_and_walkers_follow_thousands_of_changing_colliders(make_world):
    world, random = make_world(cells=1000), np.random.default_rng(0)
    ids = world.spawn_many(6000, hw.Transform(), hw.Collider())
    spots = np.mgrid[-400:400:10, 2:3, -375:375:10].reshape(3, -1).T
    heights = random.uniform(1, 9, ids.size).astype(np.float32)
    for shift in (0, 3):
        with world.arrays(hw.Transform) as (_, places):
            places.position = spots = spots + np.array([shift, 0, 0])
        for entity, height in zip(ids, heights := heights[::-1], strict=True):
            world.get(entity, hw.Collider).size = [2, height, 3]
        hit = world.terrain.raycast(spots + np.array([0.9, 40, -1.4]), (0, -1, 0))
        assert (hit.entity == ids).all()
        np.testing.assert_allclose(hit.position[:, 1], 2 + heights, atol=1e-5)
        assert world.terrain.raycast((-420, 2.5, 5), (1, 0, 0), 900).distance == pytest.approx(19 + shift)
        assert [row[0] for row in world.near(spots[777], 10.1, hw.Collider)] == [778, 703, 777, 779, 853]
    world.despawn(778)
    world.add(779, hw.Collider((4, 0.3, 4)))
    drops = [world.spawn(hw.Transform(spots[n] + (0, 12, 0)), hw.Walker()) for n in (777, 778)]
    world.tick(2)
    assert [world.get(each, hw.Transform).position[1] for each in drops] == pytest.approx([2, 2.3])


def test_a_crowd_of_walkers_ends_where_each_would_alone(make_world):
    random = np.random.default_rng(1)
    starts, moves = random.uniform(-150, 150, (40, 3)) * (1, 0, 1), random.uniform(-9, 9, (40, 2))

    def ends(rows, workers):
        world = make_world(base="wilds", workers=workers)
        for row in rows:
            world.spawn(hw.Transform(starts[row]), hw.Walker(move=moves[row]))
        for _ in range(30):
            world.tick(0.2)
        return positions(world, hw.Walker)

    np.testing.assert_array_equal(ends(range(40), 2)[::13], [ends([row], 0)[0] for row in range(0, 40, 13)])


@pytest.mark.parametrize("preset", ["continent", "island", "arches"])
def test_a_walking_tile_has_the_chunks_ground_and_trunks(make_world, preset):
    terrain, ground = make_world(base=preset).terrain, WalkingGround()
    points = np.random.default_rng(0).uniform(-90, 90, (3000, 3)) + terrain.start
    ground.begin(terrain)
    wanted, (heights, levels) = terrain.sample(points[:, 0], points[:, 2]), ground.heights(points)
    np.testing.assert_array_equal(heights, wanted.height)
    np.testing.assert_allclose(np.maximum(levels - heights, 0), wanted.water_depth, atol=1e-9)
    for block in terrain.planter.scatterer.tiles((*points[:, ::2].min(axis=0), *points[:, ::2].max(axis=0))):
        np.testing.assert_array_equal(
            cylinders_of(build_tile(terrain, block)), terrain.planter.solids(block).cylinders
        )


def test_tiles_stay_under_walkers_and_are_dropped_behind_them(make_world):
    world = make_world(cells="endless", workers=0)
    world.spawn(hw.Transform((0, 2, 0)), hw.Walker(move=(3000, 0)))
    world.spawn(still := hw.Transform((-500, 2, 9)), hw.Walker())
    world.tick(8)
    assert len(world.resource(WalkingGround)) < 500
    world.edit(hw.brushes.Raise((-500, 9), 9, amount=3))
    world.tick(0.1)
    assert still.position[1] == world.terrain.sample(-500, 9).height > 3


def test_walkers_with_colliders_keep_apart(make_world):
    world = make_world()
    world.spawn_many(40, hw.Transform((0, 2, 0)), hw.Walker(), hw.Collider(**BODY))
    for pull in (0, 3):
        for _ in range(240):
            with world.arrays(hw.Transform, hw.Walker) as (_, places, walkers):
                walkers.move = -pull * np.tanh(places.position[:, ::2])
            world.tick()
        assert (positions(world)[:, 1] == 2).all()
        assert pdist(positions(world)).min() > 0.62


def test_a_runner_does_not_pass_through_one_who_stands(make_world):
    world = make_world()
    world.spawn(hw.Transform((-9, 2, 0)), hw.Walker(move=(60, 0)), hw.Collider(**BODY))
    world.spawn(hw.Transform((0, 2, 0)), hw.Walker(), hw.Collider(**BODY))
    for _ in range(30):
        world.tick()
        runner, stander = positions(world)
        assert np.linalg.norm(runner - stander) >= 0.7 - 1e-6
    assert runner[0] > 0 and abs(runner[2] - stander[2]) > 0.3  # it went round


def test_a_platform_carries_and_turns_its_rider_across_a_save(make_world):
    world, deck, feet = make_world(), hw.Transform((0, 9, 0)), hw.Transform((2, 9.6, 0))
    platform, rider = world.spawn(deck, hw.Collider((6, 0.5, 6))), world.spawn(feet, hw.Walker())
    world.tick(0.5)
    for step in range(1, 61):
        deck.position, deck.yaw = (step / 2, 9 - step / 20, 0), 1.5 * step
        if step == 30:
            world.save(file := io.BytesIO())
            world.restore(io.BytesIO(file.getvalue()))
            deck, feet = (world.get(each, hw.Transform) for each in (platform, rider))
        world.tick()
        assert world.get(rider, hw.Walker).grounded
    assert [*feet.position, feet.yaw] == pytest.approx([30, 6.5, -2, 90])
    deck.position[0] += 1
    feet.position[0] += 1  # a game that carries it itself
    world.tick()
    assert feet.position[0] == pytest.approx(31)


def test_a_route_reports_being_stuck_once_and_then_its_arrival(make_world):
    seen = []

    def watch(app):
        app.add_system(lambda world, dt: seen.extend([*world.events(hw.Stuck), *world.events(hw.Arrived)]))

    world, waypoints = make_world(plugins=[watch]), np.array([(0.0, 9.0)])
    wall = world.spawn(hw.Transform((0, 2, 4)), hw.Collider((9, 3, 1)))
    walker = world.spawn(feet := hw.Transform((0, 2, 0)), hw.Walker(), hw.Route(waypoints))
    world.tick(2)
    assert seen == []
    world.tick(5)
    assert seen == [hw.Stuck(walker)]
    world.despawn(wall)
    waypoints[0] = 5, 20
    world.tick(4)
    assert seen[1:] == [hw.Arrived(walker)]
    assert feet.position[::2] == pytest.approx((5, 20), abs=0.5)


def test_no_grass_grows_through_a_collider(make_world):
    def blades_within(reach):
        world.settle()
        roots = np.vstack([batch.positions for _, batch in world.query(hw.GrassBatch)])
        return (np.abs(roots[:, ::2]).max(axis=1) < reach).sum()

    world = make_world(fields={"plants": 1}, scatter={"tree.oak": {"density": 0}})
    world.spawn(hw.Transform((0, 2, 0)), hw.Viewer(distance=100, plants=0.3))
    before = blades_within(2), blades_within(4)
    world.spawn(floor := hw.Transform((0, 2, 0)), hw.Collider((4, 0.1, 4)))
    assert (blades_within(2), blades_within(4)) == (0, before[1] - before[0])
    floor.position[1] = 5
    assert blades_within(2) == before[0] > 100


def test_a_route_does_not_end_under_a_goal_that_is_upstairs(make_world):
    world, seen = make_world(), []
    world.spawn(hw.Transform((0, 8, 0)), hw.Collider((4, 0.3, 4)))
    under = world.spawn(hw.Transform((1, 2, 0)), hw.Walker(), hw.Route([(0, 8.3, 0)]))
    careless = world.spawn(hw.Transform((9, 2, 0)), hw.Walker(), hw.Route([(12, 40, 0)]))
    for _ in range(30):
        world.tick(0.1)
        seen += [*world.events(hw.Arrived), *world.events(hw.Stuck)]
    assert seen == [hw.Arrived(careless), hw.Stuck(under)]


def test_walkers_that_meet_head_on_pass_each_other(make_world):
    world = make_world()
    for x in (-9, 9):
        body = hw.Walker(), hw.Collider((0.7, 1.8, 0.7), "cylinder")
        world.spawn(hw.Transform((x, 2, 1)), *body, hw.Route([(-x, 1)], speed=3))
    world.tick(8)
    assert not list(world.query(hw.Route))


def cylinders_of(tile):
    address, count = np.frombuffer(tile.record, _RECORD)["cylinders"][0]
    return tile.data[address - tile.data.ctypes.data :][: 40 * count].view(float).reshape(-1, 5)
