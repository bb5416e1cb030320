import numpy as np
import pytest
import shapely

import headwater as hw
from headwater import shapes as s
from headwater.world.terrain.blueprint import Blueprint
from tests import oracles

KIT = "arch pillar sea_stack overhang cave_mouth floating_rock house bridge great_tree".split()  # noqa: SIM905
SQUARE = [(0, 0), (40, 0), (40, 40), (0, 40)]


def within(footprint):
    outline = shapely.polygons(footprint.outline[:, ::2])
    x0, z0, x1, z1 = outline.bounds
    x, z = np.mgrid[x0:x1:0.4, z0:z1:0.4].reshape(2, -1)
    inside = shapely.contains_xy(outline, x, z)
    return x[inside], z[inside]


def walk(world, start, move, seconds):
    """The places that a walker passes."""
    x, z = start
    transform = hw.Transform((x, float(world.terrain.sample(x, z).height), z))
    world.spawn(transform, hw.Walker(move=move))
    return np.array([world.tick() or transform.position.copy() for _ in range(60 * seconds)])


@pytest.mark.full
def test_a_landmarks_ground_is_identical_on_ten_seeds(make_world, sweep):
    found, rivers = set(), make_world(base="continent", seed=0).query(hw.River)
    x, _, z = next(river for _, river in rivers if river.main).course[200]  # where one seed has a river
    for seed in sweep(range(10), 2):
        shapes = [s.Landmark("house", (x, z), yaw=33, height=21.5)]
        world = make_world(base="continent", seed=seed, shapes=shapes)
        _, footprint = next(world.query(hw.Footprint))
        ground = world.terrain.sample(*within(footprint))
        assert ground.claimed.all() and (ground.height == 21.5).all()
        found.add((footprint.position, footprint.rotation, ground.normal.tobytes()))
    assert len(found) == 1


@pytest.mark.parametrize(("stance", "up"), [("level", (0, 1, 0)), ("lean", (-0.2, 1, 0.1))])
def test_detail_is_exactly_zero_under_one_that_takes_its_height_from_the_land(make_world, stance, up):
    fields = {"height": "40 + 0.2 * x - 0.1 * z", "detail": "noise(9)", "detail_scale": 1, "plants": 1}
    found = set()
    for seed in range(10):
        world = make_world(
            seed=seed, fields=fields, shapes=[s.Landmark("house", (10, 20), yaw=70, stance=stance)]
        )
        ((_, footprint),) = world.query(hw.Footprint)
        ground = world.terrain.sample(*within(footprint))
        found.add((footprint.position, footprint.rotation, ground.height.tobytes()))
    assert len(found) == 1 and footprint.position == pytest.approx((10, 40, 20))
    from scipy.spatial.transform import Rotation

    up = np.divide(up, np.linalg.norm(up))
    assert np.allclose(ground.normal, up, atol=1e-4)
    assert np.allclose(Rotation.from_quat(footprint.rotation).apply((0, 1, 0)), up)
    assert hw.Transform(rotation=footprint.rotation).yaw == pytest.approx(70, abs=2)
    roots = np.vstack([each.positions for each in world.terrain.instances((-10, 0, 30, 40)).values()])
    assert len(roots) > 10_000
    assert not shapely.contains_xy(shapely.polygons(footprint.outline[:, ::2]), roots[:, ::2]).any()


@pytest.mark.parametrize("name", KIT)
def test_rays_meet_each_of_the_kit_where_its_triangles_are(make_world, name):
    from types import SimpleNamespace

    world = make_world(shapes=[s.Landmark(name, (-5000.5 / 2, 70), yaw=40, scale=1.5)])
    ((entity, footprint),) = world.query(hw.Footprint)
    mesh, random = world.terrain.meshes(footprint.mesh)[0].moved(yaw=40), np.random.default_rng(1)
    faces = mesh.triangles[mesh.leafy[mesh.triangles[:, 0]] == 0]
    solid = SimpleNamespace(
        positions=1.5 * mesh.positions.astype(float) + footprint.position, triangles=faces
    )
    targets = oracles.corners(solid).mean(axis=1)
    targets = random.choice(targets[targets[:, 1] > 3], 20)
    ways = random.normal(size=(20, 3)) * (1, 0, 1) - (0, 0.3, 0)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    hit = world.terrain.raycast(targets - 80 * ways, ways)
    assert (hit.kind == "landmark").all() and (hit.entity == entity).all()
    assert np.allclose(hit.distance, oracles.ray_distances(solid, targets - 80 * ways, ways), atol=2e-3)
    assert world.terrain.sample(*footprint.position[::2]).height == 2
    assert world.terrain.raycast(targets - 80 * ways, ways, include=["ground"]).entity.max() == -1


def test_the_walker_goes_under_the_arch_but_not_through_its_leg_or_a_house(make_world):
    shapes = [s.Landmark("arch", (0, 0)), s.Landmark("house", (100, 0)), s.Landmark("cave_mouth", (200, 0))]
    path = walk(make_world(shapes=shapes), (0.5, -12), (0, 4), 6)
    assert path[-1, 2] > 11 and np.ptp(path[:, 1]) < 0.3
    assert make_world(shapes=shapes).terrain.raycast((0.5, 3, 0), (0, 1, 0)).kind == "landmark"
    assert walk(make_world(shapes=shapes), (0.5, 0), (-4, 0), 3)[-1, 0] > -9
    assert -4.5 < walk(make_world(shapes=shapes), (102, -9), (0, 4), 3)[-1, 2] < -3
    assert -3 < walk(make_world(shapes=shapes), (200.5, -20), (0, 4), 8)[-1, 2] < 8


def test_the_walker_crosses_the_bridge_dry(make_world):
    world = make_world(
        5, shapes=[s.River([(-99, 0), (99, 0)], width=10, depth=3), s.Landmark("bridge", (0, 0))]
    )
    path = walk(world, (0.3, -20), (0, 4), 10)
    assert path[-1, 2] > 19 and path[:, 1].min() > 4.9 and path[:, 1].max() > 6.5


def test_scatter_follows_paint_and_biome_areas(make_world):
    square = np.array(SQUARE)
    shapes = [
        s.Paint(square, "field", color="#ff0000"),
        s.Paint(np.add(square, (60, 0)), "flowerbed"),
        s.Paint(np.add(square, (120, 0)), "sand"),
        s.Paint([(0, 20), (160, 20)], "path", width=4),
        s.BiomeArea(square * 4 + (400, 0), "alpine"),
    ]
    world = make_world(10, base="wilds", shapes=shapes)
    ground = world.terrain.sample([20, 80, 140, 80, 50], [8, 8, 8, 20, 8])
    assert ground.layer.tolist() == ["field", "flowerbed", "sand", "path", "grass"]
    assert world.terrain.mesh((15, 5, 25, 10)).colors.mean(axis=0) == pytest.approx((1, 0, 0), abs=0.01)
    assert world.terrain.sample([480, 300], 80).biome.tolist()[0] == "alpine"
    assert world.terrain.sample(300, 80).biome != "alpine"

    def growing(*region):
        return {
            name.partition(".")[0] for name, each in world.terrain.instances(region).items() if len(each.ids)
        }

    assert growing(2, 2, 38, 15) == {"crop"} and growing(62, 2, 98, 15) == {"bedding"}
    assert growing(122, 2, 158, 15) <= {"stone", "rock"} and growing(2, 18.5, 158, 21.5) == set()
    assert not growing(44, 2, 56, 15) & {"crop", "bedding"}
    assert np.allclose(world.terrain.mesh((-9, -9, 170, 50)).layers.sum(axis=1), 1)


def test_a_biome_area_brings_its_biomes_detail(make_world):
    area = s.BiomeArea(np.array(SQUARE) * 4, "alpine")
    rough, plain = (make_world(fields={"detail_scale": 1}, shapes=each).terrain for each in ([area], []))
    x, z = np.mgrid[40:120:2.0, 40:120:2.0]
    assert rough.sample(x, z).height.std() > 2 * plain.sample(x, z).height.std()


def test_the_valley_uses_every_kind_and_survives_a_snapshot(make_world, tmp_path, seed):
    world = make_world(base="valley", seed=seed)
    used = {type(shape) for shape in world.terrain.parts[Blueprint].shapes}
    elsewhere = {s.Sphere, s.Box, s.Tunnel, s.Playable, s.Patch, s.Place}  # they need other worlds, or a file
    assert used == {getattr(s, name) for name in s.__all__} - elsewhere
    entity, tree = next(row for row in world.query(hw.Footprint) if row[1].name == "The great tree")
    assert tree.position == (-150, 40, 190)
    world.add(entity, hw.Transform((1, 2, 3)))
    world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws") as loaded:
        region = (-170, 150, 120, 420)
        assert oracles.digest(loaded.terrain.mesh(region)) == oracles.digest(world.terrain.mesh(region))
        assert loaded.get(entity, hw.Footprint).position == tree.position
        assert loaded.get(entity, hw.Transform).position.tolist() == [1, 2, 3]
    path = walk(world, (28, 349), (-3.8, -1.23), 14)
    assert path[-1, 0] < -22 and (world.terrain.sample(path[:, 0], path[:, 2]).water_depth > 0).any()
    assert path[:, 1].min() > world.terrain.sample(1, 340).water_level


def test_a_landmark_is_drawn(make_world, offscreen):
    def picture(shapes):
        with offscreen(make_world(shapes=shapes), (160, 90)) as camera:
            return camera.shoot((0, 6, 40), (0, 10, 0)).astype(int)

    changed = np.abs(picture([s.Landmark("pillar", (0, 0))]) - picture([])).max(axis=2) > 20
    assert changed[25:45, 78:82].mean() > 0.9 and changed[:40, :50].mean() == 0
