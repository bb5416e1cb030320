from dataclasses import dataclass

import pytest

import headwater as hw

RECIPE = """
base = "blank"
fields.height = 5
[variants."land.kind".low]
[variants."land.kind".high]
fields.height = 50
"""


@dataclass
class Land:
    kind: str = ""


def land(app):
    app.add_settings(Land)


@pytest.mark.parametrize(
    ("keys", "height"),
    [
        ({}, 5),
        ({"seed": -1}, 50),
        ({"settings": {"land": {"kind": "high"}}}, 50),
        ({"seed": 1, "fields": {"height": 7}}, 7),
    ],
)
def test_a_variant_overrides_its_own_recipe_but_not_one_laid_over_that(make_world, tmp_path, keys, height):
    (tmp_path / "land.toml").write_text(RECIPE)
    world = make_world(base=tmp_path / "land.toml", plugins=[land], **keys)
    assert world.terrain.sample(0, 0).height == height


@pytest.mark.parametrize("variants", [3, {"kind": {"low": {}}}, {"land.kind": {}}, {"land.kind": {"low": 3}}])
def test_a_malformed_table_is_named(make_world, variants):
    with pytest.raises(hw.HeadwaterError, match="variants"):
        make_world(plugins=[land], variants=variants)
