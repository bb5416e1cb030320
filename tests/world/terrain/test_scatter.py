import math

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import headwater as hw
from tests import oracles, places

SPIKE = hw.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
STANDING = "tree.oak", "tree.birch", "tree.pine", "tree.cypress", "rock"
AREA = (-130, -70, 70, 130)


def scattering(*rules):
    def plugin(app):
        app.add_mesh("spike", SPIKE)
        for rule in rules:
            app.add_scatter(rule)

    return [plugin]


@pytest.fixture
def place(make_world):
    def placed(ground=None, region=AREA, **settings):
        world = make_world(ground, plugins=scattering(hw.Scatter("spike", **settings)))
        return world.terrain.instances(region)["spike"]

    return placed


def test_roots_are_within_a_millimetre_of_the_triangles(continent):
    terrain, random, checked = continent.terrain, np.random.default_rng(0), set()
    for centre in terrain.start[::2], places.tallest_cliff(terrain):
        region = oracles.square(*centre, 60)
        mesh = terrain.mesh(region)
        for name, each in terrain.instances(region).items():
            if len(each):
                assert ((each.positions[:, ::2] >= region[:2]) & (each.positions[:, ::2] < region[2:])).all()
                x, y, z = random.permutation(each.positions)[:40].T
                assert np.abs(oracles.heights(mesh, x, z) - y).max() < 0.001
                checked.add(name)
    assert "grass" in checked
    assert len(checked) > 5


def test_nothing_grows_on_a_wall_in_water_or_on_a_path(continent):
    terrain = continent.terrain
    region = oracles.square(*terrain.start[::2], 80)
    anywhere = terrain.sample(*np.random.default_rng(0).uniform(region[:2], region[2:], (20_000, 2)).T)
    assert (anywhere.water_depth > 0).any()
    assert (anywhere.layer == "path").any()
    ground = terrain.sample(*np.concatenate([e.positions for e in terrain.instances(region).values()]).T[::2])
    assert (ground.water_depth == 0).all()
    assert (ground.normal[:, 1] >= 0.25 - 1e-9).all()
    assert (ground.layer != "path").all()


def test_grass_comes_up_to_the_sand_on_dry_banks(continent):
    terrain = continent.terrain
    region = oracles.square(*terrain.start[::2], 70)
    points = np.random.default_rng(0).uniform(np.add(region[:2], 1), np.subtract(region[2:], 1), (200_000, 2))
    ground, roots = terrain.sample(*points.T), KDTree(terrain.instances(region)["grass"].positions[:, ::2])
    bank = (ground.river_distance > 0) & (ground.river_distance < 2) & (ground.water_depth == 0)
    gaps = roots.query(points[bank & (ground.layer == "grass")])[0]
    assert len(gaps) > 500  # each is within one cell of the water
    assert (gaps < 0.35).mean() > 0.95


@pytest.mark.parametrize(("upward", "grows"), [(0.5, True), (0.26, True), (0.24, False)])
def test_grass_grows_on_steep_tops_down_to_a_quarter(make_world, upward, grows):
    world = make_world(f"60 + x * {math.sqrt(1 / upward**2 - 1)}", cells=[20, 20], fields={"plants": 1})
    assert (len(world.terrain.instances((-10, -10, 10, 10))["grass"]) > 1000) == grows


def test_poisson_spacing_holds_across_chunks_and_the_patterns_own_tiles(place):
    points = place(spacing=1.7).positions[:, ::2]
    gaps, nearest = (each[:, 1] for each in KDTree(points).query(points, 2))
    across = (np.floor(points / 64) != np.floor(points[nearest] / 64)).any(axis=1)
    assert across.sum() > 100
    assert gaps.min() >= 1.7
    probes = np.random.default_rng(0).uniform((-125, -65), (65, 125), (20_000, 2))
    assert KDTree(points).query(probes)[0].max() < 1.7 * 1.3  # and no border is bare


def test_trees_and_boulders_keep_their_spacing_from_each_other(continent):
    props = continent.terrain.instances(oracles.square(*continent.terrain.start[::2], 400))
    points = np.concatenate([props[name].positions[:, ::2] for name in STANDING])
    assert len(points) > 100
    assert KDTree(points).query(points, 2)[0][:, 1].min() >= 6.5


def test_instances_are_the_same_in_any_order_and_however_a_region_is_cut(continent, seed):
    x, _, z = continent.terrain.start
    whole = continent.terrain.instances(oracles.square(x, z, 60))
    squares = [oracles.square(x + i * 40, z + j * 40, 20) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    with hw.World("continent", seed=seed, workers=0, cache_mb=1) as other:
        parts = [other.terrain.instances(squares[n]) for n in np.random.default_rng(0).permutation(9)]
        for name in reversed(list(whole)):
            order = np.argsort(np.concatenate([part[name].ids for part in parts]))
            for key in oracles.INSTANCE_ARRAYS:
                joined = np.concatenate([getattr(part[name], key) for part in parts])[order]
                assert np.array_equal(joined, getattr(whole[name], key))
    ids = np.concatenate([each.ids for each in whole.values()])
    assert len(np.unique(ids)) == len(ids) > 100_000


def test_a_new_rule_moves_nothing_and_a_new_seed_moves_everything(make_world):
    def oaks(**keys):
        return make_world(fields={"plants": 1, "grove": 1}, **keys).terrain.instances(AREA)["tree.oak"]

    before = oaks()
    assert len(before) > 100
    assert np.array_equal(before.positions, oaks(plugins=scattering(hw.Scatter("spike"))).positions)
    assert not set(before.ids) & set(oaks(seed=9).ids)


def test_trees_stand_upright_and_rocks_lie_along_the_normal(make_world):
    world = make_world("90 + 0.3 * x + 6 * noise(60)", fields={"plants": 1, "grove": 1, "mountain": 1})
    props = world.terrain.instances(AREA)
    ups = {name: Rotation.from_quat(props[name].rotations).apply([0, 1, 0]) for name in ("rock", "tree.oak")}
    assert min(map(len, ups.values())) > 5
    assert np.allclose(ups["tree.oak"], (0, 1, 0), atol=1e-6)
    assert np.allclose(ups["rock"], world.terrain.sample(*props["rock"].positions.T[::2]).normal, atol=1e-5)
    assert all(mesh.positions[:, 1].min() < -0.2 for mesh in world.terrain.meshes("rock"))


def test_woods_follow_grove_and_tall_grass_follows_clump(make_world):
    props = make_world(fields={"plants": 1, "grove": "x / 10", "clump": "clamp(z, -1, 1)"}).terrain.instances(
        (-100, -100, 100, 100)
    )
    east, grass = props["tree.oak"].positions[:, 0] > 0, props["grass"]
    assert east.sum() > 10 * (~east).sum()
    assert (
        grass.scales[grass.positions[:, 2] > 0].mean() > 1.5 * grass.scales[grass.positions[:, 2] < 0].mean()
    )


def test_a_grid_has_one_in_each_square_and_fbm_gathers_them_into_patches(place):
    full = place(pattern="grid", spacing=2).positions[:, ::2]
    assert len(np.unique(np.floor(full / 2), axis=0)) == len(full) == 100 * 100
    patchy = place(pattern="grid", spacing=2, patch_size=25, patch_cover=0.3).positions[:, ::2]
    assert 0.2 < len(patchy) / len(full) < 0.4
    assert (KDTree(patchy).query(full)[0] > 5).mean() > 0.15  # of an even 30%, almost none would be


def test_a_rule_keeps_to_its_ranges(place):
    assert len(place(spacing=2, density=0.25)) / len(place(spacing=2)) == pytest.approx(0.25, abs=0.02)
    heights = place("30 + x / 10", spacing=2, height=(22, 25)).positions[:, 1]
    assert 22 <= heights.min() < 22.1 and 24.9 < heights.max() <= 25
    assert place("5 + max(x, 0) * 0.5", spacing=2, slope=(20, 30)).positions[:, 0].min() > -1
    assert len(place(spacing=2, biomes="scrub")) == 0 < len(place(spacing=2, biomes="meadow"))
    dressed = place(spacing=2, scale=(0.5, 2), tint=((0.5, 1, 1), (1.5, 1, 1)))
    assert np.allclose([dressed.scales.min(), dressed.scales.max()], [0.5, 2], atol=0.01)
    assert np.allclose(
        [dressed.tints.min(axis=0), dressed.tints.max(axis=0)], [(0.5, 1, 1), (1.5, 1, 1)], atol=0.01
    )
    tiles = np.floor(place(region=(-64, -64, 64, 64), spacing=2, max_per_tile=7).positions[:, ::2] / 32)
    assert np.unique(tiles, axis=0, return_counts=True)[1].tolist() == [7] * 16


def test_a_rule_keeps_its_distance_from_water(make_world):
    rule = hw.Scatter("spike", spacing=1, water_distance=(5, 9))
    terrain = make_world(base="continent", plugins=scattering(rule)).terrain
    placed = terrain.instances(oracles.square(*terrain.start[::2], 60))["spike"]
    distances = terrain.sample(*placed.positions.T[::2]).river_distance
    assert len(distances) > 100
    assert distances.min() > 4.9 and distances.max() < 9.1


def test_a_biome_brings_its_own_rules(make_world):
    def heath(app):
        app.add_mesh("spike", SPIKE)
        app.add_biome(
            hw.Biome("heath", moisture=(0.8, 1), strength=50, scatter=[hw.Scatter("spike", spacing=3)])
        )

    terrain = make_world(fields={"moisture": "0.1 + 0.85 * threshold(x, 0)"}, plugins=[heath]).terrain
    x = terrain.instances(AREA)["spike"].positions[:, 0]
    assert len(x) > 500
    assert x.min() > -20


def test_a_recipe_changes_and_adds_rules(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text(
        'base = "blank"\n[scatter.tree.oak]\ndensity = 1\nscale = 2\n[scatter.avenue]\nmesh = "tree.cypress"'
    )
    with hw.World(path) as world:
        props = world.terrain.instances(AREA)
        assert [name for name in props if len(props[name])] == ["tree.oak", "avenue"]
        assert (props["tree.oak"].scales[:, 0] == 2).all()
        assert props["avenue"].mesh == "tree.cypress"


def test_a_recipe_does_not_bring_back_a_disabled_rule_and_a_mesh_can_be_swapped(make_world):
    def plugin(app):
        app.disable("bush")
        app.replace_mesh("rock", SPIKE)

    terrain = make_world(scatter={"bush": {"tint": 1.1}}, plugins=[plugin]).terrain
    assert "bush" not in terrain.instances(AREA)
    assert terrain.meshes("rock") == (SPIKE,)


@pytest.mark.parametrize(
    ("scatter", "message"),
    [
        ({"tree.oka": {"scale": 2}}, "tree.oak"),
        ({"bush": {"spaceing": 2}}, "spacing"),
        ({"bush": {"scale": [2, 1]}}, "low, high"),
        ({"bush": {"biomes": ["medow"]}}, "meadow"),
        ({"bush": {"layers": ["path"]}}, "path"),
        ({"bush": {"density": "grov"}}, "grove"),
        ({"tree.oak": {"spacing": 3}}, "group"),
        ({"grass": {"reach": 500}}, "100 m"),
        ({"new": {"mesh": "rok"}}, "rock"),
    ],
)
def test_a_bad_rule_is_named(make_world, scatter, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(scatter=scatter)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"triangles": [(0, 1, 3)]}, "vertex 3"),
        ({"positions": [(0, 0), (1, 0), (0, 1)]}, "rows of"),
        ({"colors": (255, 0, 0)}, "from 0 to 1"),
        ({"sway": [0, 1]}, "shape"),
        ({"far": "x"}, "far form"),
    ],
)
def test_a_bad_mesh_is_refused(keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.Mesh(**{"positions": SPIKE.positions, "triangles": SPIKE.triangles, **keys})


def test_too_much_grass_is_refused_and_an_unknown_rule_is_named(make_world):
    props = make_world(fields={"plants": 1}, cells="endless").terrain.instances((0, 0, 5000, 5000))
    with pytest.raises(hw.HeadwaterError, match="too large"):
        props["grass"]
    with pytest.raises(hw.HeadwaterError, match=r"tree\.oak"):
        props["tree.oka"]
    assert props.get("tree.oka") is None


@pytest.mark.parametrize("name", ["tree.oak", "tree.birch", "tree.pine", "tree.cypress", "bush", "rock"])
def test_each_has_variants_and_cheaper_far_forms(make_world, name):
    meshes = make_world().terrain.meshes(name)
    assert len({mesh.positions.tobytes() for mesh in meshes}) >= 3
    for mesh in meshes:
        assert len(mesh.far.triangles) < len(mesh.triangles) / 3
        assert np.allclose(np.ptp(mesh.far.positions, axis=0), np.ptp(mesh.positions, axis=0), rtol=0.3)


@pytest.mark.parametrize("name", ["tree.birch", "rock"])
@pytest.mark.parametrize("speed", [3, 60])
def test_trunks_and_boulders_stop_walkers_and_rays(make_world, name, speed):
    world = make_world(scatter={name: {"density": 1, "biomes": "*", "scale": 1.5}})
    props = world.terrain.instances((-20, -20, 20, 20))[name]
    root = props.positions[0]
    hit = world.terrain.raycast(root + np.array([-3, 0.6, 0]), (1, 0, 0))
    assert (hit.kind, hit.prop) == ("prop", props.ids[0])
    assert 1 < hit.distance < 2.9
    transform = hw.Transform(root - (3, 0, 0.02))
    world.spawn(transform, hw.Walker(move=(speed, 0)))
    gaps = []
    for _ in range(90):
        world.tick()
        gaps.append(math.dist(transform.position[::2], root[::2]))
    assert gaps[0] < 3
    assert min(gaps) > 3 - hit.distance + 0.25


def test_a_rule_that_wades_stands_in_water_up_to_that_depth(make_world):
    def posts(app):
        app.add_scatter(hw.Scatter("post", mesh="rock", spacing=2, wade=1, layers=["grass", "earth", "sand"]))

    world = make_world("x / 10", plugins=[posts])
    assert -1 < world.terrain.instances((-30, -30, 30, 30))["post"].positions[:, 1].min() < -0.9
