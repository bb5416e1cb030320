import numpy as np
import pytest

import headwater as hw
from tests.places import survey

X, Z = np.random.default_rng(0).uniform(-7000, 7000, (2, 4000))


def test_the_continent_has_every_biome_and_a_climate_shaped_by_height_and_water(continent):
    ground = continent.terrain.sample(X, Z)
    dry, low = ground.water_depth == 0, (ground.water_depth == 0) & (ground.height < 30)
    assert set(ground.biome[dry]) == {"meadow", "forest", "scrub", "wetland", "beach", "alpine"}
    assert np.corrcoef(ground.height[dry], ground.temperature[dry])[0, 1] < -0.6
    near, far = ground.river_distance < 60, ground.river_distance > 300
    assert ground.moisture[low & near].mean() > ground.moisture[low & far].mean() + 0.05
    assert ground.mountain[ground.height > 70].all()
    assert not ground.mountain[ground.height < 10].any()
    assert 0 <= ground.moisture.min() < ground.moisture.max() <= 1
    assert {"grass", "sand", "rock"} <= set(ground.layer)


def test_cover_grove_and_clump_ignore_elevation_and_have_their_own_sizes(make_world):
    keys = {"base": "continent", "rivers": {"count": 0}}
    hilly, flat = make_world(**keys).terrain, make_world(5, **keys).terrain
    line, likeness = np.arange(0, 6000, 4.0), {}
    for name in ("cover", "grove", "clump"):
        values = hilly.sample(line, 0).field(name)
        assert values.tolist() == flat.sample(line, 0).field(name).tolist()
        likeness[name] = np.corrcoef(values[2:], values[:-2])[0, 1]
    assert likeness["clump"] < 0.3 < 0.9 < min(likeness["cover"], likeness["grove"])


def test_a_plugins_biome_blends_in_softly_and_moves_nothing_outside_its_range(make_world):
    def tundra(app):
        app.add_biome(
            hw.Biome(
                "tundra", temperature=(0.8, 1), strength=9, grass="#ff0000", dry_grass="#ff0000", detail=3
            )
        )

    fields = {"temperature": "0.6 + x / 2000", "detail_scale": 1}
    plain, changed = (make_world(20, fields=fields, plugins=plugins).terrain for plugins in ([], [tundra]))
    x = np.arange(0, 800, 2.0)
    before, after = plain.sample(x, 0), changed.sample(x, 0)
    assert after.biome[[0, -1]].tolist() == ["meadow", "tundra"]
    assert after.height[:100].tolist() == before.height[:100].tolist()
    assert after.height[-1] == pytest.approx(22.7, abs=0.1)
    mesh = changed.mesh((0, 0, 800, 1))
    red = mesh.colors[np.argsort(mesh.positions[:, 0]), 0]
    assert red[-1] - red[0] > 0.4
    assert np.abs(np.diff(red)).max() < 0.03


def test_biomes_can_be_disabled_or_chosen(make_world):
    wet = {"fields": {"moisture": 0.9}, "height": 20}
    assert make_world(**wet).terrain.sample(0, 0).biome == "forest"
    assert (
        make_world(**wet, plugins=[lambda app: app.disable("forest")]).terrain.sample(0, 0).biome == "meadow"
    )
    assert make_world(**wet, biomes=["scrub"]).terrain.sample(0, 0).biome == "scrub"


def test_layers_follow_height_and_slope_and_the_sea_level(make_world):
    terrain = make_world(
        "100 + min(x / 8, 0) + max(x, 0) * 1.6 - max(x - 200, 0) * 1.6", sea_level=90
    ).terrain
    ground = terrain.sample([-120, -78, -20, 50, 300, 9999], 0)
    assert ground.layer.tolist() == ["sand", "sand", "grass", "rock", "snow", "none"]
    assert ground.water_kind.tolist() == ["sea", *["none"] * 5]
    np.testing.assert_equal(ground.water_level, [90, *[np.nan] * 5])
    assert (ground.biome[-1], ground.mountain[-1], ground.claimed.any()) == ("none", False, False)
    assert np.isnan([ground.moisture[-1], ground.river_distance[-1], ground.water_depth[-1]]).all()


def test_the_shore_weights_are_the_array_that_is_drawn(make_world):
    world = make_world("x / 10", cells=64)
    world.spawn(hw.Transform(), hw.Viewer())
    world.settle()
    surfaces = [surface for _, surface in world.query(hw.Surface)]
    assert all(np.shares_memory(surface.shore, surface.layers) for surface in surfaces)
    assert {0, 255} < set(np.concatenate([surface.shore for surface in surfaces]).tolist())


@pytest.mark.filterwarnings("ignore::headwater.HeadwaterWarning")
@pytest.mark.parametrize("share", [0.3, *(pytest.param(n, marks=pytest.mark.full) for n in (0.1, 0.6))])
def test_water_fraction_is_met_within_a_point(make_world, seed, share):
    terrain = make_world(base="continent", seed=seed, water_fraction=share).terrain
    x, z = np.meshgrid(*[np.linspace(-7000, 7000, 110, endpoint=False) + 7000 / 110] * 2)
    assert (terrain.sample(x, z).water_kind == "sea").mean() == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("share", [0, 1])
def test_the_guard_keeps_some_land_and_some_water(make_world, share):
    height = survey(make_world("50 + 20 * fbm(500)", cells=1000, water_fraction=share).terrain)[2]
    assert 0.01 < (height < 0).mean() < 0.99


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda make: make(water_fraction=0.5), "not all at one height"),
        (lambda make: make(water_fraction=0.5, cells="endless"), "needs a world with bounds"),
        (lambda make: make(water_fraction=30), "less than or equal to 1"),
        (lambda make: make("water_distance"), "fields.height uses water_distance"),
        (lambda make: make(biomes=["forrest"]), "Did you mean 'forest'"),
        (lambda make: make(biomes=[]), "at least one biome"),
        (lambda make: make(fields={"heigth": 3}), "Did you mean 'height'"),
        (lambda make: make(base="continent", terraces={"lowlands": {}}), "Did you mean 'lowland'"),
        (lambda make: make().terrain.sample(0, 0).field("grov"), "Did you mean 'grove'"),
        (lambda _: hw.Biome("bog", moisture=(0.9, 0.2)), "biome 'bog': moisture: .*low under high"),
        (lambda _: hw.Biome("bog", temperature=(15, 30)), "runs from 0 to 1"),
        (lambda _: hw.Biome("bog", gras="#102030"), "Did you mean 'grass'"),
        (lambda _: hw.Biome("bog", grass="green"), "must be a colour"),
    ],
)
def test_bad_settings(make_world, make, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make(make_world)
