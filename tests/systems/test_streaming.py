import threading

import numpy as np
import pytest

import headwater as hw
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.jobs import QUEUE_LENGTH
from headwater.world.terrain.pipeline import TerrainPipeline


def viewer(world, position, *more):
    transform = hw.Transform(position)
    world.spawn(transform, hw.Viewer(cell_pixels=14), *more)
    return transform


def shown(world):
    return [chunk for _, chunk in world.query(hw.Chunk) if chunk.shown]


def area(chunks):
    return sum((x1 - x0) * (z1 - z0) for x0, z0, x1, z1 in (chunk.region for chunk in chunks))


def level_at(world, x, z):
    (chunk,) = (c for c in shown(world) if c.region[0] <= x < c.region[2] and c.region[1] <= z < c.region[3])
    return chunk.level


def test_each_viewer_has_full_detail_and_far_ground_is_coarse(make_world):
    world = make_world(cells=7000)
    for x in (-6990, 3000):
        viewer(world, (x, 2, 6990))
    world.settle()
    assert [level_at(world, x, 6990) for x in (-6990, 3000)] == [0, 0]
    assert level_at(world, 0, -5000) >= 6
    assert area(shown(world)) == 14_000**2
    assert all(world.has(entity, hw.Surface) for entity, _ in world.query(hw.Chunk))


def test_the_world_is_covered_exactly_once_at_every_tick_of_a_flight(make_world):
    world = make_world(cells=3000)
    transform = viewer(world, (0, 2, 0))
    world.settle()
    for step in range(150):
        transform.position = (step * 9, 2, 2500 if step % 60 > 40 else 0)
        world.tick()
        assert area(shown(world)) == 6000**2


def test_detail_follows_size_on_screen(make_world):
    def level(**camera):
        world = make_world()
        viewer(world, (0, 2, 0), hw.Camera(**camera))
        world.settle()
        return level_at(world, 1, 1100)

    assert level(fov=15) < level() < level(viewport=(320, 180))


def test_pacing_across_a_threshold_rebuilds_nothing(make_world):
    world = make_world()
    transform, seen = viewer(world, (0, 2, 0)), []
    for x in (110, 125, 110, 125, 110):
        transform.position = (x, 2, 0)
        world.settle()
        seen.append([entity for entity, _ in world.query(hw.Chunk)])
    assert seen[0] != seen[1] == seen[2] == seen[3] == seen[4]


def test_near_chunks_are_built_before_far_ones(make_world):
    world = make_world(cells="endless", workers=0)
    world.spawn(hw.Transform((5, 2, 5)), hw.Viewer(cell_pixels=4))
    while not any(chunk.level == 0 for chunk in shown(world)):
        world.tick()
        world.resource(Workers).wait(0)
    early = len(list(world.query(hw.Surface)))
    assert level_at(world, 5, 5) == 0
    world.settle()
    assert early < len(list(world.query(hw.Surface))) / 2


def test_queues_are_bounded_and_unwanted_jobs_are_cancelled(make_world):
    world, gate = make_world(cells="endless"), threading.Event()
    workers = world.resource(Workers)
    workers.submit(gate.wait)
    try:
        entity = world.spawn(hw.Transform(), hw.Viewer(distance=50_000))
        for _ in range(5):
            world.tick()
        assert workers.pending == QUEUE_LENGTH + 1
        assert not world.settle(timeout=0.01)
        world.despawn(entity)
        world.tick()
        assert (workers.pending, list(world.query(hw.Chunk))) == (1, [])
    finally:
        gate.set()


def test_chunks_and_the_cache_stay_bounded_over_many_teleports():
    with hw.World(hw.Recipe("blank", cells="endless"), cache_mb=5) as world:
        transform, counts = viewer(world, (0, 2, 0)), []
        for hop in range(6):
            transform.position = (hop * 65_536, 2, 0)
            world.settle()
            counts.append(len(list(world.query(hw.Chunk))))
            assert 0 < world.terrain.provider.cache.nbytes <= 5 * 2**20
        assert len(set(counts)) == 1


def test_culling_keeps_what_is_in_view_and_drops_what_is_behind(make_world):
    world = make_world()
    viewer(world, (0, 2, 0), hw.Camera())
    world.settle()
    for chunk in shown(world):
        x, z = np.meshgrid(chunk.region[::2], chunk.region[1::2])
        if (np.abs(x) < -z).any():
            assert chunk.visible
        elif z.min() > 0.1 * np.ptp(z):
            assert not chunk.visible


def test_a_workers_exception_surfaces_and_names_the_chunk(make_world, monkeypatch):
    def fail(land, draft):
        raise RuntimeError("out of gravel")

    monkeypatch.setattr(TerrainPipeline, "refine", fail)
    world = make_world()
    viewer(world, (0, 2, 0))
    with pytest.raises(hw.HeadwaterError, match=r"chunk \(-?\d, -?\d\) of level 6.*out of gravel"):
        world.settle()


def test_a_field_that_is_not_finite_is_reported_with_its_place(make_world):
    with pytest.raises(hw.HeadwaterError, match="'height' is inf at x = 1"):
        make_world("1 / (x - 1)").terrain.sample(0, 0)
