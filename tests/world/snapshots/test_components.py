"""Whatever saves also loads, with everything in it."""

import enum
import subprocess
import sys
import threading
import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import esper
import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headwater as hw
from headwater.world.snapshots import container
from tests.world.snapshots.test_values import VALUES, Colour, Item, Spot, Trait, exactly

pytestmark = pytest.mark.filterwarnings("error::headwater.HeadwaterWarning")


@dataclass
class Health:
    points: int

    def __post_init__(self):
        if self.points <= 0:
            raise ValueError("must be born alive")
        self._most = self.points


@dataclass
class Tags:
    names: Any

    def __post_init__(self):
        self._lock = threading.Lock()
        self.names = self.names.split(",")


@dataclass
class Held:
    value: Item | Colour | Trait | Spot | hw.Transform | Health | Any


@dataclass
class Loose:
    value: Item | Colour | Trait | Spot | Any = None


class Team(enum.Enum):
    RED = 1
    BLUE = 2


class Metres(NamedTuple("Length", [("value", float)])):
    def __new__(cls, feet):
        return super().__new__(cls, feet * 0.3048)


class Checked(pydantic.BaseModel):
    level: int = 1


def game(app):
    for cls in (Health, Tags, Held):
        app.add_component(cls)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.hws"


@pytest.fixture
def world(make_world):
    return make_world(cells=16, plugins=[game], workers=0)


def reloaded(world, path, *plugins):
    world.save(path)
    return hw.World.load(path, plugins=plugins or [game], workers=0)


def test_checks_and_conversions_of_input_are_not_applied_to_saved_values(world, path):
    dead, place = Health(5), hw.Transform()
    dead.points, place.position[1], place.rotation[:] = 0, np.nan, 0
    a, b = (
        world.spawn(dead, Tags("a,b"), Held(place), Metres(10)),
        world.spawn(Held([dead]), Checked(level=3)),
    )
    loaded = reloaded(world, path)
    assert vars(loaded.get(a, Health)) == vars(loaded.get(b, Held).value[0]) == {"points": 0, "_most": 5}
    assert loaded.get(a, Tags).names == ["a", "b"] and loaded.get(a, Tags)._lock.acquire()
    assert exactly(loaded.get(a, Held).value.position) == exactly(np.array([0, np.nan, 0]))
    assert (loaded.get(a, Metres), loaded.get(b, Checked)) == ((3.048,), Checked(level=3))


def test_a_save_stops_if_loading_could_not_make_an_attribute_again(make_world, path):
    @dataclass
    class Guarded:
        points: int

        def __post_init__(self):
            assert self.points > 0
            self._lock = threading.Lock()

    world = make_world(cells=4, plugins=[lambda app: app.add_component(Guarded)])
    world.spawn(guarded := Guarded(1))
    world.save(path)
    before, guarded.points = path.read_bytes(), 0
    with pytest.raises(hw.HeadwaterError, match=r"Guarded\._lock cannot be saved.*__post_init__ refuses"):
        world.save(path)
    assert path.read_bytes() == before


def test_what_a_newer_class_derives_is_derived(world, path):
    @dataclass
    class Later:
        points: int
        double: int = field(init=False, default=0)

        def __post_init__(self):
            self.double, self._half = 2 * self.points, self.points / 2

    entity = world.spawn(Health(5))
    loaded = reloaded(world, path, lambda app: app.add_component(Later, name="game.Health"))
    assert vars(loaded.get(entity, Later)) == {"points": 5, "double": 10, "_half": 2.5, "_most": 5}


def test_private_attributes_come_back_and_a_cycle_through_one_is_cut(world, path):
    parent, child = Held(None), Held(1)
    parent.value, child._parent, child._seen, child._sprite = [child], parent, {3}, print
    entity = world.spawn(parent)
    assert vars(reloaded(world, path).get(entity, Held).value[0]) == {"value": 1, "_seen": {3}}


def test_a_shape_of_a_plugin_may_convert_its_input(make_world, path):
    @dataclass
    class Mound:
        size: Any
        bounds = -9, -9, 9, 9

        def __post_init__(self):
            self.size = float(self.size.removesuffix(" m"))

        def apply(self, x, z, height):
            return height + self.size

    def mounds(app):
        app.add_shape(Mound)

    world = make_world(5, cells=32, plugins=[mounds], shapes=[Mound("3 m")])
    assert reloaded(world, path, mounds).terrain.sample(0, 0).height == pytest.approx(8)


@pytest.mark.parametrize(
    "find",
    [
        lambda world, kind: world.get(1, kind),
        lambda world, kind: next(world.query(kind))[1],
        lambda world, kind: world.remove(1, kind),
        lambda world, kind: esper.get_component(kind)[0][1],
        lambda world, kind: esper.try_component(1, kind),
        lambda world, kind: esper.remove_component(1, kind),
    ],
)
def test_unregistered_components_come_back_however_their_class_is_first_named(world, path, find):
    components = (
        Loose(Item(2)),
        Team.BLUE,
        "goblin",
        {"gold": 3},
        hw.Settlement("Émile's", (1.0, 2.0, 3.0), 9.0),
    )
    world.spawn(*components)
    loaded = reloaded(reloaded(world, path), path)  # the first is saved again with none of them named
    with loaded.state.entities.active():
        assert tuple(find(loaded, type(each)) for each in components) == components


def test_what_is_done_before_a_class_is_named_is_not_undone_by_naming_it(world, path):
    gone, replaced, same = (world.spawn(Loose(n)) for n in range(3))
    loaded = reloaded(world, path)
    loaded.despawn(gone)
    new = loaded.spawn(Loose(3))
    loaded = reloaded(loaded, path)
    loaded.add(replaced, Loose(9))
    expected = [(replaced, Loose(9)), (same, Loose(2)), (new, Loose(3))]
    assert list(loaded.query(Loose)) == list(reloaded(loaded, path).query(Loose)) == expected


def test_a_class_that_is_never_named_is_never_made(world, path, monkeypatch):
    world.spawn(Loose(1))
    world.save(path)
    monkeypatch.setattr(Loose, "__post_init__", lambda _: pytest.fail("it was made"), raising=False)
    monkeypatch.setattr(Loose, "value", property(fset=lambda *_: pytest.fail("it was made")))
    with hw.World.load(path, plugins=[game]) as loaded:
        loaded.tick()
        loaded.save(path)
    assert [table["name"] for table in container.read(path)["components"]] == [f"{__name__}.Loose"]


def test_a_scripts_class_is_found_when_the_script_is_imported(tmp_path):
    (tmp_path / "quest.py").write_text(
        "import dataclasses, headwater as hw\n"
        "@dataclasses.dataclass\nclass Goal:\n    step: int\n"
        "if __name__ == '__main__':\n"
        "    with hw.World(hw.Recipe('blank', cells=4)) as w:\n        w.spawn(Goal(7)), w.save('a.hws')\n"
    )
    subprocess.run([sys.executable, "quest.py"], cwd=tmp_path, check=True)
    code = (
        "import sys, headwater as hw; w = hw.World.load('a.hws'); print('quest' in sys.modules); "
        "import quest; print(w.get(1, quest.Goal))"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert said.split() == ["False", "Goal(step=7)"]


def test_data_that_no_longer_fits_is_kept_until_the_class_is_registered_with_a_migration(world, path):
    @dataclass
    class Changed:
        amount: int

    Changed.__qualname__ = "Loose"
    entity = world.spawn(Loose(4))
    loaded = reloaded(world, path)
    with pytest.warns(hw.HeadwaterWarning, match="Loose do not fit.*no longer has the field 'value'"):
        assert not loaded.has(entity, Changed)
    migrations = {1: lambda old: {"amount": old["value"]}}
    later = reloaded(loaded, path, lambda app: app.add_component(Changed, version=2, migrations=migrations))
    assert later.get(entity, Changed) == Changed(4)


def test_an_unregistered_component_that_cannot_be_encoded_is_left_out_alone_and_aloud(world, path):
    _, good = world.spawn(Loose(print)), world.spawn(Loose(1))
    with pytest.warns(hw.HeadwaterWarning, match="without 1 of its components of .*Loose: the field 'value'"):
        loaded = reloaded(world, path)
    assert list(loaded.query(Loose)) == [(good, Loose(1))]


def test_a_class_can_be_left_out_on_purpose(make_world, path):
    world = make_world(cells=4, plugins=[lambda app: app.add_component(Loose, save=False)])
    first, _ = world.spawn(Loose(1), Team.RED), world.spawn(Loose(print))
    loaded = reloaded(world, path)
    assert (list(loaded.query(Loose)), loaded.get(first, Team)) == ([], Team.RED)


def test_a_tint_that_was_saved_out_of_range_opens_as_it_was_drawn(world, path):
    entities = [world.spawn(hw.Model("rock", tint=tint)) for tint in ((1.0, 0.5, 0.25), "#ff0000")]
    world.get(entities[0], hw.Model).tint = 5.0, -1.0, 0.5
    world.save(path)
    document = container.read(path)
    document["components"][0]["version"] = 1
    container.write(path, document)
    assert [model.tint for _, model in hw.World.load(path).query(hw.Model)] == [(2, 0, 0.5), "#ff0000"]


KINDS = (
    *(Health, Tags, Held, Loose, Team, hw.Transform),
    *(hw.Settlement, hw.Road, hw.Plot, hw.Footprint, hw.Crowd, hw.Lake),
)
PLACES = st.tuples(st.integers(-20, 20), st.integers(-20, 20))


def changed(component, **attributes):
    vars(component).update(attributes)
    return component


COMPONENTS = st.one_of(
    st.builds(changed, st.builds(Health, st.integers(1, 9)), points=st.integers(-3, 3)),
    st.builds(Tags, st.text()),
    st.builds(changed, st.builds(Held, VALUES), _secret=VALUES),
    st.builds(Loose, VALUES),
    st.sampled_from(Team),
    st.builds(lambda y: Held(hw.Transform.many([(0, y, 0)], [(0, 0, 0, 1)], [(1, 1, 1)])[0]), st.floats()),
    st.builds(hw.Settlement, st.text(), st.tuples(st.floats(), st.floats(), st.floats()), st.floats()),
    st.builds(hw.Road, st.just(np.eye(3)), st.floats(), st.text()),
    st.builds(hw.Crowd, st.lists(PLACES), st.integers(0, 9)),
)
SHAPES = st.one_of(
    st.builds(hw.brushes.Raise, PLACES, st.just(8), st.integers(1, 3)),
    st.builds(lambda at: hw.shapes.Road([at, (25, 25)]), PLACES),
    st.builds(lambda at: hw.shapes.Crowd([at, (25, 25)]), PLACES),
    st.builds(lambda at: hw.shapes.Settlement(position=at, name="Ford"), PLACES),
    st.builds(lambda at: hw.shapes.Landmark("house", position=at), PLACES),
)
PICKS = st.integers(0, 99)
STEPS = st.one_of(
    st.tuples(st.just("spawn"), st.lists(COMPONENTS, max_size=3)),
    st.tuples(st.just("add"), PICKS, COMPONENTS),
    st.tuples(st.just("remove"), PICKS, PICKS),
    st.tuples(st.just("despawn"), PICKS),
    st.tuples(st.just("edit"), SHAPES),
    st.tuples(st.sampled_from(["undo", "redo", "load"])),
)


def described(value):
    if isinstance(value, hw.Transform):
        return [exactly(each) for each in (value.position, value.rotation, value.scale)]
    if isinstance(value, KINDS) and not isinstance(value, Team):
        return type(value), {name: described(part) for name, part in vars(value).items() if name != "_lock"}
    return exactly(value)


def state_of(world):
    entities = [[(entity, described(each)) for entity, each in world.query(kind)] for kind in KINDS]
    heights = world.terrain.sample(*np.mgrid[-24:24:5, -24:24:5]).height
    return sorted(world.state.entities._records), entities, heights.tobytes()


def take(world, action, *arguments):
    entities = sorted(world.state.entities._records)
    entity = (
        entities[arguments[0] % len(entities)] if entities and action in ("add", "remove", "despawn") else 0
    )
    match action:
        case "spawn":
            world.spawn(*arguments[0])
        case "add" if entity:
            world.add(entity, arguments[1])
        case "remove" if kinds := [kind for kind in KINDS if world.has(entity, kind)]:
            world.remove(entity, kinds[arguments[1] % len(kinds)])
        case "despawn":
            world.despawn(entity)
        case "edit" | "undo" | "redo":
            getattr(world, action)(*arguments)


@settings(max_examples=30)
@given(steps=st.lists(STEPS, min_size=4, max_size=16))
def test_whatever_saves_loads_equal_and_goes_on_equally(steps, tmp_path_factory):
    """One world is never saved. The other is saved and loaded along the way, and must not show it."""
    path = tmp_path_factory.getbasetemp() / "random.hws"
    shapes = [hw.shapes.Crowd([(0, 0), (9, 9)]), hw.shapes.Settlement(position=(3, 3), name="Mill")]
    recipe = hw.Recipe("blank", cells=32, shapes=shapes)
    with (
        hw.World(recipe, plugins=[game], workers=0) as kept,
        hw.World(recipe, plugins=[game], workers=0) as other,
    ):
        for step in [*steps, ("load",), ("redo",), ("undo",), ("undo",), ("load",), ("redo",), ("redo",)]:
            take(kept, *step)
            take(other, *step)
            if step == ("load",):
                other.save(path)
                other.restore(path)
        assert state_of(other) == state_of(kept)


def test_despawned_and_stripped_entities_of_the_land_stay_so(make_world, path):
    crowd, town = hw.shapes.Crowd([(0, 0), (9, 9)]), hw.shapes.Settlement(position=(3, 3), name="Mill")
    world = make_world(cells=32, shapes=[crowd, town, town])
    world.edit(crowd)
    (first, _), (second, _) = world.query(hw.Settlement)
    for entity in (first, *(entity for entity, _ in world.query(hw.Crowd))):
        world.despawn(entity)
    world.remove(second, hw.Settlement)
    with warnings.catch_warnings(action="error"):
        loaded = reloaded(world, path)
    assert (list(loaded.query(hw.Crowd)), list(loaded.query(hw.Settlement))) == ([], [])
    assert (loaded.has(first), loaded.has(second)) == (False, True)


@dataclass
class Keepsake:
    worth: int


@dataclass
class Hoarder:
    def __post_init__(self):
        self._stash = []


def test_a_private_attribute_of_a_class_that_nothing_names_is_not_lost_in_silence(make_world, tmp_path):
    world, hoarder = make_world(), Hoarder()
    hoarder._stash.append(Keepsake(7))
    world.spawn(hoarder)
    with pytest.warns(hw.HeadwaterWarning, match=r"Hoarder._stash is left out.*name it in an annotation"):
        world.save(tmp_path / "a.hws")
