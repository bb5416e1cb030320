import numpy as np
import pytest
from scipy.spatial import KDTree

import headwater as hw
from headwater.components.plants import Plants
from headwater.world.terrain.scatter.blades import share_kept
from tests import oracles

SIZE = (1280, 900)


def watch(world, position, **camera):
    entity = world.spawn(hw.Transform(position), hw.Viewer(), hw.Camera(viewport=SIZE, **camera))
    world.settle()
    return entity


def batches(world):
    return [batch for _, batch in world.query(hw.GrassBatch)]


def test_batches_hold_the_very_roots_that_instances_gives(continent):
    start = np.array(continent.terrain.start)
    watch(continent, start)
    resident = np.concatenate([batch.positions for batch in batches(continent)])
    asked = continent.terrain.instances(oracles.square(*start[::2], 30))["grass"].positions
    assert KDTree(resident).query(asked)[0].max() < 0.001
    assert (np.abs(resident - start)[:, ::2] < 30).all(axis=1).sum() == pytest.approx(len(asked), abs=2)
    assert all(np.ptp(batch.positions[:, ::2], axis=0).max() <= 6.4 for batch in batches(continent))


def test_a_blade_has_the_grounds_colour_and_normal(make_world):
    world = make_world("20 + x / 2", fields={"plants": 1}, scatter={"grass": {"tint": 1}})
    watch(world, (0, 20, 0))
    blades = np.concatenate([batch.blades for batch in batches(world) if abs(batch.region[0]) < 20])
    surface = next(surface for _, chunk, surface in world.query(hw.Chunk, hw.Surface) if chunk.level == 0)
    assert np.allclose(blades["normal"][:, :3] / 127, np.array([-1, 2, 0]) / 5**0.5, atol=0.01)
    assert (blades["color"][:, :3] == surface.tints[0, :3]).all()


@pytest.mark.parametrize("pitch", [0, -40])
@pytest.mark.few("-0")
def test_eye_level_submits_every_blade_in_view_within_15_m(continent, pitch):
    roots = continent.terrain.instances(oracles.square(*continent.terrain.start[::2], 30))["grass"].positions
    thickest = roots[::50][KDTree(roots).query_ball_point(roots[::50], 5, return_length=True).argmax()]
    eye = thickest + np.array([0, 1.65, 0])  # the start itself may be on a road
    watch(continent, thickest, pitch=pitch)
    up, ahead = (np.array([0, np.sin(a), -np.cos(a)]) for a in np.radians([pitch + 90, pitch]))
    needed = submitted = 0
    for batch in batches(continent):
        for lift in (0, 0.4):
            seen = batch.positions + np.array([0, lift, 0]) - eye
            half = seen @ ahead * np.tan(np.radians(30))
            in_view = (np.abs(seen @ up) < half) & (np.abs(seen[:, 0]) < half * SIZE[0] / SIZE[1])
            wanted = np.flatnonzero(in_view & (np.linalg.norm(seen, axis=1) < 15))
            assert not wanted.size or (batch.visible and wanted.max() < batch.kept)
        needed, submitted = needed + wanted.size, submitted + batch.visible * batch.kept
    assert needed > 500
    assert submitted < 0.1 * sum(batch.count for batch in batches(continent))


def test_an_overview_submits_under_a_twentieth_of_the_same_blades(make_world):
    def stay(app):
        cover = app.systems["cover"].function
        app.replace_system("cover", lambda world, dt: world.paused or cover(world, dt))

    world = make_world(fields={"plants": 1}, plugins=[stay])
    entity = watch(world, (0, 2, 0), pitch=-89, fov=100)
    resident, world.paused = sum(batch.count for batch in batches(world)), True
    for height in (40, 60, 140):
        world.get(entity, hw.Transform).position = 0, height, 0
        world.settle()
        assert sum(batch.count for batch in batches(world)) == resident > 500_000
        assert sum(batch.visible * batch.kept for batch in batches(world)) < 0.05 * resident


def test_what_thinning_drops_the_curve_has_already_shrunk_away(make_world):
    world = make_world(fields={"plants": 1})
    watch(world, (0, 2, 0))
    whole, dropped = 0.42 * 450 / np.tan(np.radians(30)) / 13, 0
    for batch in batches(world):
        if batch.kept < batch.count:
            nearest = np.linalg.norm(batch.positions[batch.kept :] - (0, 3.65, 0), axis=1).min()
            assert share_kept.py_func(nearest, whole, 70) <= batch.blades["rank"][batch.kept]
            dropped += 1
    assert dropped > 100


def test_a_coarse_chunk_shows_the_same_trees_on_its_own_triangles(make_world):
    world = make_world("40 + 9 * fbm(90)", fields={"plants": 1, "grove": 1})
    watch(world, (0, 50, 0))
    chunk, surface, plants = next(r[1:] for r in world.query(hw.Chunk, hw.Surface, Plants) if r[1].level == 2)
    props = world.terrain.instances(chunk.region)
    real = np.concatenate([props[name].positions for name in props if name.startswith("tree")])
    is_tree = np.array([name.startswith("tree") for name in props])
    shown = plants.props.positions[is_tree[plants.props.rules]]
    assert len(shown) > 200
    assert (KDTree(real[:, ::2]).query(shown[:, ::2])[0] == 0).mean() > 0.9
    own = type(
        "Own", (), {"positions": surface.positions + np.array(surface.origin), "triangles": surface.triangles}
    )
    assert np.abs(oracles.heights(own, *shown[:60].T[::2]) - shown[:60, 1]).max() < 0.001


def test_grass_goes_with_its_viewer_and_a_server_can_do_without(make_world):
    world = make_world(fields={"plants": 1})
    entity = watch(world, (0, 2, 0))
    first = batches(world)[0]
    world.get(entity, hw.Viewer).plants = 0
    world.get(entity, hw.Transform).position = 300, 2, 0
    world.settle()
    assert not batches(world)
    assert (first.kept, first.visible) == (0, False)
    assert any(
        chunk.shown and chunk.level == 0 and chunk.region[0] > 250 for _, chunk in world.query(hw.Chunk)
    )


def test_a_removed_blade_leaves_its_batch_in_one_tick_and_comes_back(make_world):
    def records():
        return sorted(batch.blades.tobytes() for batch in batches(world))

    def assert_batches_match_instances():
        roots = np.concatenate([batch.positions for batch in batches(world)])
        asked = world.terrain.instances((-16, -16, 16, 16))["grass"].positions
        assert len(roots) == len(asked) and KDTree(roots).query(asked)[0].max() < 0.001

    world = make_world(5, cells=32, cell_size=1, fields={"plants": 1})
    watch(world, (0, 5, 0))
    before, mown = records(), world.terrain.instances((-10, -9, 1, 0.5))["grass"].ids.tolist()
    for blade in mown:  # some batches lose every blade
        world.remove_prop(blade)
    world.tick()
    assert len(records()) < len(before)
    assert_batches_match_instances()
    world.edit(hw.brushes.Raise((0, 0), 3, 0.1))  # part of a tile is planted again
    world.settle()
    assert_batches_match_instances()
    world.undo()
    world.settle()
    for blade in mown:
        world.restore_prop(blade)
    world.tick()
    assert records() == before
