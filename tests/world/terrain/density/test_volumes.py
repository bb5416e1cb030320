"""Volumes, and walking in what they leave."""

import numpy as np
import pytest

import headwater as hw
from tests import oracles
from tests.places import tallest_cliff

CLIFF = "2 + 28 * smoothstep(abs(x), 34, 30)"


def walk(world, start, move, seconds, **settings):
    """Returns every place that it has been."""
    entity = world.spawn(hw.Transform(start), walker := hw.Walker(move=move))
    places = []
    for _ in range(int(60 * seconds)):
        for name, value in settings.items():
            setattr(walker, name, value)
        world.tick()
        places.append(world.get(entity, hw.Transform).position.copy())
    world.despawn(entity)
    return np.array(places)


def test_walk_through_a_tunnel_dig_and_find_the_hole_after_loading(make_world, tmp_path):
    world = make_world(CLIFF, cell_size=1, density={})
    assert walk(world, (-45, 2, 0), (6, 0), 4)[-1, 0] < -33
    world.edit(hw.shapes.Tunnel([(-45, 4.6, 0), (0, 4, 0), (45, 4.6, 0)], radius=3))
    way = walk(world, (-45, 2, 0), (6, 0), 15)
    assert way[-1, 0] > 40
    assert way[:, 1].max() < 2.1
    assert world.terrain.sample(0, 0).height == pytest.approx(30)
    assert world.terrain.sample(0, 0, below=5).height == pytest.approx(1, abs=0.05)

    world.edit(hw.shapes.Box((0, 2.5, -10), size=(4, 3, 20)))
    world.save(tmp_path / "dug.hws")
    with hw.World.load(tmp_path / "dug.hws") as loaded:
        region = (-50, -30, 50, 30)
        assert oracles.digest(loaded.terrain.mesh(region)) == oracles.digest(world.terrain.mesh(region))
        assert oracles.open_edges_inside(loaded.terrain.mesh(region), region) == 0
        way = walk(loaded, (0, 1, 0), (0, -5), 6)
        assert way[-1, ::2] == pytest.approx((0, -19.65), abs=0.1)
        assert np.abs(way[way[:, 2] > -18, 1] - 1).max() < 0.1  # the last cell rounds off into the wall
        loaded.undo()
        assert np.isnan(loaded.terrain.sample(0, -15, below=5).height)


def test_a_walker_bumps_its_head_and_stops_where_the_roof_is_too_low(make_world):
    rooms = [hw.shapes.Box((0, 11.1, 0), (20, 2.2, 10)), hw.shapes.Box((15, 10.7, 0), (20, 1.4, 10))]
    world = make_world(30, cell_size=0.5, density={}, shapes=rooms)
    way = walk(world, (0, 10, 0), (3, 0), 6, jump=True)
    assert way[:, 1].max() == pytest.approx(12.2 - 1.8, abs=0.01)
    assert 9 < way[-1, 0] < 10.3


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (hw.shapes.Sphere((-3.3, 60, 7), 12, fill=True), 4 / 3 * np.pi * 12**3),
        (hw.shapes.Sphere((-3.3, -260, 7), 12), -4 / 3 * np.pi * 12**3),
        (hw.shapes.Box((1, 256, -2), (50, 20, 30), yaw=30, fill=True), 30_000),
        (hw.shapes.Tunnel([(-30, -40, 0), (0, -80, 0)], 9), -np.pi * 81 * (50 + 12)),
    ],
    ids=["ball", "deep hollow", "block", "shaft"],
)
def test_a_volume_apart_from_the_ground_has_its_size(make_world, shape, volume):
    mesh = make_world(cell_size=1, density={}, shapes=[shape]).terrain.mesh((-50, -50, 50, 50))
    apart = np.abs(oracles.corners(mesh)[:, 0, 1] - 2) > 1
    solid = type(mesh)(**{**vars(mesh), "triangles": mesh.triangles[apart]})
    assert len(oracles.open_edges(solid)) == 0
    assert oracles.volume(solid) == pytest.approx(volume, rel=0.01)


def test_a_box_turns_as_a_landmark_does_and_volumes_act_in_order(make_world):
    world = make_world(density={}, cell_size=1)
    world.edit(hw.shapes.Box((0, 2, 0), (6, 10, 60), yaw=45, fill=True))
    assert world.terrain.sample([-15, 15], -15).height == pytest.approx([7, 2])
    hole = world.edit(hw.shapes.Sphere((0, 7, 0), 3))
    assert world.terrain.sample(0, 0).height == pytest.approx(4, abs=0.01)
    world.edit(hw.shapes.Sphere((0, 3, 0), 2, fill=True))
    assert world.terrain.sample(0, 0).height == pytest.approx(5, abs=0.01)
    world.revert(hole)
    assert world.terrain.sample(0, 0).height == pytest.approx(7)


def test_digging_in_smoothed_ground_leaves_it_closed_and_streams_in(make_world, seed):
    world, random = make_world(base="park", seed=seed, workers=2), np.random.default_rng(0)
    x, z = centre = np.array(tallest_cliff(world.terrain))
    world.spawn(hw.Transform((x, 60, z)), hw.Viewer(cell_pixels=30, plants=0))
    world.settle()
    for x, z in centre + random.uniform(-30, 30, (20, 2)):
        y = world.terrain.sample(x, z).height - random.uniform(0, 8)
        world.edit(hw.shapes.Sphere((x, y, z), random.uniform(1, 9), fill=random.random() < 0.3))
    world.settle()
    region = oracles.square(*centre, 60)
    assert oracles.open_edges_inside(world.terrain.mesh(region), region) == 0
    provider = world.terrain.provider
    for _, chunk, surface in world.query(hw.Chunk, hw.Surface):
        if chunk.shown and chunk.level < 3:
            fresh = provider.pipeline.refine(
                *provider.pipeline.generate([chunk.block], provider.edits.at(chunk.block))
            )
            assert np.array_equal(surface.positions, fresh.positions)
            assert np.array_equal(surface.tints, fresh.tints)


def test_arches_has_an_arch_and_a_dark_bare_cave_to_walk_in(make_world, seed):
    world = make_world(base="arches", seed=seed)
    terrain = world.terrain
    way = walk(world, terrain.start, (-8, 0), 14)
    assert way[-1, 0] < -85
    assert (terrain.sample(way[:, 0], way[:, 2]).height > way[:, 1] + 15).sum() > 30
    x, z = np.mgrid[-12:24, -50:-40].reshape(2, -1)
    floor = terrain.sample(x, z, below=4)
    cave = ~np.isnan(floor.height)
    assert cave.sum() > 30
    assert terrain.sample(x, z).height.min() > 15
    assert "grass" not in floor.layer[cave]
    assert (
        min(each.positions[:, 1].min(initial=99) for each in terrain.instances((-12, -50, 24, -40)).values())
        > 15
    )
    surface = terrain.provider.surface(terrain.provider.grid.blocks((1, -50, 2, -49))[0])
    assert surface.tints[surface.positions[:, 1] < 5, 3].min() < 150
    assert surface.tints[surface.positions[:, 1].argmax(), 3] == 255


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "tunnel", "points": [[0, 0], [5, 5]]}, r"a list of \[x, y, z\]"),
        ({"kind": "tunnel", "points": [[0, 0, 0], [0, 0, 0]]}, "two or more different points"),
        ({"kind": "sphere", "position": [0, 0]}, "position"),
        ({"kind": "sphere", "position": [0, 0, 0], "radius": -1}, "radius"),
        ({"kind": "box", "position": [0, 0, 0], "size": [1, 0, 1]}, "size"),
    ],
)
def test_a_bad_volume_is_refused_and_changes_nothing(make_world, table, message):
    world = make_world(density={})
    with pytest.raises(hw.HeadwaterError, match=message):
        world.edit(table)
    assert not world.undo()


@pytest.mark.parametrize(
    ("edit", "place", "height"),
    [
        (hw.brushes.Raise((18, 25), radius=8, amount=5), (18, 25), 5.1),
        (hw.brushes.Flatten((18, 25), radius=8, height=6), (18, 25), 6),
        (hw.shapes.Plateau([(0, -25), (30, -25), (30, 40), (0, 40)], 10, falloff=2), (20, -9), 10),
        (hw.shapes.Ridge([(0, 100), (40, 100)], height=90), (20, 100), 90),
        (hw.shapes.Landmark("house", position=(18, 25), height=5), (20, 27), 5),
    ],
)
def test_a_hollow_does_not_undo_an_edit(make_world, edit, place, height):
    world = make_world(base="arches")
    world.edit(edit)
    assert world.terrain.sample(*place).height == pytest.approx(height, abs=0.1)
