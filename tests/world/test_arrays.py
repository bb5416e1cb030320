"""Packed components, seen as objects and as arrays."""

import copy
import dataclasses
import io
import pickle
from dataclasses import dataclass, field

import esper
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import headwater as hw


@hw.packed
@dataclass
class Velocity:
    linear: tuple[float, float, float] = (0.0, 0.0, 0.0)


@hw.packed
@dataclass(slots=True)
class Stats:
    health: int = 10
    alive: bool = True
    heat: np.float32 = 0.1
    team: np.uint8 = 0
    grid: tuple[tuple[int, int], tuple[int, int]] = ((1, 2), (3, 4))


@dataclass
class Bag:
    things: list[str] = field(default_factory=list)


@pytest.fixture
def world(make_world):
    return make_world(cells=8)


def test_a_write_through_either_view_is_seen_by_the_other(world):
    world.spawn(hw.Transform((9, 9, 9)))
    place, speed = hw.Transform((1, 2, 3)), Velocity((1, 0, 0))
    entity, held = world.spawn(place, speed), place.position
    with world.arrays(hw.Transform, Velocity) as (ids, places, speeds):
        assert ids.tolist() == [entity]
        places.position += speeds.linear * 2
        assert place.position.tolist() == [3, 2, 3]
        linear = speeds.linear
        speed.linear = 0, 5, 0
        assert linear.tolist() == [[0, 5, 0]]
        place.position[2] = 7
        places.position[:, 1] = -1
    assert world.get(entity, hw.Transform) is place
    assert held.tolist() == [3, -1, 7]
    assert speed == Velocity((0, 5, 0))


def test_a_position_that_was_replaced_keeps_its_value(world):
    a, b = (world.get(world.spawn(hw.Transform((n, 0, 0))), hw.Transform) for n in (1, 2))
    world.near((0, 0), 1)
    a.position, b.position = b.position, a.position
    assert (a.position[0], b.position[0]) == (2, 1)


def test_each_of_many_has_its_own_copies(world):
    ids = world.spawn_many(1000, hw.Transform((1, 2, 3)), Stats(health=3), Bag(["rope"]))
    assert ids.tolist() == list(range(1, 1001))
    world.get(ids[0], Bag).things.clear()
    world.get(ids[0], hw.Transform).position[0] = 5
    assert (world.get(2, Bag).things, world.get(2, hw.Transform).position[0]) == (["rope"], 1)
    assert world.spawn() == 1001
    with world.arrays(Stats) as (_, stats):
        kinds = [getattr(stats, each.name).dtype for each in dataclasses.fields(Stats)]
        assert kinds == [np.int64, np.bool_, np.float32, np.uint8, np.int64]
        numba.njit(lambda health: health.fill(4))(stats.health)
    assert world.get(1000, Stats) == Stats(health=4)


def test_spawning_and_despawning_in_the_block_is_safe(world):
    ids = world.spawn_many(4, Stats())
    gone = world.get(ids[1], Stats)
    with world.arrays(Stats) as (_, stats):
        world.despawn(ids[1])
        new = world.spawn_many(5000, Stats(health=77))
        with world.arrays(Stats) as (inner, _):
            assert len(inner) == 5003
        stats.health = [1, 2, 3, 4]
    assert [each.health for _, each in world.query(Stats)] == [1, 3, 4, *[77] * len(new)]
    gone.health = -5
    assert min(each.health for _, each in world.query(Stats)) == 1


def test_an_array_that_outlives_its_block_cannot_change_the_world(world):
    entity = world.spawn(Velocity())
    with world.arrays(Velocity) as (_, speeds):
        kept, part = speeds.linear, speeds.linear[0]
    part += 1
    with pytest.raises(ValueError, match="read-only"):
        kept += 1
    with pytest.raises(hw.HeadwaterError, match="after the end"):
        speeds.linear = 3
    assert world.get(entity, Velocity) == Velocity()


def test_nested_blocks_keep_the_writes_of_both(world):
    world.spawn(hw.Transform(), Stats())
    world.spawn(hw.Transform(), Stats(), Velocity())
    with world.arrays(hw.Transform, Stats) as (_, a, _), world.arrays(hw.Transform, Velocity) as (_, b, _):
        outer, inner = a.position, b.position
        outer[:, 0], inner[:, 1] = 1, 2
    assert [each.position.tolist() for _, each in world.query(hw.Transform)] == [[1, 0, 0], [1, 2, 0]]


def test_one_object_on_two_entities_and_in_two_worlds(world, make_world):
    first, second = world.spawn(shared := Stats()), world.spawn(shared)
    with world.arrays(Stats) as (_, stats):
        stats.health[0] = 5
    world.despawn(first)
    assert world.get(second, Stats) is shared and shared.health == 5
    other = make_world(cells=8)
    other.spawn(shared)
    with other.arrays(Stats) as (_, stats):
        stats.health += 1
    assert (shared.health, world.get(second, Stats).health) == (6, 5)


def test_plain_esper_sees_the_same_values(make_world):
    def plugin(app):
        def system(world, dt):
            with world.arrays(Stats) as (_, stats):
                stats.health += 1
            for entity, each in esper.get_component(Stats):
                if each.health == 12:
                    esper.delete_entity(entity)
            esper.create_entity(Stats())

        app.add_system(system)

    world = make_world(cells=8, plugins=[plugin])
    world.tick(4 / 60)
    with world.arrays(Stats) as (ids, stats):
        assert (ids.tolist(), stats.health.tolist()) == ([3, 4], [11, 10])


def test_it_is_still_a_dataclass_and_is_saved(world):
    entity = world.spawn(stats := Stats(3, False, 0.5, 200), Velocity((np.nan, 1, 2)))
    with world.arrays(Stats) as (_, arrays):
        arrays.grid[:, 1, 0] = 9
        world.save(file := io.BytesIO())
    wanted = Stats(3, False, 0.5, 200, ((1, 2), (9, 4)))
    for same in (copy.copy, copy.deepcopy, dataclasses.replace, lambda it: pickle.loads(pickle.dumps(it))):
        assert same(stats) == wanted
    with hw.World.load(io.BytesIO(file.getvalue())) as loaded, loaded.arrays(Stats, Velocity) as (ids, _, v):
        assert (ids.tolist(), loaded.get(entity, Stats)) == ([entity], wanted)
        np.testing.assert_equal(v.linear, [[np.nan, 1, 2]])


def test_mistakes_are_named(world):
    def unknown_field():
        with world.arrays(Stats) as (_, stats):
            stats.helth = 1

    for mistake, message in [
        (lambda: hw.packed(Bag), "Bag.things cannot be packed"),
        (lambda: hw.packed(int), "above @dataclass"),
        (lambda: world.arrays(Bag), "Bag has no arrays"),
        (world.arrays, "one or more"),
        (lambda: Stats(health=1.5), "Stats.health must be a whole number"),
        (lambda: Stats(team=256), "from 0 to 255"),
        (lambda: Velocity((1, 2)), "Velocity.linear must be 3 numbers"),
        (lambda: Velocity("123"), "Velocity.linear must be 3 numbers"),
        (lambda: world.spawn_many(-1), "count must be"),
        (lambda: world.spawn_many(2, Stats), "Stats is a class"),
        (unknown_field, "Did you mean 'health'"),
    ]:
        with pytest.raises(hw.HeadwaterError, match=message):
            mistake()
    assert world.spawn() == 1


@given(st.lists(st.tuples(st.sampled_from("sdrohaec"), st.integers(0, 99)), max_size=40))
def test_any_mix_of_changes_matches_a_plain_dictionary(steps):
    with hw.World(hw.Recipe("blank", cells=2), workers=0) as world:
        model, held, blocks = {}, {}, []
        for value, (what, pick) in enumerate(steps, 1):
            entity = sorted(model)[pick % len(model)] if model else None
            if what == "s" or entity is None:
                model[world.spawn(hw.Transform((value, 0, 0)))] = value
            elif what == "d":
                world.despawn(entity)
                del model[entity]
            elif what == "o":
                world.get(entity, hw.Transform).position, model[entity] = (value, 0, 0), value
                held.pop(entity, None)
            elif what == "h":
                held.setdefault(entity, world.get(entity, hw.Transform).position)[0] = model[entity] = value
            elif what == "e":
                blocks.append((block := world.arrays(hw.Transform), *block.__enter__()))
            elif what == "a" and blocks and entity in blocks[-1][1]:
                blocks[-1][2].position[blocks[-1][1] == entity, 0] = model[entity] = value
            elif what == "c" and blocks:
                blocks.pop()[0].__exit__(None, None, None)
            if what == "r" or blocks:
                assert {e: t.position[0] for e, t in world.query(hw.Transform)} == model
        with world.arrays(hw.Transform) as (ids, places):
            assert dict(zip(ids.tolist(), places.position[:, 0], strict=True)) == model
        assert all(array[0] == model[entity] for entity, array in held.items() if entity in model)


def test_a_write_into_an_objects_array_is_seen_by_an_array_that_is_already_held(make_world):
    world = make_world()
    (entity,) = world.spawn_many(1, hw.Transform(), local=True)
    with world.arrays(hw.Transform) as (_, place):
        positions, own = place.position, world.get(entity, hw.Transform).position
        own[0] = 4
        positions += 1
    own[1] = 7
    assert world.get(entity, hw.Transform).position.tolist() == [5, 7, 1]
