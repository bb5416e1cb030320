"""`find_sites`."""

import itertools
import math

import numpy as np
import pytest

import headwater as hw
from tests import oracles

s = hw.shapes


def assert_sound(terrain, site):
    (x, y, z), radius = site.position, site.radius
    steps = np.random.default_rng(0).uniform(-radius, radius, (2, 1500))
    ground = terrain.sample(*(steps[:, np.hypot(*steps) <= radius] + np.array([[x], [z]])))
    assert not ground.water_depth.any()
    assert not ground.claimed.any()
    assert np.ptp(ground.height) <= 2 * radius * math.tan(math.radians(6))
    assert y == terrain.sample(x, z).height
    mesh = terrain.mesh(oracles.square(x, z, radius))
    corners, normals = oracles.corners(mesh), oracles.face_normals(mesh)
    near = (np.linalg.norm(corners[..., ::2] - (x, z), axis=2) < radius) & (corners[..., 1] > y - 3)
    assert (normals[:, 1] / np.linalg.norm(normals, axis=1))[near.any(axis=1)].min() > 0.96


@pytest.mark.seeds(10)
def test_every_site_is_dry_unclaimed_and_flat_on_the_mesh(continent):
    sites = hw.find_sites(continent, count=25, radius=12)
    x, _, z = next(continent.query(hw.Settlement))[1].position
    beside_a_hamlet = hw.find_sites(continent, 12, 8, region=oracles.square(x, z, 200), spacing=20)
    assert (len(sites), len(beside_a_hamlet)) == (25, 12)
    assert [site.score for site in sites] == sorted((site.score for site in sites), reverse=True)
    assert min(math.dist(a.position, b.position) for a, b in itertools.combinations(sites, 2)) >= 96
    for site in sites + beside_a_hamlet:
        assert_sound(continent.terrain, site)
        assert site.score == pytest.approx(np.mean(list(site.parts.values())))
        assert list(site.parts) == ["flatness", "drainage", "water", "country"]
    assert np.median([site.parts["water"] for site in sites]) > 0.8


@pytest.mark.parametrize("base", ["blank", "valley", "island", "arches", "park", "tuscany"])
def test_every_kind_of_world_has_sites(make_world, base):
    world = make_world(base=base)
    sites = hw.find_sites(world, 3, 5)
    assert len(sites) == 3
    for site in sites:
        assert_sound(world.terrain, site)


def test_each_criterion_prefers_what_it_says(make_world):
    height = "12 + 3 * smoothstep(length(x - 300, z), 120, 0) - 3 * smoothstep(length(x + 300, z), 120, 0)"
    world = make_world(
        height,
        cells=600,
        fields={"mountain": "threshold(z, -400)"},
        shapes=[s.River([(-500, 400), (500, 400)])],
    )

    def best(name):
        weights = dict.fromkeys(["flatness", "drainage", "water", "country"], 0) | {name: 1}
        return np.array(hw.find_sites(world, 1, weights=weights)[0].position[::2])

    assert np.linalg.norm(best("drainage") - (300, 0)) < 90
    assert 300 < best("water")[1] < 385
    assert best("country")[1] < -400
    assert np.abs(np.abs(best("flatness")) - (300, 0)).max() > 120


def test_a_plugin_adds_a_criterion_which_may_rule_places_out(make_world):
    def plugin(app):
        app.add_criterion(lambda at: np.where(at.z > 0, at.x / 200, np.nan), "east", weight=9)
        app.disable("water")

    sites = hw.find_sites(
        make_world(cells=200, plugins=[plugin]), 50, 10, spacing=30, where=lambda at: at.z < 90
    )
    assert sites[0].position[0] > 175
    assert list(sites[0].parts) == ["flatness", "drainage", "country", "east"]
    assert all(0 < site.position[2] < 90 for site in sites)


def test_edits_and_plots_take_sites_away_and_make_them(make_world):
    world, square = make_world("60 + x / 4", cells=200), [(0, 0), (70, 0), (70, 70), (0, 70)]
    assert hw.find_sites(world) == []
    world.edit(s.Plateau(square, 70))
    assert [site.position[1] for site in hw.find_sites(world)] == [70]
    world.edit(s.Plot(square, "field"))
    assert hw.find_sites(world) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": -1}, "count must be"),
        ({"radius": 0}, "radius must be"),
        ({"weights": {"flat": 1}}, "Did you mean 'flatness'"),
        ({"weights": {"water": -1}}, "weight of water must be"),
        ({"region": (5, 5, 1, 1)}, "empty or reversed"),
        ({"region": (5000, 5000, 6000, 6000)}, "outside the world"),
        ({"where": lambda at: [1, 2]}, "where must give a number for each"),
        ({"where": lambda at: 1 / 0}, "where: ZeroDivisionError"),
    ],
)
def test_faults_name_their_cause(make_world, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.find_sites(make_world(cells=100), **options)
