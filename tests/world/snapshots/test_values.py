import collections
import enum
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import headwater as hw


class Colour(enum.Enum):
    RED = "r"
    BLUE = (0, 0, 1)


class Trait(enum.Flag):
    SWIMS = 1
    FLIES = 2


class Spot(NamedTuple):
    x: float
    z: float


@dataclass(frozen=True, slots=True)
class Item:
    content: Any


@dataclass(frozen=True, slots=True)
class Tool(Item):
    wear: float = 0.0


@dataclass
class Bag:
    value: "Item | Colour | Trait | list[Spot] | Any"


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)


@dataclass
class Derived:
    items: list[int] = field(default_factory=list)

    def __post_init__(self):
        self.items.append(len(self.items))
        self._scratch, self.health = {}, 100


def bags(app):
    for cls in (Bag, Plain, Derived):
        app.add_component(cls)


KEYS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.text(st.characters()), st.binary(), st.sampled_from(Colour)
)
TYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.array_dtypes(allow_subarrays=True)
LEAVES = st.one_of(
    KEYS,
    st.floats(),
    st.datetimes() | st.dates() | st.uuids() | st.builds(bytearray, st.binary()),
    st.integers(-(2**200), 2**200),
    st.builds(Trait, st.integers(0, 3)),
    st.builds(Spot, st.floats(), st.floats()),
    arrays.arrays(TYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    st.builds(np.float32, st.floats(width=32)),
    st.builds(collections.Counter, st.lists(KEYS)),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.lists(inner),
        st.tuples(inner, inner),
        st.frozensets(KEYS),
        st.dictionaries(KEYS | st.tuples(KEYS, KEYS), inner),
        st.builds(collections.deque, st.lists(inner), st.integers(0, 9)),
        st.builds(collections.defaultdict, st.just(list), st.dictionaries(KEYS, inner)),
        st.builds(Item, inner),
        st.builds(Tool, inner, st.floats()),
    ),
    max_leaves=8,
)


def exactly(value):
    """Something that is equal only for the same types, order and bits."""
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return type(value), getattr(value, "default_factory", None), exactly(list(value.items()))
    if isinstance(value, list | tuple | collections.deque):
        return type(value), getattr(value, "maxlen", None), [exactly(part) for part in value]
    if isinstance(value, Item):
        return type(value), exactly(value.content), repr(getattr(value, "wear", None))
    return type(value), repr(value) if isinstance(value, float) else value


def round_trip(folder, *components):
    with hw.World(hw.Recipe("blank", cells=4), plugins=[bags], workers=0) as world:
        entities = [world.spawn(component) for component in components]
        world.save(folder / "values.hws")
        world.restore(folder / "values.hws")
        return [world.get(entity, type(each)) for entity, each in zip(entities, components, strict=True)]


@settings(max_examples=120)
@given(values=st.lists(VALUES, min_size=1, max_size=3))
def test_components_come_back_exactly(values, tmp_path_factory):
    loaded = round_trip(tmp_path_factory.getbasetemp(), *map(Bag, values))
    assert exactly([bag.value for bag in loaded]) == exactly(values)


def test_plain_classes_derived_attributes_and_nested_components_come_back(tmp_path):
    hurt = Derived([7])
    hurt.health, hurt._scratch = 9, print
    a, b, derived, bag = round_trip(tmp_path, Plain(a=1), Plain(b=np.ones(2)), hurt, Bag(hw.Transform(yaw=9)))
    assert (vars(a), list(vars(b))) == ({"a": 1}, ["b"])
    assert b.b.flags.writeable
    assert (derived.items, derived._scratch, derived.health) == ([7, 1], {}, 9)
    assert bag.value.yaw == pytest.approx(9)


def looped():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [(print, "cannot be saved"), (np.array([None]), "array of object"), (looped(), "holds itself")],
)
def test_what_cannot_be_saved_is_named_and_the_old_file_stays(tmp_path, value, message):
    round_trip(tmp_path, Bag(1))
    before = (tmp_path / "values.hws").read_bytes()
    with pytest.raises(hw.HeadwaterError, match=f"field 'value' of 'bags.Bag'.*{message}"):
        round_trip(tmp_path, Bag(value))
    assert (tmp_path / "values.hws").read_bytes() == before
