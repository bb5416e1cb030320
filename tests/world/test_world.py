import gc
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path

import esper
import numpy as np
import pytest

import headwater as hw


@dataclass
class Tag:
    value: int = 0


@dataclass
class Other:
    pass


def test_components_come_and_go(make_world):
    world = make_world()
    entity = world.spawn(Tag(1))
    world.add(entity, Other(), Tag(2))
    assert list(world.query(Other, Tag)) == [(entity, Other(), Tag(2))]
    assert world.remove(entity, Other) == Other()
    assert world.has(entity, Tag)
    assert (world.try_get(entity, Other), world.remove(entity, Other), list(world.query(Other))) == (
        None,
        None,
        [],
    )
    with pytest.raises(hw.HeadwaterError, match="has no Other"):
        world.get(entity, Other)
    world.despawn(entity)
    world.despawn(entity)
    with pytest.raises(hw.HeadwaterError, match="despawned"):
        world.add(entity, Tag())
    with pytest.raises(hw.HeadwaterError, match="not in a list"):
        world.spawn([Tag(), Other()])
    with pytest.raises(hw.HeadwaterError, match="is a class"):
        world.spawn(Tag)


def test_a_query_is_in_id_order_and_skips_what_is_despawned_inside_it(make_world):
    world = make_world()
    entities = [world.spawn() for _ in range(100)]
    for entity in reversed(entities):
        world.add(entity, Tag())
    seen = []
    for entity, _ in world.query(Tag):
        seen.append(entity)
        world.despawn(entity + 1)
    assert seen == entities[::2]


def test_phases_run_in_order_and_simulate_takes_fixed_steps(make_world):
    calls = []

    def plugin(app):
        for phase in ("cull", "simulate", "input", "simulate"):
            app.add_system(lambda world, dt, phase=phase: calls.append((phase, dt)), phase=phase)

    world = make_world(plugins=[plugin])
    world.tick(0.04)
    assert calls == [("input", 0.04), *[("simulate", 1 / 60)] * 4, ("cull", 0.04)]
    for _ in range(144):
        world.tick(0.96 / 144)
    assert world.time == 1
    world.paused = True
    world.tick(1)
    world.paused = False
    world.settle()
    assert world.time == 1


def test_every_system_reads_every_event_once(make_world):
    heard = {"input": [], "simulate": [], "cull": []}

    def plugin(app):
        for phase, log in heard.items():
            app.add_system(lambda world, dt, log=log: log.extend(world.events(Tag)), phase=phase)
        app.add_system(lambda world, dt: world.emit(Tag(round(world.time * 60))))

    world = make_world(plugins=[plugin])
    for dt in (0.001, 0.05, 0.001, 0.001, 1 / 60):
        world.tick(dt)
    assert world.events(Tag) == [Tag(3)]
    world.tick(0)
    assert world.events(Tag) == []
    steps = [Tag(step) for step in range(4)]
    assert heard == {"input": steps, "simulate": steps[:3], "cull": steps}


def test_a_press_reaches_exactly_one_step(make_world):
    steps = []

    def plugin(app):
        app.add_action("wave", "E")
        app.add_system(lambda world, dt: steps.append(world.resource(hw.Input).pressed("wave")))

    world = make_world(plugins=[plugin])
    world.resource(hw.Input).press("wave")
    world.resource(hw.Input).release("wave")
    for dt in (0.001, 0.001, 0.001, 0.05):
        world.tick(dt)
    assert steps == [True, False, False]


def test_plugins_add_resources_and_replace_or_disable_systems(make_world):
    def plugin(app):
        app.add_resource(Tag(5))
        app.disable("movement")
        app.replace_system("streaming", lambda world, dt: setattr(world.resource(Tag), "value", 6))

    world = make_world(plugins=[plugin])
    entity = world.spawn(hw.Transform((0, 50, 0)), hw.Walker(), hw.Viewer())
    world.tick(1)
    assert world.resource(Tag).value == 6
    assert world.get(entity, hw.Transform).position[1] == 50
    assert not list(world.query(hw.Chunk))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda app: app.add_system(print, phase="simulation"), "Did you mean 'simulate'"),
        (lambda app: app.add_system(print, name="lod"), "taken by plugin 'core'"),
        (lambda app: app.disable("culing"), "Did you mean 'culling'"),
        (lambda app: 1 / 0, "ZeroDivisionError"),
        (lambda app: app.add_system(lambda world, dt: {}[1], name="lookup"), "KeyError"),
        (lambda app: app.add_system(lambda world, dt: world.tick()), "inside a system"),
    ],
)
def test_a_faulty_plugin_is_named(make_world, body, message):
    def faulty(app):
        body(app)

    with pytest.raises(hw.HeadwaterError, match=f"plugin 'faulty'.*{message}"):
        make_world(plugins=[faulty]).tick()


def test_plain_esper_calls_in_a_tick_see_this_world(make_world):
    seen = []

    def through_esper(world, dt):
        seen.append([tag.value for _, tag in esper.get_component(Tag)])
        esper.delete_entity(world.spawn(Other()))
        esper.create_entity(Tag(9))
        seen.append([tag.value for _, tag in world.query(Tag)])

    world = make_world(plugins=[lambda app: app.add_system(through_esper)])
    world.spawn(Tag(1))
    assert len(list(world.query(Tag))) == 1
    world.tick()
    assert seen == [[1], [1, 9]]
    assert not list(world.query(Other))
    assert (esper.current_world, esper.get_component(Tag)) == ("default", [])


def test_two_worlds_share_nothing_and_closing_stops_the_workers():
    threads, contexts = threading.active_count(), esper.list_worlds()
    with hw.World("blank", workers=2) as a, hw.World("blank", workers=2) as b:
        assert a.spawn(Tag(), hw.Transform(), hw.Viewer()) == b.spawn(Other()) == 1
        a.settle()
        b.tick()
        assert list(a.query(hw.Chunk))
        assert not list(b.query(hw.Chunk))
        assert threading.active_count() > threads
    assert (threading.active_count(), esper.list_worlds()) == (threads, contexts)
    with pytest.raises(hw.HeadwaterError, match="closed"):
        a.tick()


def test_a_server_never_imports_pyglet():
    code = (
        "import sys, headwater as hw; assert 'numba' not in sys.modules; from headwater import *; "
        "World('blank').tick(); print('pyglet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_fifty_worlds_leave_nothing_behind(sweep, tmp_path):
    def visit(seed):
        with hw.World(hw.Recipe("wilds", cells=96, seed=seed), workers=2) as world:
            world.spawn(hw.Transform(world.terrain.start), hw.Walker(), hw.Viewer(plants=0.1))
            world.edit(hw.brushes.Raise((0, 0)))
            world.tick(0.1)
            world.settle()
            world.save(tmp_path / "visit.hws")
            return [weakref.ref(each) for each in (world, world.terrain, world.terrain.provider.pipeline)]

    def held():
        gc.collect()
        files = len(list(Path("/dev/fd").glob("*")))
        return len(gc.get_objects()), threading.active_count(), len(esper.list_worlds()), files

    visit(0), visit(1)
    before = held()
    references = [each for seed in sweep(range(50), 10) for each in visit(seed)]
    after = held()
    assert not any(each() for each in references)
    assert (np.subtract(after, before) <= (1000, 0, 0, 0)).all(), (before, after)


def test_a_restore_frees_the_world_that_it_replaces(make_world, tmp_path):
    world = make_world()
    world.spawn(hw.Transform(), hw.Viewer(plants=0))
    world.settle()
    world.save(tmp_path / "a.hws")
    gc.collect()  # which makes it old, as any world that has been played is
    held = [weakref.ref(each) for each in (world.state, world.terrain.provider)]
    held += [weakref.ref(surface) for _, surface in world.query(hw.Surface)]
    world.restore(tmp_path / "a.hws")
    assert len(held) > 2 and not any(each() for each in held)
