import subprocess
import sys
import warnings
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest

import headwater as hw
from tests import oracles
from tests.world.snapshots import busy_game


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.hws"


def load(path, *plugins, **options):
    with hw.World.load(path, plugins=plugins, workers=0, **options) as world:
        return world


@pytest.mark.seeds(3)
@pytest.mark.full
def test_a_thousand_ticks_after_loading_equal_a_thousand_without(seed, path):
    with hw.World("continent", seed=seed, plugins=[busy_game.plugin], workers=2) as world:
        world.resource(hw.Input).press("forward")
        busy_game.play(world, 301)
        world.resource(hw.Input).tap("jump")
        with warnings.catch_warnings(action="error"):
            world.save(path)
        busy_game.play(world, 1000)
        assert any("AreaLeft" in line or "Water" in line for line in world.resource(busy_game.Diary).lines)
        expected = busy_game.digest(world)
    assert (
        subprocess.check_output([sys.executable, busy_game.__file__, path, "0"], text=True).strip()
        == expected
    )


def test_an_untouched_continent_is_small_and_comes_back_to_the_bit(continent, path):
    continent.save(path)
    assert path.stat().st_size < 1_000_000
    loaded, region = load(path), oracles.square(*continent.terrain.start[::2], 70)
    assert oracles.digest(loaded.terrain.mesh(region)) == oracles.digest(continent.terrain.mesh(region))
    digests = [oracles.instances_digest(world.terrain.instances(region)) for world in (continent, loaded)]
    assert digests[0] == digests[1]
    for (a, river), (b, other) in zip(continent.query(hw.River), loaded.query(hw.River), strict=True):
        assert a == b and np.array_equal(river.course, other.course)


def test_the_land_stays_when_biomes_and_rules_change(make_world, path):
    def meddle(app):
        app.replace_biome(hw.Biome("meadow", detail="9 * noise(20)"))
        app.rules["tree.oak"] = app.rules["tree.oak"].changed(density=0)

    fields = {"plants": 1, "grove": 1, "detail_scale": 1}
    world, region = make_world("9 * fbm(99)", fields=fields, water_fraction=0.3, cells=99), (-60, -60, 60, 60)
    world.save(path)
    loaded = load(path, meddle)
    assert oracles.digest(loaded.terrain.mesh(region)) == oracles.digest(world.terrain.mesh(region))
    assert (
        len(loaded.terrain.instances(region)["tree.oak"])
        == len(world.terrain.instances(region)["tree.oak"])
        > 0
    )


def test_ids_stay_valid_and_are_never_given_out_again(make_world, path):
    world = make_world()
    first, gone, bare = world.spawn(hw.Walker()), world.spawn(hw.Walker()), world.spawn()
    world.despawn(gone)
    world.despawn(world.spawn())
    world.save(path)
    made = []
    with hw.World.load(
        path, plugins=[lambda app: app.add_system(lambda *_: made.append(esper.create_entity()))]
    ) as loaded:
        assert (loaded.has(first, hw.Walker), loaded.has(gone), loaded.has(bare)) == (True, False, True)
        assert loaded.spawn() == 5
        loaded.tick()
        assert made == [6]


@pytest.mark.parametrize("ticks", [0, 1])
def test_set_up_happens_once_wherever_the_save_falls(make_world, path, ticks):
    seen = []

    def game(app):
        app.add_system(lambda world, dt: seen.extend(event.loaded for event in world.events(hw.Started)))

    world = make_world(plugins=[game])
    world.tick(ticks / 60)
    world.save(path)
    load(path, game).save(path)
    with hw.World.load(path, plugins=[game]) as loaded:
        loaded.tick(1)
    assert seen == [False, True]


@dataclass
class Score:
    points: int = 0


def scoring(app):
    app.add_component(Score, name="scoring.score")
    app.add_resource(Score(), name="scoring.best")
    app.add_mesh("flag", hw.Mesh.box((1, 1, 1)))
    app.add_scatter(hw.Scatter("flag"))


def test_an_absent_plugins_data_is_kept_and_written_back(make_world, path):
    world = make_world(plugins=[scoring])
    entities = [world.spawn(Score(n)) for n in range(3)]
    world.resource(Score).points = 99
    world.save(path)
    with pytest.warns(hw.HeadwaterWarning) as caught:
        without = load(path)
    assert "scoring.score of plugin 'scoring'" in str(caught[0].message) and "flag" in str(caught[1].message)
    without.despawn(entities[1])
    without.save(path)
    again = load(path, scoring)
    assert list(again.query(Score)) == [(entities[0], Score(0)), (entities[2], Score(2))]
    assert again.resource(Score) == Score(99)


def test_a_model_whose_mesh_has_gone_is_a_box(make_world, path):
    world = make_world(plugins=[lambda app: app.add_mesh("hut", hw.Mesh.box((4, 4, 4)), variants=3)])
    world.spawn(hw.Transform((0, 2, 0)), hw.Model("hut", 2), hw.Collider(mesh="hut"))
    world.save(path)
    with pytest.warns(hw.HeadwaterWarning, match="stand in: hut$"):
        loaded = load(path)
    assert len(loaded.terrain.meshes("hut")) == 3
    assert loaded.terrain.raycast((0, 9, 0), (0, -1, 0)).kind == "entity"


def test_a_plugin_that_is_new_to_a_snapshot_sets_itself_up_once(make_world, path):
    seen = []

    def listener(name):
        def plugin(app):
            app.add_system(
                lambda w, dt: seen.extend((name, e.loaded) for e in w.events(hw.Started)), name=name
            )

        plugin.__name__ = name
        return plugin

    world = make_world(plugins=[listener("old")])
    world.tick()
    world.save(path)
    for _ in range(2):
        seen.append("load")
        with hw.World.load(path, plugins=[listener("old"), listener("new")]) as loaded:
            loaded.tick()
            loaded.save(path)
    old, new = ("old", True), ("new", True)
    assert seen == [("old", False), "load", old, ("new", False), new, "load", old, new]


def tilting(rise):
    def tilt(app):
        app.add_node(lambda x: 9 + rise + x / 1000, name="ramp")

    return tilt


def test_ground_that_needs_an_absent_plugin_or_would_differ_is_refused(make_world, path):
    make_world("ramp(x)", plugins=[tilting(0)]).save(path)
    with pytest.raises(hw.HeadwaterError, match="node 'ramp' of plugin 'tilt', which is absent"):
        load(path)
    assert load(path, tilting(0.005)).time == 0
    with pytest.raises(hw.HeadwaterError, match=r"would now differ.*check_ground"):
        load(path, tilting(0.02))
    assert load(path, tilting(5), check_ground=False).terrain.sample(0, 0).height == pytest.approx(14)


def test_loading_never_runs_code_that_the_snapshot_names(path, tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("def plugin(app):\n    open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with hw.World(hw.Recipe("blank", plugins=["trap.py"])) as world:
        world.save(path)
    (tmp_path / "ran").unlink()
    del sys.modules["trap"]
    load(path)
    assert "trap" not in sys.modules and not (tmp_path / "ran").exists()


def test_migrations_run_in_turn_and_a_missing_one_is_named(make_world, path):
    @dataclass
    class Later:
        share: float
        notes: list[str] = field(default_factory=list)

    def later(**options):
        return lambda app: app.add_component(Later, name="scoring.score", **options)

    world = make_world(plugins=[lambda app: app.add_component(Score, name="scoring.score")])
    entity = world.spawn(Score(50))
    world.save(path)
    steps = {1: lambda old: {"percent": old["points"]}, 2: lambda old: {"share": old["percent"] / 100}}
    newer = load(path, later(version=3, migrations=steps))
    assert newer.get(entity, Later) == Later(0.5)
    with pytest.raises(hw.HeadwaterError, match=r"no longer has the field 'points'.*migration"):
        load(path, later())
    with pytest.raises(hw.HeadwaterError, match="no migration from version 2"):
        load(path, later(version=3, migrations={1: steps[1]}))
    newer.save(path)
    with pytest.raises(hw.HeadwaterError, match="saved at version 3"):
        load(path, later())


def test_saving_warns_of_waiting_events_that_are_not_registered(make_world, path):
    world = make_world()
    world.emit(Score())
    with pytest.warns(hw.HeadwaterWarning, match="events of Score: register them with app.add_event"):
        world.save(path)


def test_a_system_saves_and_restores_at_the_end_of_its_tick(make_world, path):
    def game(app):
        def count(world, dt):
            world.resource(Score).points += 1
            if world.resource(hw.Input).pressed("jump"):
                world.save(path)
            if world.resource(hw.Input).pressed("back"):
                world.restore(path)

        app.add_resource(Score)
        app.add_system(count)

    world = make_world(plugins=[game])
    world.resource(hw.Input).tap("back")
    with pytest.warns(hw.HeadwaterWarning, match="cannot load"):
        world.tick()
    world.resource(hw.Input).tap("jump")
    world.tick(0.5)
    assert world.events(hw.Saved) == [hw.Saved(str(path))]
    world.tick(5)
    world.resource(hw.Input).tap("back")
    world.tick()
    world.tick()
    assert world.resource(Score).points == round(world.time * 60) == 32


def test_a_world_whose_plugin_has_raised_can_still_be_saved(make_world, path):
    broken = []

    def fragile(app):
        app.add_node(lambda x: x[broken and "x"] if broken else x * 0 + 5, name="ground")
        app.add_system(lambda world, dt: 1 / 0, name="divide")

    world = make_world("ground(x)", plugins=[fragile])
    entity = world.spawn(hw.Transform((1, 2, 3)))
    with pytest.raises(hw.HeadwaterError, match="'divide' of plugin 'fragile'"):
        world.tick()
    broken.append(True)
    with pytest.warns(hw.HeadwaterWarning, match="no fingerprint"):
        world.save(path)
    broken.clear()
    assert load(path, fragile).get(entity, hw.Transform).position.tolist() == [1, 2, 3]
