import numpy as np
import pytest

import headwater as hw
from headwater import brushes as b
from headwater import shapes as s
from headwater.world.runtime.seeds import derive
from headwater.world.terrain.mesher import Mesher
from tests import oracles
from tests.world.assembly.test_plugins import Mound, mounds

SQUARE = np.array([(0, 0), (40, 0), (40, 40), (0, 40)])
WORLDS = ["island", "continent"]


def random_things(seed, x, z, count):
    random = np.random.default_rng(derive(seed))
    makers = [
        lambda at, size: b.Raise(at, size, 4),
        lambda at, size: b.Lower(at, size, 2),
        lambda at, size: b.Flatten(at, size),
        lambda at, size: b.Smooth(at, size, 0.8),
        lambda at, size: b.Paint(at, size, "sand"),
        lambda at, size: b.SetLevel(at, 7, size / 3),
        lambda at, size: s.Landmark("house", at, stance="lean"),
        lambda at, size: s.Plateau(SQUARE * size / 30 + at, 14, 3),
        lambda at, size: s.Cliff(SQUARE[:3] + at, 3),
        lambda at, size: s.Road(SQUARE[:3] + at),
        lambda at, size: s.River(SQUARE[1:] + at),
        lambda at, size: s.Lake(SQUARE / 3 + at),
        lambda at, size: s.BiomeArea(SQUARE + at, "alpine"),
        lambda at, size: s.Ridge(SQUARE[:2] + at, 25, falloff=30),
        lambda at, size: s.HeightPoints(SQUARE + at, [9, 12, 15, 8], falloff=size),
        lambda at, size: Mound(at, 2.0),
    ]
    order = random.permutation(count) % len(makers)
    return [
        makers[n](tuple(random.uniform(-55, 35, 2) + np.array([x, z])), random.uniform(3, 18)) for n in order
    ]


def digest(world, region):
    trees = {name: world.terrain.instances(region)[name] for name in ("tree.oak", "bush")}
    entities = [entity for kind in (hw.Footprint, hw.River, hw.Lake) for entity, _ in world.query(kind)]
    return oracles.digest(world.terrain.mesh(region)), oracles.instances_digest(trees), entities


def shown(world):
    return {chunk.block: surface for _, chunk, surface in world.query(hw.Chunk, hw.Surface) if chunk.shown}


@pytest.mark.parametrize("base", WORLDS)
@pytest.mark.few("island", "arches", "park")
def test_undo_and_redo_are_exact_and_an_edited_world_equals_a_fresh_one(make_world, base, seed, tmp_path):
    world, fresh = (make_world(base=base, seed=seed, plugins=[mounds]) for _ in range(2))
    x, _, z = world.terrain.start if base == "continent" else (0, 0, 0)
    region, things = oracles.square(x, z, 100), random_things(seed, x, z, 24)
    history, first = [digest(world, region)], world.terrain
    for thing in things:
        world.edit(thing)
        fresh.edit(thing)
        history.append(digest(world, region))
    assert len({each[0] for each in history}) > 18
    mesh = world.terrain.mesh(region)
    assert oracles.open_edges_inside(mesh, oracles.square(x, z, 95)) == 0
    assert oracles.face_normals(mesh)[:, 1].min() >= 0
    assert oracles.digest(first.mesh(region)) == history[0][0]
    fresh.terrain.provider.cache.clear()
    assert digest(fresh, region) == history[-1]
    assert world.undo() and world.undo()
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    assert world.redo() and world.redo() and not world.redo()
    for expected in history[::-1]:
        assert digest(world, region) == expected
        world.undo()
    assert not world.undo()


@pytest.mark.parametrize("keys", [{}, {"graph": {}, "cells": 60}], ids=["lattice", "graph"])
def test_each_brush_does_what_it_says(make_world, keys):
    world = make_world(10, **keys)

    def after(*brushes, at=(20, 20)):
        with world.stroke():
            for brush in brushes:
                world.edit(brush)
        ground = world.terrain.sample(*at)
        assert ground.layer is not None and world.undo()
        return ground

    assert after(b.Raise((20, 20), 30, 3)).height == pytest.approx(13, abs=0.06)
    assert after(b.Lower((20, 20), 30, 3)).height == pytest.approx(7, abs=0.06)
    assert after(b.Raise((20, 20), 8, 3), at=(34, 20)).height == 10
    assert after(b.Flatten((20, 20), 12, 15.5)).height == 15.5
    assert after(b.Raise((20, 20), 20, 6), b.Flatten((30, 20), 30), at=(22, 20)).slope == 0
    assert after(b.Raise((20, 20), 5, 4), b.Smooth((20, 20), 14)).height < 11
    assert after(b.Paint((20, 20), 4, "snow")).layer == "snow"
    middle = world.terrain.parts[Mesher].cell_at(20.5, 20.5)[0]
    assert after(b.SetLevel((20.5, 20.5), 14), at=middle).height == 14
    assert after(b.SetLevel((20.5, 20.5), 14), at=np.add(middle, (2.6, 0))).height == 10
    assert after(s.Plateau(SQUARE, height=25, falloff=10)).height == 25
    assert after({"kind": "biome_area", "points": SQUARE, "biome": "scrub"}).biome == "scrub"
    assert after(s.Road([(0, 20), (40, 20)])).claimed
    assert after(s.Coastline(SQUARE - 50)).water_kind == "sea"
    assert after(s.Lake(SQUARE)).water_kind == "lake"
    wet = after(s.River([(0, 20), (40, 20)], path=True))
    assert (wet.water_kind, wet.river_distance) == ("river", 0) and not list(world.query(hw.River))


def test_history(make_world):
    world = make_world()

    def height():
        return round(float(world.terrain.sample(0, 0).height)) - 2

    one, _ = world.edit(b.Raise((0, 0), 99, 1)), world.edit(b.Raise((0, 0), 99, 2), undoable=False)
    with world.stroke():
        four = world.edit(b.Raise((0, 0), 99, 4))
        with world.stroke():
            world.edit(b.Raise((0, 0), 99, 8))
    assert height() == 15 and world.undo() and height() == 3 and world.redo() and height() == 15
    assert world.revert(four) and not world.revert(four) and height() == 11
    assert world.revert(one) and world.undo() and height() == 2 and not world.undo()
    world.edit(b.Raise((0, 0), 99, 16))
    assert not world.redo() and height() == 18
    last = world.edit(b.Raise((0, 0), 99, 32))
    assert world.undo() and world.revert(last) and not world.redo()
    with pytest.warns(hw.HeadwaterWarning, match="outside the world"):
        world.edit(b.Raise((9000, 0)))


def test_a_bad_edit_changes_nothing(make_world):
    class Faulty(Mound):
        def apply(self, x, z, height):
            raise KeyError("oops")

    world = make_world(plugins=[lambda app: app.add_shape(Faulty)])
    terrain = world.terrain
    for thing, message in (
        (b.Paint((0, 0), 3, "snad"), "Did you mean 'sand'"),
        (b.RemoveLandmark((0, 0)), "no landmark"),
        (b.SetLevel((0, 0), 99_999), "the level must be"),
        (s.Landmark("hut", (0, 0)), "unknown mesh"),
        (Faulty((0, 0), 1.0), "oops"),
        (b.Raise, "not <class"),
        (7, "not 7"),
    ):
        with pytest.raises(hw.HeadwaterError, match=message):
            world.edit(thing)
    with pytest.raises(hw.HeadwaterError, match="there has been no edit 1"):
        world.revert(1)
    with pytest.raises(hw.HeadwaterError, match="radius"):
        b.Raise((0, 0), -1)
    assert world.terrain is terrain and not world.undo()


def test_landmarks_come_and_go_with_their_entities_collision_and_claims(make_world, tmp_path):
    world = make_world(shapes=[s.Landmark("house", (0, 0))])
    world.edit(s.Landmark("pillar", (40, 0), name="new"))
    (house, _), (pillar, _) = world.query(hw.Footprint)
    world.add(pillar, hw.Transform((1, 2, 3)))

    def state():
        hits = world.terrain.raycast([(0, 50, 0), (40, 50, 0)], (0, -1, 0)).entity.tolist()
        assert world.terrain.sample([0, 40], 0).claimed.tolist() == [entity >= 0 for entity in hits]
        assert [entity for entity, _ in world.query(hw.Footprint)] == [
            entity for entity in hits if entity >= 0
        ]
        return hits

    assert state() == [house, pillar]
    world.edit(b.RemoveLandmark((1, 1)))
    world.edit(b.RemoveLandmark((41, 1)))
    assert state() == [-1, -1] and world.undo() and state() == [-1, pillar]
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    assert world.get(pillar, hw.Transform).position.tolist() == [1, 2, 3]
    assert state() == [-1, pillar] and world.undo() and state() == [house, pillar]


@pytest.mark.parametrize("base", WORLDS)
def test_edits_move_no_river(make_world, base):
    world = make_world(base=base)
    river = next(world.query(hw.River))[1]
    x, _, z = river.course[len(river.course) // 3]
    places = np.mgrid[x - 20 : x + 20 : 0.7, z - 20 : z + 20 : 0.7]
    before = world.terrain.sample(*places)
    for thing in (b.Lower((x + 9, z), 25, 6), s.Plateau(SQUARE + np.array([x, z]), 90, 0)):
        world.edit(thing)
        after = world.terrain.sample(*places)
        wet = before.water_kind == "river"
        assert np.abs(after.water_level - before.water_level)[wet].max() < 0.05
        assert np.abs(after.height - before.height).max() > 2


@pytest.mark.parametrize("base", WORLDS)
def test_only_the_chunks_in_reach_are_rebuilt_and_the_old_ground_stays_until_then(make_world, base):
    world = make_world(base=base, workers=0)
    x, z = world.terrain.start[::2]
    world.spawn(hw.Transform(world.terrain.start), hw.Viewer(distance=900))
    world.settle()
    before, batches = shown(world), dict(world.query(hw.GrassBatch))
    world.edit(b.Raise((x, z), 6, 3))
    world.tick()
    assert shown(world) == before and dict(world.query(hw.GrassBatch)) == batches
    world.settle()
    after, now = shown(world), dict(world.query(hw.GrassBatch))
    changed = [block for block in after if after[block] is not before.get(block)]
    assert 1 <= len(changed) <= 4 < len(after) / 3
    assert 0.5 < len(batches.keys() & now.keys()) / len(now) < 1
    roots = np.vstack([batch.positions for batch in now.values()])
    roots = roots[np.abs(roots[:, ::2] - (x, z)).max(axis=1) < 12]
    assert np.abs(world.terrain.sample(roots[:, 0], roots[:, 2]).height - roots[:, 1]).max() < 0.01
    world.undo()
    world.settle()
    assert all(
        np.array_equal(each.positions, before[block].positions) for block, each in shown(world).items()
    )


def test_streaming_through_a_flurry_of_edits_ends_as_a_fresh_world_does(make_world):
    def state(world):
        world.settle()
        grass = sorted(batch.blades.tobytes() for _, batch in world.query(hw.GrassBatch))
        return {
            block: (s.positions.tobytes(), s.layers.tobytes()) for block, s in shown(world).items()
        }, grass

    busy, fresh = (make_world(base="island", plugins=[mounds], workers=2) for _ in range(2))
    busy.spawn(hw.Transform((0, 20, 0)), hw.Viewer(cell_pixels=2))
    for thing in random_things(1, 0, 0, 32):
        for each in (busy, fresh):
            each.edit(thing)
        busy.tick()
        busy.undo()
        busy.settle(0.02)
        busy.redo()
    fresh.spawn(hw.Transform((0, 20, 0)), hw.Viewer(cell_pixels=2))
    ours, theirs = state(busy), state(fresh)
    assert ours[0] == theirs[0] and set(theirs[1]) <= set(ours[1])


def test_a_walker_on_raised_ground_rises_with_it(make_world):
    world = make_world()
    world.spawn(transform := hw.Transform((20, 2, 20)), hw.Walker())
    world.edit(s.Plateau(SQUARE, 25))
    world.tick()
    assert transform.position.tolist() == [20, 25, 20]
    world.undo()
    world.tick(3)
    assert transform.position.tolist() == [20, 2, 20]


def test_a_walker_gets_out_of_a_tree_that_is_put_on_it(make_world):
    world = make_world()
    world.spawn(transform := hw.Transform((0, 2, 0)), walker := hw.Walker())
    world.edit(s.Landmark("great_tree", (0, 0)))
    walker.move = tuple(np.where(transform.position[::2] < 0, -3.0, 3.0))
    world.tick(4)
    assert np.hypot(*transform.position[::2]) > 15


def test_an_edit_uploads_only_its_chunks_and_shows(make_world, offscreen):
    world = make_world(base="island", fields={"plants": 0})
    player = world.spawn(hw.Transform((40, 40, 72)), hw.Camera(pitch=-45), hw.Viewer())
    with offscreen(world, (160, 120)) as camera:
        first, scene = camera.through(player).astype(int), camera.renderer.scene
        held = {slot: each.ground for slot, each in scene._contents.items()}
        world.edit(b.Paint((40, 34), 9, "snow"))
        second = camera.through(player).astype(int)
        assert 1 <= sum(scene._contents[slot].ground is not each for slot, each in held.items()) <= 4
        assert second[60, 80].min() > 170 > first[60, 80].min()
        world.edit(s.Landmark("house", (40, 34)))
        red, _, blue = camera.through(player).astype(int)[56, 80]
        assert red > blue + 40
        assert world.undo() and world.undo()
        assert np.abs(camera.through(player) - first).mean() < 0.5
