import numpy as np
import opensimplex
import pytest

import headwater as hw

BASES = ["opensimplex2s", "perlin", "opensimplex"]
X, Y, Z = np.random.default_rng(0).uniform(-300, 300, (3, 400_000))


@pytest.mark.parametrize("far", [0.0, 1e6])
@pytest.mark.parametrize("y", [None, Y], ids=["2d", "3d"])
def test_the_default_basis_shows_no_direction(far, y):
    def at(dx, dz):
        return hw.noise.noise(X + far + dx, Z - far + dz, y=y, seed=3)

    angles = np.arctan2(at(0, 1e-3) - at(0, -1e-3), at(1e-3, 0) - at(-1e-3, 0))
    for turned in (0, 0.13, 0.26):  # so that no lucky choice of bins can hide the lattice
        counts = np.histogram((angles + turned) % (2 * np.pi), 12, (0, 2 * np.pi))[0]
        assert np.abs(counts / counts.mean() - 1).max() < 0.05


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("y", [None, Y], ids=["2d", "3d"])
def test_noise_is_bounded_centred_and_continuous(basis, y):
    values = hw.noise.noise(X, Z, y=y, basis=basis)
    assert np.abs(values).max() <= 1
    assert abs(values.mean()) < 0.01 < 0.15 < values.std()
    assert np.abs(hw.noise.noise(X + 1e-3, Z + 1e-3, y=y, basis=basis) - values).max() < 0.01


@pytest.mark.parametrize("basis", BASES)
def test_noise_resolves_millimetres_1000_km_out(basis):
    def roughness(far):
        line = hw.noise.fbm(far + np.arange(20_000) * 1e-3, -far, basis=basis, octaves=3, frequency=0.5)
        assert (np.diff(line) != 0).mean() > 0.99
        return np.abs(np.diff(line, 2)).mean()

    assert 0.5 < roughness(1e6) / roughness(0) < 2


@pytest.mark.parametrize("number", [0, 3, -7, 2**63 + 5])
def test_the_opensimplex_basis_is_the_packages_own(number):
    theirs, x, y, z = opensimplex.OpenSimplex(number), X[:200], Y[:200], Z[:200]
    flat = [theirs.noise2(*point) for point in zip(x, z, strict=True)]
    solid = [theirs.noise3(*point) for point in zip(x, y, z, strict=True)]
    np.testing.assert_allclose(hw.noise.noise(x, z, seed=number, basis="opensimplex"), flat, atol=1e-7)
    np.testing.assert_allclose(hw.noise.noise(x, z, y=y, seed=number, basis="opensimplex"), solid, atol=1e-7)


def test_scalars_lists_and_read_only_arrays_give_the_same_bits():
    x = np.frombuffer(X[:300].tobytes())
    together = hw.noise.fbm(x, 2, seed="a", frequency=0.01)
    assert [hw.noise.fbm(value, 2, seed="a", frequency=0.01) for value in x] == together.tolist()
    assert isinstance(hw.noise.fbm(1, 2), float)
    assert hw.noise.fbm([[1], [2]], [1, 2, 3]).shape == (2, 3)
    assert hw.noise.fbm([], []).shape == (0,)


def test_seeds_give_unrelated_noise():
    rows = [hw.noise.fbm(X[:20_000], Z[:20_000], seed=each) for each in (0, 1, -1, 2**64, "", "é", "1x")]
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 0.03


def test_ridges_crest_where_the_noise_is_zero():
    expected = (1 - np.abs(hw.noise.noise(X, Z))) ** 2
    np.testing.assert_allclose(hw.noise.ridged(X, Z, octaves=1), expected, atol=1e-6)
    assert 0 <= hw.noise.ridged(X, Z, rounding=0.1).min() < hw.noise.ridged(X, Z, rounding=0.1).max() <= 1


def test_warp_moves_each_axis_by_its_own_noise():
    x, y, z = hw.noise.warp(X, Z, y=Y, distance=5)
    shifts = np.array([x - X, y - Y, z - Z])
    assert 2 < np.abs(shifts).max() <= 5
    assert np.abs(np.corrcoef(shifts) - np.eye(3)).max() < 0.02


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [0, np.nan]}, r"x\[1\] is NaN"),
        ({"x": "12"}, "x must be numbers"),
        ({"x": [1, 2, 3], "z": [1, 2]}, "shapes do not match"),
        ({"octaves": 0}, "octaves must be from 1 to 16"),
        ({"basis": "perlen"}, "Did you mean 'perlin'"),
        ({"seed": 1.5}, "integer or text"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.noise.fbm(**{"x": 0, "z": 0} | arguments)
