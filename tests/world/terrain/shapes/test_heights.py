import numpy as np
import pytest
import shapely

import headwater as hw
from headwater import shapes as s
from headwater.world.runtime.seeds import derive
from tests import oracles

SQUARE = [(0, 0), (40, 0), (40, 40), (0, 40)]
ROUGH = {"base": "continent", "rivers": {"count": 0}, "settings": {"hamlets": {"count": 0}}}
LINE = [(-90, -50), (10, -20), (70, 60)]
ONE_OF_EACH = {
    "plateau": s.Plateau(SQUARE, 55, 10),
    "pit": s.Plateau(SQUARE, 3, 0),
    "ridge": s.Ridge(LINE, [50, 80, 60], falloff=45),
    "points": s.HeightPoints(LINE, [20, 30, 25], falloff=30),
    "cliff": s.Cliff(LINE, 9, falloff=35),
    "road": s.Road(LINE, falloff=12),
    "landmark": s.Landmark("house", (5, 5), footprint=[(-5, -5), (5, -5), (0, 5)]),
}


def heights(world, points):
    return world.terrain.sample(*np.transpose(points)).height


def lattice(half, pitch):
    return np.mgrid[-half:half:pitch, -half:half:pitch].reshape(2, -1).T + 0.3


@pytest.mark.parametrize("base", ["blank", "continent"])
def test_authored_heights_are_met(make_world, base, seed):
    spots, road = [(-600, 500), (-500, 560), (-540, 430), (-550, 500)], np.array([(300, 300), (420, 390)])
    world = make_world(
        base=base,
        seed=seed,
        shapes=[
            s.Plateau(SQUARE, height=25, falloff=10),
            s.Ridge([(-700.5, -600), (-500, -561), (-300, -640)], [90, 140.5, 70], falloff=120),
            s.HeightPoints(spots, [20, 45, 31, 60]),
            s.Road(road, height=[30, 42]),
        ],
    )
    inside = np.mgrid[0:40.1:2.5, 0:40.1:2.5].reshape(2, -1).T
    places = [*inside, (-700.5, -600), (-500, -561), (-300, -640), *spots, *road, road.mean(axis=0)]
    wanted = np.array([25] * len(inside) + [90, 140.5, 70, 20, 45, 31, 60, 30, 42, 36])
    assert np.abs(heights(world, places) - wanted).max() < 0.05


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_shape_leaves_no_seam_and_changes_no_bit_beyond_its_reach(make_world, seed, name):
    shape, points = ONE_OF_EACH[name], lattice(190, 3.1)
    plain, shaped = make_world(seed=seed, **ROUGH), make_world(seed=seed, shapes=[shape], **ROUGH)
    drawn = shapely.multipoints(shape.outline() if name == "landmark" else shape.points).convex_hull
    beyond = shapely.distance(drawn, shapely.points(points)) > shape.falloff + 14
    before, after = heights(plain, points), heights(shaped, points)
    assert np.array_equal(before[beyond], after[beyond])
    assert (before != after).any()
    mesh = shaped.terrain.mesh(oracles.square(0, 0, 150))
    assert oracles.open_edges_inside(mesh, oracles.square(0, 0, 145)) == 0
    assert oracles.face_normals(mesh)[:, 1].min() >= 0


def test_drawn_water_changes_no_bit_beyond_its_reach(make_world):
    shapes, points = [s.Lake(SQUARE), s.River([(-40, 0), (0, 0)], falloff=15)], lattice(250, 3.1)
    before, after = (heights(make_world(base="wilds", shapes=each), points) for each in ([], shapes))
    assert 50 < np.abs(points[before != after]).max() < 40 + 30 + 14


def test_more_shapes_follow_those_of_the_base_and_strays_are_reported(make_world):
    base = hw.Recipe("blank", cells=100, shapes=[s.Plateau(SQUARE, 9)])
    with pytest.warns(hw.HeadwaterWarning, match="the Plateau 'lost' lies outside"):
        more = [s.Plateau(np.negative(SQUARE), 7, 0), s.Plateau(np.add(SQUARE, 500), 7, name="lost")]
        assert heights(make_world(base=base, more_shapes=more), [(20, 20), (-20, -20)]).tolist() == [9, 7]


@pytest.mark.seeds(10)
def test_a_heap_of_shapes_over_rivers_is_closed_and_has_no_spikes(make_world, seed):
    random, shapes = np.random.default_rng(derive(seed)), []
    for _ in range(5):
        a, b, c = random.uniform(-110, 110, (3, 3, 2))
        shapes += [
            s.Plateau(a, random.uniform(5, 50), random.choice([0, 6, 30])),
            s.Cliff(b, random.uniform(-9, 9), smooth=True),
        ]
    shapes += [s.River(c, smooth=True), s.Road(a), s.Lake(b / 3), s.Landmark("pillar", (9, 9), stance="lean")]
    terraces = {"low": {"step": 3, "levels": 20}}
    world = make_world("25 + 15 * fbm(150)", seed=seed, terraces=terraces, shapes=shapes)
    mesh = world.terrain.mesh(oracles.square(0, 0, 150))
    assert oracles.open_edges_inside(mesh, oracles.square(0, 0, 145)) == 0
    assert oracles.face_normals(mesh)[:, 1].min() >= 0
    assert -25 < mesh.positions[:, 1].min() < mesh.positions[:, 1].max() < 80


def test_a_steep_plateau_has_a_wall_all_round_and_a_gentle_one_has_none(make_world):
    def walls(falloff):
        mesh = make_world(shapes=[s.Plateau(SQUARE, 25, falloff)]).terrain.mesh(oracles.square(20, 20, 90))
        return oracles.wall_heights(mesh)

    places, tall = walls(0)
    assert np.allclose(tall, 23) and len(tall) > 75
    assert shapely.distance(shapely.linearrings(SQUARE), shapely.points(places)).max() < 1
    assert walls(10)[1].min() > 17
    assert not walls(60)[1].size


def test_a_cliff_raises_the_land_on_its_left_by_its_step(make_world):
    world = make_world(shapes=[s.Cliff([(-100, 0.4), (100, 0.4)], 12, falloff=50)])
    assert heights(world, [(0, -0.2), (0, 1), (0, -60), (130, -5)]) == pytest.approx([14, 2, 2, 2], abs=0.01)
    places, tall = oracles.wall_heights(world.terrain.mesh((-40, -20, 40, 20)))
    assert np.allclose(tall, 12) and np.allclose(places[:, 1], 0.4, atol=0.01)
    for ring in (SQUARE + SQUARE[:1], SQUARE[:1] + SQUARE[::-1]):
        assert heights(make_world(shapes=[s.Cliff(ring, 5)]), [(20, 20), (-3, 20)]).tolist() == [7, 2]


def test_later_shapes_lie_over_earlier_ones_whoever_wrote_them(make_world):
    from tests.world.assembly.test_plugins import Mound, mounds

    low, high, mound = s.Plateau(SQUARE, 10), s.Plateau(SQUARE, 20), Mound((20, 20), 3.0)
    orders = [low, high], [high, low], [low, mound], [mound, low], [high, mound, low, mound]
    found = [heights(make_world(shapes=each, plugins=[mounds]), (20, 20)) for each in orders]
    assert found == [20, 10, 13, 10, 13]


def test_coastlines_make_islands_with_the_sea_on_their_lines(make_world):
    big = np.array(SQUARE) * 10
    lagoon = s.Coastline(big, holes=[big / 4 + 150], falloff=40, depth=9)
    world = make_world(
        8,
        shapes=[
            lagoon,
            s.Coastline(big - 600, depth=9),
            s.Coastline(np.add(big, (300, 0)), depth=9, falloff=40),
        ],
    )
    places = [(70, 70), (-400, -400), (400, 100), (200, 200), (2000, 0), (0, 100), (-200, -400)]
    assert heights(world, places) == pytest.approx([8, 8, 8, -9, -9, 0, 0], abs=0.05)
    assert world.terrain.sample(2000, 0).water_kind == "sea"
    assert world.terrain.sample(*world.terrain.start[::2]).water_depth == 0


def test_a_road_follows_the_land_gently_and_has_no_detail(make_world, seed):
    fields = {"height": "20 + 0.05 * x + 14 * threshold(x, 0)", "detail": "2 * noise(7)", "plants": 1}
    road = s.Road([(-200, 0), (200, 0)], width=6, max_gradient=0.12)
    world, other = (make_world(seed=each, fields=fields, shapes=[road]) for each in (seed, "other"))
    x, z = np.mgrid[-190:190:1.0, -2.9:3:2.9]
    ground = world.terrain.sample(x, z)
    assert np.array_equal(ground.height, other.terrain.sample(x, z).height)
    assert np.abs(np.diff(ground.height[:, 1])).max() < 0.135
    assert np.ptp(ground.height, axis=1).max() < 0.02
    assert ground.claimed.all() and (ground.layer[:, 1] == "path").all()
    assert not any(len(each.ids) for each in world.terrain.instances((-100, -3, 100, 3)).values())


def test_climate_and_water_fraction_follow_the_shapes(make_world):
    peak = make_world(base="wilds", shapes=[s.Plateau(np.array(SQUARE) * 5, 260)])
    assert peak.terrain.sample([100, 600], 100).biome.tolist()[0] == "alpine"
    half = s.Plateau([(-500, -500), (0, -500), (0, 500), (-500, 500)], 60, 0)
    world = make_world("20 * fbm(200)", cells=400, water_fraction=0.3, shapes=[half])
    assert (heights(world, lattice(399, 8)) < 0).mean() == pytest.approx(0.3, abs=0.02)


def test_outlines_give_the_same_ground_however_they_are_written(make_world):
    def digest(points):
        table = {"kind": "Plateau", "points": points, "height": "25", "ragged": 3, "smooth": True}
        return oracles.digest(make_world(shapes=[table]).terrain.mesh(oracles.square(20, 20, 50)))

    ways = SQUARE[::-1], SQUARE[2:] + SQUARE[:3], np.repeat(SQUARE, 2, axis=0), np.array(SQUARE).astype(str)
    assert {digest(points) for points in ways} == {digest(SQUARE)}


def test_an_outline_that_crosses_itself_is_repaired(make_world):
    with pytest.warns(hw.HeadwaterWarning, match="crosses itself") as warned:
        world = make_world(shapes=[s.Plateau([(0, 0), (80, 80), (80, 0), (0, 80)], 9, 0)])
    assert len(warned) == 1
    assert heights(world, [(10, 40), (70, 40), (40, 10)]).tolist() == [9, 9, 2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "plateau", "points": SQUARE}, r"shapes\[0\]: height"),
        ({"kind": "plateau", "points": SQUARE, "heigth": 3}, "Did you mean 'height'"),
        ({"kind": "plateau", "points": [(0, 0), (1, 1), (2, 2)], "height": 3}, "three or more points"),
        ({"kind": "plateau", "points": [(0, 0), (1,)], "height": 3}, "points: must be numbers"),
        ({"kind": "ridge", "points": [(0, 0), (0, float("nan"))], "height": 3}, "NaN"),
        ({"kind": "ridge", "points": [(0, 0), (0, 0)], "height": 3}, "two or more different points"),
        ({"kind": "height_points", "points": SQUARE, "height": [1, 2]}, "4 points and 2 heights"),
        ({"kind": "height_points", "points": [(1, 1), (1, 1)], "height": [1, 2]}, "two different heights"),
        ({"kind": "paint", "points": SQUARE, "layer": "feild"}, "Did you mean 'field'"),
        (
            {"kind": "biome_area", "points": SQUARE, "biome": "forrest"},
            r"at \(0, 0\): .*Did you mean 'forest'.*\.$",
        ),
        ({"kind": "landmark", "mesh": "arc", "position": (0, 0)}, "Did you mean 'arch'"),
        (
            {"kind": "landmark", "mesh": "house", "position": (0, 0), "variant": 3},
            "variant must be from 0 to 2",
        ),
        ({"kind": "road", "points": [(0, 0), (9e8, 0)]}, "spans 900,000 km"),
        ({"kind": "road", "points": [(0, 0), (9e4, 0)] * 400}, "over 4,000,000 points"),
    ],
)
def test_a_faulty_shape_is_named(make_world, table, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(shapes=[table])


def test_the_index_finds_what_a_scan_finds():
    from headwater.world.geometry.aabb import BoxTree

    random = np.random.default_rng(3)
    for count in (0, 1, 16, 17, 5000):
        low = random.uniform(-1000, 1000, (count, 2))
        boxes = np.hstack([low, low + random.exponential(60, (count, 2))])
        tree = BoxTree(boxes)
        for x, z in random.uniform(-1000, 1000, (20, 2)).tolist():
            touching = (boxes[:, :2] <= (x + 300, z + 90)).all(axis=1) & (boxes[:, 2:] >= (x, z)).all(axis=1)
            assert tree.within((x, z, x + 300, z + 90)).tolist() == np.flatnonzero(touching).tolist()
