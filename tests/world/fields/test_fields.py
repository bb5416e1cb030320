import numpy as np
import pytest

import headwater as hw
from headwater import fields as f

X, Z = np.random.default_rng(0).uniform(-50, 50, (2, 1000))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2 * x - z / 4 + 1", 2 * X - Z / 4 + 1),
        ("-x ** 3", -(X**3)),
        ("abs(x) + min(x, z) - max(x, 3)", abs(X) + np.minimum(X, Z) - np.maximum(X, 3)),
        ("length(x, z) + floor(x) + sqrt(z)", np.hypot(X, Z) + np.floor(X) + np.sqrt(np.maximum(Z, 0))),
        ("mix(x, z, 0.25) + clamp(x, -1, 2)", 0.75 * X + 0.25 * Z + np.clip(X, -1, 2)),
        ("threshold(x, 7) + posterise(z / 50, 4)", (X >= 7) + np.round(Z / 50 * 4) / 4),
        ("smoothstep(x, 60, -60)", 3 * ((60 - X) / 120) ** 2 - 2 * ((60 - X) / 120) ** 3),
        ("warp(x * z, z, 2)", (X + Z) * (Z + 2)),
        ("add([x, z, 1])", X + Z + 1),
        ("curve(x, [[-10, 0], [10, 40]])", np.clip(2 * X + 20, 0, 40)),
    ],
)
def test_nodes_match_numpy(formula, expected):
    np.testing.assert_allclose(f.evaluate(formula, X, Z), expected, atol=1e-9)


def test_a_curve_meets_its_points_and_never_overshoots():
    points = [[0, 0], [1, 0], [1.1, 9], [5, 10], [6, 2]]
    assert f.evaluate(f.curve(f.x, points), [0, 1, 1.1, 5, 6], 0).tolist() == [0, 0, 9, 10, 2]
    rising = f.evaluate(f.curve(f.x, points), np.linspace(-1, 5, 2000), 0)
    assert (np.diff(rising) >= 0).all()
    assert rising.max() == 10


def test_python_formulas_and_tables_make_the_same_field(make_world):
    in_python = 20 + np.float64(9) * f.warp(f.fbm(80, octaves=3), 5 * f.noise(30, y=f.x), 0)
    formula = "20 + 9 * warp(fbm(80, octaves=3), 5 * noise(30, y=x), 0)"
    warp = {
        "kind": "warp",
        "field": {"kind": "fbm", "scale": 80, "octaves": 3},
        "dx": "5 * noise(30, y=x)",
        "dz": 0,
    }
    table = {"kind": "add", "terms": [20, {"kind": "mask", "weight": 9, "field": warp}]}
    a, b, c = (make_world(each).terrain.sample(X, Z).height for each in (in_python, formula, table))
    assert a.std() > 1
    assert a.tolist() == b.tolist() == c.tolist()


def test_a_mask_gives_the_same_values_whether_or_not_a_block_is_skipped():
    x, hills = np.linspace(-100, 100, 5000), f.fbm(20, seed="hills")
    weight = f.maximum(f.x, 0)
    masked = f.evaluate(f.mask(weight, hills) + hills, x, 0)
    assert masked.tolist() == f.evaluate(weight * hills + hills, x, 0).tolist()


def test_two_noises_in_a_field_differ_unless_they_share_a_seed():
    assert f.evaluate("fbm(20) - fbm(20)", X, Z).std() > 0.1
    assert not f.evaluate("fbm(20, seed='a') - fbm(20, seed='a')", X, Z).any()


def test_adding_a_field_moves_no_other(make_world):
    alone = make_world("9 * hills", fields={"hills": "fbm(40)"})
    crowded = make_world("9 * hills", fields={"aaa": "fbm(10)", "hills": "fbm(40)", "cover": "aaa"})
    assert alone.terrain.sample(X, Z).height.tolist() == crowded.terrain.sample(X, Z).height.tolist()


def test_a_coarse_field_is_close_to_the_exact_one(make_world):
    hills = "30 * fbm(400, octaves=3)"
    exact, coarse = (make_world(each).terrain.sample(X, Z).height for each in (hills, f"coarse({hills}, 8)"))
    assert 0 < np.abs(exact - coarse).max() < 0.05


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"height": "a", "a": "b + 1", "b": "warp(a, 1, 1)"}, "cycle: a → b → a"),
        ({"unused": "unused"}, "cycle: unused → unused"),
        ({"height": "hils", "hills": 1}, "fields.height: unknown field 'hils'. Did you mean 'hills'"),
        ({"height": "fmb(3)"}, "Did you mean 'fbm'"),
        ({"height": {"kind": "fbm", "scale": 9, "octave": 2}}, "Did you mean 'octaves'"),
        ({"height": {"kind": "fbm", "scale": 9, "octaves": "many"}}, "octaves must be a whole number"),
        ({"height": {"scale": 9}}, "needs a kind"),
        ({"height": "fbm()"}, "needs one of scale"),
        ({"height": "mix(1, 2)"}, "missing a required argument"),
        ({"height": "1 +"}, "cannot read the formula"),
        ({"height": "__import__('os').getpid()"}, "not allowed in a formula"),
        ({"height": "curve(x, [[1, 0], [0, 1]])"}, "rising order"),
        ({"height": "x ** 0.5"}, "whole number"),
        ({"height": "+".join(["x"] * 3000)}, "nested too deeply"),
        ({"x": 1}, "built in"),
    ],
)
def test_bad_fields(make_world, fields, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(fields=fields)
