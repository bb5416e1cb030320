import numpy as np
import pytest

import headwater as hw
from headwater.components.chunk import ChunkTable
from tests.world.provinces import small

SIZE = (320, 240)
SLAB = hw.Mesh([(-4, 6, -4), (4, 6, -4), (4, 6, 4), (-4, 6, 4)], [(0, 2, 1), (0, 3, 2)])


def ground_color(camera, x, y, z):
    return camera.shoot((x, y + 4, z + 0.01), (x, y, z), fov=10).mean(axis=(0, 1))


@pytest.mark.parametrize("quality", ["low", "high"])
def test_a_prop_casts_a_cool_shadow_away_from_the_sun(make_world, offscreen, quality):
    def roof(app):
        app.add_mesh("slab", SLAB)
        app.add_scatter(hw.Scatter("slab", spacing=80))
        app.add_resource(hw.TimeOfDay(hour=9))

    world = make_world(plugins=[roof])
    x, y, z = world.terrain.instances((-99, -99, 99, 99))["slab"].positions[0]
    with offscreen(world, SIZE, quality) as camera:
        shade, sun = ground_color(camera, x - 7.2, y, z - 4), ground_color(camera, x + 7.2, y, z - 4)
        assert shade.sum() < 0.8 * sun.sum()
        assert shade[2] / shade[0] > 1.15 * sun[2] / sun[0]
        world.resource(hw.TimeOfDay).hour = 15
        assert ground_color(camera, x + 7.2, y, z - 4).sum() < 0.8 * sun.sum()


def test_a_ridge_shades_the_level_ground_behind_it(make_world, offscreen):
    world = make_world("2 + 30 * smoothstep(abs(x), 10, 0)")
    with offscreen(world, SIZE) as camera:
        assert ground_color(camera, 22, 2, 0).sum() < 0.8 * ground_color(camera, -22, 2, 0).sum()


def test_the_sky_follows_the_hour(make_world, offscreen):
    world, skies = make_world(), {}
    with offscreen(world, SIZE) as camera:
        for world.resource(hw.TimeOfDay).hour in (12, 17.9, 0):
            skies[len(skies)] = camera.shoot((0, 9, 0), (-100, 20, 0))[90:130].mean(axis=(0, 1))
    noon, sunset, night = skies.values()
    assert noon[2] > noon[0] and sunset[0] > sunset[2]
    assert night.sum() < noon.sum() / 2.5


def test_the_wind_moves_grass(make_world, offscreen):
    world = make_world(scatter={"grass": {"density": 1}})
    with offscreen(world, SIZE) as camera:
        still, again = (camera.shoot((0, 3, 0), (0, 2, -1)).astype(int) for _ in range(2))
        world.tick(0.5)
        assert np.array_equal(still, again)
        assert (np.abs(camera.shoot((0, 3, 0), (0, 2, -1)) - still).max(axis=2) > 10).mean() > 0.05


@pytest.mark.full
def test_a_forest_reads_at_a_kilometre(make_world, offscreen):
    world = make_world(fields={"plants": "threshold(-z, 1000)", "grove": 1}, cells="endless")
    with offscreen(world, (640, 480)) as camera:
        camera.shoot((0, 30, 0), (0, 8, -1000), fov=15)
        depths = camera.renderer.depths()[240]  # bare ground would be 1,270 m away
    assert ((depths > 950) & (depths < 1100)).mean() > 0.7


def test_detail_dissolves_in_with_no_holes_and_ends_as_a_still(make_world, offscreen):
    world = make_world("60 + 40 * fbm(150)", cells=[600, 600])
    viewer = hw.Viewer(cell_pixels=60)
    entity = world.spawn(hw.Transform((0, 220, 0)), hw.Camera(pitch=-89), viewer)
    with offscreen(world, SIZE, "low") as camera:
        camera.through(entity)
        coarse, showing = camera.renderer.depths(), world.resource(ChunkTable).showing
        viewer.cell_pixels = 3
        world.settle()
        assert world.resource(ChunkTable).showing > showing
        changed = []
        for _ in range(7):
            camera.renderer.draw(entity, 0.1)
            moving = camera.renderer.depths()
            assert np.isfinite(moving).all()
            changed.append((np.abs(moving - coarse) > 0.01).mean())
        camera.through(entity)
        assert np.array_equal(moving, camera.renderer.depths())
    assert changed[0] < 0.02 and changed[-1] > 0.9
    assert np.diff(changed).max() < 0.3


def test_the_map_of_far_shade_follows_the_provinces_and_leaves_their_atlas_empty(offscreen):
    from headwater.render.land_light import _ProvinceHeights

    with hw.World(small.bare(), workers=0) as world:
        provinces = world.terrain.provider.provinces
        moving, solved = _ProvinceHeights(provinces, 0.0), provinces.near((1, 1, 2, 2))
        moving.around(0, 0, [])
        moving.around(0, 0, solved)
        moved, fresh = (each.around(2, 0, solved) for each in (moving, _ProvinceHeights(provinces, 0.0)))
        assert (moved.height == fresh.height).all() and not provinces.atlas._tiles.nbytes
        for atlas, west in ((provinces.atlas, 0), (provinces.horizon, 7)):  # in tiles
            x, z = (np.indices((32, 32))[::-1].reshape(2, -1) + 0.5) * moved.pitch
            x += west * provinces.layout.tile_size
            columns, rows = ((np.array([x, z]) - moved.corner[:, None]) // moved.pitch).astype(int)
            expected = np.maximum(atlas.read("height", x, z), 0)
            assert expected.any() and (moved.height[rows, columns] == expected).all()
