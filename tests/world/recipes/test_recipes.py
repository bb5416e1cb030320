import numpy as np
import pytest

import headwater as hw

RECIPE = '# Café\nbase = "blank"\nseed = "été"\n\n[fields]\nheight = """\n9 +\nfbm(50)"""\n'


def height(source):
    with hw.World(source, workers=0) as world:
        return world.terrain.sample(3, 4).height


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "my wörld.TOML"
    path.write_bytes(RECIPE.replace("\n", line_end).encode(encoding))
    assert height(path) == height(hw.Recipe("blank", seed="été", fields={"height": "9 + fbm(50)"}))


def test_a_recipe_overrides_only_what_it_names_and_paths_are_relative_to_it(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "base.toml").write_text(
        'base = "blank"\n[fields.height]\nkind = "mix"\na = 10\nb = 20\nweight = 0'
    )
    (tmp_path / "maps/top.toml").write_text('base = "../base.toml"\nfields.height.weight = 0.5')
    assert height(str(tmp_path / "maps/top.toml")) == 15


def test_any_integer_or_text_is_a_seed():
    def at(seed):
        return height(hw.Recipe("blank", seed=seed, fields={"height": "fbm(50)"}))

    seeds = [0, -1, 2**200, 10**5000, "", "snow ☃", "\udc80", "7a"]
    assert len({at(each) for each in seeds}) == len(seeds)
    assert at("12") == at(12)
    assert at("caf\u00e9") == at("cafe\u0301")


def test_numbers_may_be_in_quotes_and_frequency_may_override_scale():
    def hills(base="blank", cell_size=2.5, **noise):
        return hw.Recipe(base, cell_size=cell_size, fields={"height": {"kind": "fbm", **noise}})

    plain = hills(scale=64.0, octaves=2)
    assert height(hills(cell_size="2.5", scale="64.0", octaves="2")) == height(plain)
    assert height(hills(hills(scale=9, octaves=2), frequency=1 / 64)) == height(plain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "contnent"', "unknown preset 'contnent'. Did you mean 'continent'"),
        ("cel_size = 2", "unknown key 'cel_size'. Did you mean 'cell_size'"),
        (
            "[terraces.lowland]\nstepp = 2",
            r"in \[terraces.lowland\], unknown key 'stepp'. Did you mean 'step'",
        ),
        ('cell_size = "big"', "cell_size: must be a valid number, not 'big'"),
        ("cell_size = true", "cell_size: must be a number, not true"),
        ("sea_level = nan", "sea_level: must be"),
        ("terraces.lowland.cliff_fraction = 1.5", "cliff_fraction: must be less than or equal to 1, not 1.5"),
        ("terraces = 3", "terraces: must be a table"),
        ("cells = [0, 4]", "cells: a count must be from 1"),
        ("seed = 1.5", "integer or text"),
        ("seed = \u201ca\u201d", "line 1.*\n.*\n.*typographic"),
        ('base = "bad.toml"', "its own base"),
        ("base = 3", "preset's name or a recipe's path"),
        (" \n", "is empty"),
        ("\0\1\2", "not a text file"),
    ],
)
def test_a_bad_recipe_names_the_file_and_the_cause(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(hw.HeadwaterError, match=message) as raised:
        hw.World(path)
    assert "bad.toml" in str(raised.value)


def test_a_missing_file_and_overlapping_bands_are_refused():
    with pytest.raises(hw.HeadwaterError, match=r"cannot read nowhere\.toml"):
        hw.World("nowhere.toml")
    with pytest.raises(hw.HeadwaterError, match="band before it reaches 30"):
        hw.World(hw.Recipe(terraces={"mountain": {"base": 10}}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["€5", "±3 m²", "Müller\u2019s", "£1 × 2"])
def test_a_very_short_file_keeps_its_symbols(tmp_path, name, encoding):
    (tmp_path / "a.toml").write_bytes(f'name = "{name}"\n'.encode(encoding))
    assert hw.Recipe.load(tmp_path / "a.toml").keys == {"name": name}


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(part) for key, part in value.items()}
    if isinstance(value, list):
        return [quoted(part) for part in value]
    return str(value) if type(value) in (int, float) else value


def test_every_number_may_be_in_quotes(tmp_path):
    np.arange(6, dtype="<u2").tofile(tmp_path / "a.raw")
    paint = {"kind": "paint", "layer": "grass", "points": [[0, 0], [9, 0], [9, 9]], "color": [10, 20, 30]}
    plateau = {"kind": "plateau", "points": [[0, 0], [3, 0], [3, 3]], "height": 4}
    keys = {
        "fields": {"height": {"kind": "curve", "field": "x", "points": [[-64, 3], [64, 9.5]]}},
        "scatter": {"grass": {"tint": [0.5, [0.9, 1, 1.1]], "wash": [1, 2, 3], "spacing": 0.5}},
        "shapes": [paint],
        "stamps": {"a": {"at": "1 - length(x, z) / 9", "yaw": 30, "most": 1, "shapes": [plateau]}},
    }
    heightmap = {"file": tmp_path / "a.raw", "size": [3, 2], "bits": 16, "range": [1, 9], "spacing": 50}
    for more in ({"cells": 64}, {"cells": [64, 32]}, {"heightmap": heightmap}):
        for name, each in (("plain", keys | more), ("quoted", quoted(keys | more))):
            with hw.World(hw.Recipe("blank", **each), workers=0) as world:
                world.save(tmp_path / f"{name}.hws")
        assert (tmp_path / "quoted.hws").read_bytes() == (tmp_path / "plain.hws").read_bytes()
