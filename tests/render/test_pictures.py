import numpy as np
import pytest

import headwater as hw
from headwater.components.chunk import ChunkTable
from tests.places import survey, tallest_cliff

SIZE = (320, 240)


def pixel_rays(eye, target, fov=60):
    """For each pixel, the way to go for each metre of depth."""
    ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(ahead, (0, 1, 0)) / np.linalg.norm(np.cross(ahead, (0, 1, 0)))
    across, down = np.meshgrid(*((np.arange(n) + 0.5 - n / 2) / (SIZE[1] / 2) for n in SIZE))
    return ahead + np.tan(np.radians(fov / 2)) * (
        across[..., None] * right - down[..., None] * np.cross(right, ahead)
    )


def test_the_depth_that_gl_draws_is_the_ground_that_sample_gives(continent, offscreen):
    terrain = continent.terrain
    with offscreen(continent, SIZE, "low") as camera:  # anti-aliasing would move depth off pixels' centres
        camera.plants = 0
        for x, z in (terrain.start[::2], tallest_cliff(terrain), (-6980, 6980), (6980, -6980)):
            y = terrain.sample(x, z).height
            eye, target = (x, y + 9, z), (x + 1, y, z + 2)
            camera.shoot(eye, target)
            rays, depths = pixel_rays(eye, target), camera.renderer.depths()
            near = depths < 25
            at = eye + rays[near] * depths[near, None]
            near[near] = terrain.sample(at[:, 0], at[:, 2]).river_distance > 1  # rivers write depth too
            seen = eye + rays[near] * depths[near, None]
            error = np.abs(terrain.sample(seen[:, 0], seen[:, 2]).height - seen[:, 1])
            cast = terrain.raycast(eye, rays[near], include=["ground"]).position
            on_wall = np.linalg.norm(cast - seen, axis=1) < 0.005  # where a height is ambiguous
            assert near.mean() > 0.1
            assert ((error < 0.005) | on_wall).mean() > 0.999
            assert np.median(error) < 0.001


def holes(camera, world):
    """Background pixels in views round the tallest cliff, along rays that must end on the ground."""
    x, z = tallest_cliff(world.terrain)
    y, count = world.terrain.sample(x, z).height, 0
    for index, away in enumerate([50, 90, 150, 260, 450, 800] * 2):
        at_x, at_z = x + away * np.cos(index * 2.4), z + away * np.sin(index * 2.4)
        eye = (
            at_x,
            max(y, world.terrain.sample(at_x, at_z).height) + away * (0.25 if index < 6 else 1.5),
            at_z,
        )
        camera.shoot(eye, (x, y - 30, z))
        columns = world.resource(ChunkTable).columns
        assert len(set(columns.level[columns.visible])) > 1
        rays = pixel_rays(eye, (x, y - 30, z))
        sea_floor = eye + rays * ((-70 - eye[1]) / rays[..., 1:2])
        grounded = (rays[..., 1] < 0) & (np.abs(sea_floor).max(axis=-1) < 6900)
        count += np.isinf(camera.renderer.depths()[grounded]).sum()
    return count


def test_no_background_shows_through_detail_borders_on_the_tallest_cliff(continent, offscreen):
    with offscreen(continent, SIZE, "low") as camera:
        camera.plants = 0  # they might hide a hole
        assert holes(camera, continent) == 0


def test_that_check_finds_holes_without_skirts(make_world, offscreen):
    def no_skirts(app):
        app.add_system(
            lambda world, dt: world.resource(ChunkTable).columns.skirt_floor.fill(np.inf), phase="lod"
        )

    world = make_world(base="continent", plugins=[no_skirts])
    with offscreen(world, SIZE, "low") as camera:
        camera.plants = 0
        assert holes(camera, world) > 50


def test_the_picture_is_the_same_8000_km_out(make_world, offscreen):
    world = make_world("3 + 4 * abs(x / 64 - floor(x / 64) - 0.5)", cells="endless")
    with offscreen(world, SIZE) as camera:
        near, far = (camera.shoot((o + 0.013, 6, o), (o + 9, 3, o - 9)).astype(int) for o in (0, 8192 * 1000))
    assert near.std() > 20
    assert np.abs(near - far).mean() < 0.05


@pytest.mark.seeds(2)
@pytest.mark.full
def test_mountains_show_from_5_km(continent, offscreen):
    x, z, height = (each.flat[survey(continent.terrain)[2].argmax()] for each in survey(continent.terrain))
    back = -5000 * np.array([x, z]) / np.hypot(x, z)
    with offscreen(continent, SIZE) as camera:
        pixels = camera.shoot((x + back[0], 320, z + back[1]), (x, height - 25, z), fov=8).astype(int)
        depths = camera.renderer.depths()
    assert 4500 < depths[120, 160] < 5100
    contrast = np.abs(pixels - pixels[5, 160]).sum(axis=2)[(depths > 4500) & (depths < 5100)]
    assert (contrast > 25).mean() > 0.75  # not lost in the haze, though shaded snow is as blue as the sky


def test_a_river_is_blue_from_every_height_and_tints_the_view_from_under_it(make_world, offscreen):
    world = make_world(base="continent")
    river = max((river for _, river in world.query(hw.River)), key=lambda river: river.length)
    x, y, z = river.course[-120]
    with offscreen(world, SIZE, "low") as camera:
        for height in (15, 100, 400, 1500, 6000):
            middle = camera.shoot((x, y + height, z + height / 50), (x, y, z))[118:123, 158:163].astype(int)
            assert (middle[..., 2] - middle[..., 0]).max() > 30
        under = camera.shoot((x, y - 0.4, z), (x + 9, y - 1, z)).astype(int)
    assert (under[..., 2] > under[..., 0]).mean() > 0.95


def test_buffers_are_freed_when_chunks_go(make_world, offscreen):
    with offscreen(make_world(cells="endless"), SIZE) as camera:
        held = []
        for hop in range(4):
            camera.shoot((hop * 65_536, 9, 0), (hop * 65_536, 0, -50))
            held.append(camera.renderer.scene.nbytes)
    assert 0 < held[-1] <= held[0] * 1.2
