import sys
from dataclasses import dataclass

import esper
import numpy as np
import pytest

import headwater as hw
from headwater import fields as f
from tests import oracles

GREETER = "def {}(app):\n    app.add_action('greet', 'G')\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in (getattr(module, "__file__", None) or ""):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("function", "source", "name"),
    [
        ("plugin", "greeter", "greeter"),
        ("greeter", "greeter", "greeter"),
        ("setup", "greeter:setup", "setup"),
        ("plugin", "{}/greeter.py", "greeter"),
        ("setup", "{}/greeter.py:setup", "setup"),
    ],
)
def test_a_plugin_comes_from_a_module_or_a_file(make_world, folder, function, source, name):
    (folder / "greeter.py").write_text(GREETER.format(function))
    world = make_world(plugins=[source.format(folder), f"greeter:{function}"])  # twice is once
    assert world.registry.owners["action", "greet"] == name


def test_a_recipe_names_a_plugin_beside_it_whose_preset_is_its_base(folder):
    (folder / "é mods").mkdir()
    (folder / "é mods/json.py").write_text(
        "import headwater as hw\ndef plugin(app):\n"
        "    app.add_preset('mesa', hw.Recipe('blank', fields={'height': 70}))"
    )
    (folder / "world.toml").write_text('base = "mesa"\nplugins = ["é mods/json.py"]', encoding="utf-8")
    with hw.World(folder / "world.toml") as world:
        assert world.terrain.sample(0, 0).height == 70
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import no_such_thing", r"faulty\.py' failed to import.*no_such_thing(?s:.*)faulty\.py\", line 1"),
        ("def plugin(app:\n", r"failed to import: SyntaxError.*line 1"),
        ("x = 1", "no function called 'plugin' or 'faulty'"),
        (
            "def plugin(app):\n    app.add_system(print, phase='simulat')",
            r"'faulty'.*'simulate'(?s:.*)line 2",
        ),
        ("def plugin(app):\n    app.add_action('jump', 'J')", "'faulty'.*taken by plugin 'core'"),
        ("def plugin(app):\n    app.require('nowhere')", "'faulty'.*unknown plugin 'nowhere'"),
        ("def plugin(app):\n    app.require('faulty')", "require each other: faulty → faulty"),
        (
            "def plugin(app):\n    app.add_system(bad)\ndef bad(w, dt):\n    {}[1]",
            r"'bad' of plugin 'faulty'(?s:.*)line 4",
        ),
    ],
)
def test_a_faulty_plugin_is_named_with_its_own_traceback(make_world, folder, code, message):
    (folder / "faulty.py").write_text(code)
    with pytest.raises(hw.HeadwaterError, match=message) as caught:
        make_world(plugins=[folder / "faulty.py"]).tick()
    assert "schedule.py" not in str(caught.value)


def test_a_required_plugin_runs_first_and_once(make_world):
    ran = []

    def base(app):
        ran.append("base")

    def game(app):
        app.require(base)
        app.require("core")
        ran.append("game")

    make_world(plugins=[game, base])
    assert ran == ["base", "game"]


@dataclass
class Rules:
    lives: int = 3
    names: tuple[str, ...] = ()


def arcade(app):
    app.add_settings(Rules)


def test_settings_are_typed_and_saved(make_world, tmp_path):
    assert make_world(plugins=[arcade]).resource(Rules) == Rules()
    world = make_world(plugins=[arcade], settings={"arcade": {"lives": "5", "names": ["a"]}})
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    assert world.resource(Rules) == Rules(5, ("a",))
    for settings, message in (
        ({"arcade": {"lives": "many"}}, r"settings\.arcade: lives.*integer"),
        ({"arcade": {"live": 1}}, "Did you mean 'lives'"),
        ({"arcad": {}}, "Did you mean 'arcade'"),
    ):
        with pytest.raises(hw.HeadwaterError, match=message):
            make_world(plugins=[arcade], settings=settings)


def test_an_esper_processor_is_a_system(make_world):
    class Drain(esper.Processor):
        def process(self, dt):
            for _, rules in esper.get_component(Rules):
                rules.lives -= dt

    class Spawn(esper.Processor):
        def process(self):
            esper.create_entity(hw.Transform())

    world = make_world(plugins=[lambda app: (app.add_system(Drain()), app.add_system(Spawn))])
    entity = world.spawn(Rules())
    world.tick(1)
    assert world.get(entity, Rules).lives == pytest.approx(2)
    assert len(list(world.query(hw.Transform))) == 60


def test_a_numpy_node_gives_what_the_built_in_ones_do_and_runs_once_a_job(make_world):
    calls = []

    def scaled(a, b, by=1.0):
        calls.append(a.size)
        return (a + b) * by

    formula = "20 + mask(threshold(x, -20), warp({}, 9 * noise(50, seed='w'), 0))"
    inner = "scaled(scaled(noise(30, seed='n'), 1), z / 50, by=3)", "(noise(30, seed='n') + 1 + z / 50) * 3"
    own, plain = (
        make_world(formula.format(each), plugins=[lambda app: app.add_node(scaled)]) for each in inner
    )
    region = (-60, -60, 60, 60)
    assert oracles.digest(own.terrain.mesh(region)) == oracles.digest(plain.terrain.mesh(region))
    assert calls.count(38 * 38) == 2 * 4  # two calls, for each of four chunks with its halo
    graph = make_world(f.call("scaled", f.x, 4, by=2), plugins=[lambda app: app.add_node(scaled)])
    assert graph.terrain.sample(1, 1).height == pytest.approx(10)


def test_a_node_that_returns_the_wrong_shape_is_named(make_world):
    with pytest.raises(hw.HeadwaterError, match=r"node 'short'.*a number for each"):
        make_world("short(x)", plugins=[lambda app: app.add_node(lambda x: x[:2], "short")]).terrain.sample(
            0, 0
        )


def test_a_layer_shows_in_queries_keeps_grass_off_and_takes_its_own_plants(make_world):
    def volcano(app):
        app.add_layer(hw.Layer("ash", color="#202020", weight="threshold(x, 0)"))
        app.add_scatter(hw.Scatter("cinder", mesh="stone", spacing=1, layers="ash"))

    terrain = make_world(fields={"plants": 1}, plugins=[volcano]).terrain
    assert terrain.sample([-9, 9], 0).layer.tolist() == ["grass", "ash"]
    mesh, props = terrain.mesh((5, 5, 9, 9)), terrain.instances((-20, -9, 20, 9))
    assert mesh.layer_names[-1] == "ash" and (mesh.layers[:, -1] == 1).all()
    assert np.allclose(mesh.colors, 32 / 255)
    assert props["grass"].positions[:, 0].max() < 0 and props["cinder"].positions[:, 0].min() > -2


@dataclass(frozen=True)
class Mound:
    at: tuple[float, float]
    height: float = 5.0

    @property
    def bounds(self):
        return self.at[0] - 20, self.at[1] - 20, self.at[0] + 20, self.at[1] + 20

    def apply(self, x, z, height):
        return height + self.height * np.clip(2 - np.hypot(x - self.at[0], z - self.at[1]) / 10, 0, 1)


def mounds(app):
    app.add_shape(Mound)


def test_a_shape_changes_the_ground_without_a_seam_and_is_saved(make_world, tmp_path):
    world = make_world(plugins=[mounds], shapes=[{"kind": "mound", "at": [0, 0]}, Mound((3, 0), 1.0)])
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    assert world.terrain.sample([1, 40], 0).height.tolist() == [8, 2]
    assert oracles.open_edges_inside(world.terrain.mesh((-40, -40, 40, 40)), (-35, -35, 35, 35)) == 0
    with pytest.raises(hw.HeadwaterError, match="shape 'mound' of plugin 'mounds'"):
        hw.World.load(tmp_path / "a.hws")
    with pytest.raises(hw.HeadwaterError, match=r"shapes\[0\].*Did you mean 'mound'"):
        make_world(plugins=[mounds], shapes=[{"kind": "mond"}])
    with pytest.raises(hw.HeadwaterError, match=r"shapes\[0\]: at"):
        make_world(plugins=[mounds], shapes=[{"kind": "mound"}])


def test_a_replaced_biome_keeps_its_place(make_world):
    world = make_world(
        plugins=[lambda app: app.replace_biome(hw.Biome("meadow", grass="#ff0000", dry_grass="#ff0000"))]
    )
    assert next(iter(world.registry.biomes)) == "meadow"
    assert world.terrain.mesh((0, 0, 4, 4)).colors[:, 0].min() > 0.95
