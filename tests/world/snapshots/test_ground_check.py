"""Loading notices when a plugin would now make other ground."""

from dataclasses import dataclass

import numpy as np
import pytest

import headwater as hw


def craters(rim):
    @dataclass(frozen=True)
    class Crater:
        at: tuple[float, float]

        @property
        def bounds(self):
            return *np.subtract(self.at, 30), *np.add(self.at, 30)

        def apply(self, x, z, height):
            return height + rim * np.maximum(1 - np.hypot(x - self.at[0] - 22, z - self.at[1] + 22) / 5, 0)

    def plugin(app):
        app.add_shape(Crater)

    return plugin


@pytest.mark.parametrize("as_edit", [False, True])
def test_a_change_in_one_corner_of_a_shape_is_found(make_world, tmp_path, as_edit):
    shape = {"kind": "crater", "at": [300, -200]}
    world = make_world(plugins=[craters(1)], shapes=[] if as_edit else [shape])
    if as_edit:
        world.edit(shape)
    world.save(tmp_path / "a.hws")
    hw.World.load(tmp_path / "a.hws", plugins=[craters(1)]).close()
    with pytest.raises(hw.HeadwaterError, match=r"differ in height.* x = 32\d, z = -22\d"):
        hw.World.load(tmp_path / "a.hws", plugins=[craters(2)])


@pytest.mark.parametrize(
    ("what", "add", "keys"),
    [
        ("layer", lambda app: app.add_layer(hw.Layer("salt", color="#ffffff", weight="knob(x)")), {}),
        ("(layer|biome)", lambda app: None, {"fields": {"moisture": "knob(x)"}}),
        ("what grows", lambda app: app.add_scatter(hw.Scatter("post", mesh="rock", density="knob(x)")), {}),
        (
            "caves",
            lambda app: None,
            {"height": 40, "density": {"hollows": {"cave": "3 + 2 * knob(x) - abs(y - 20)"}}},
        ),
    ],
)
def test_a_change_that_leaves_every_height_alone_is_found(make_world, tmp_path, what, add, keys):
    def turned_to(value):
        def plugin(app):
            app.add_node(lambda x: x * 0 + value, "knob")
            add(app)

        return [plugin]

    make_world(plugins=turned_to(0), cells=64, **keys).save(tmp_path / "a.hws")
    hw.World.load(tmp_path / "a.hws", plugins=turned_to(0)).close()
    with pytest.raises(hw.HeadwaterError, match=f"differ in {what}"):
        hw.World.load(tmp_path / "a.hws", plugins=turned_to(1))
