"""Streaming goes on after a failed job, and in a forked child."""

import contextlib
import multiprocessing
import os

import pytest

import headwater as hw
from headwater.components.plants import Plants
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.pipeline import TerrainPipeline

FIELDS = {"plants": 1, "grove": 1}


def streamed(world):
    """Each shown chunk, with its ground and whether it has its plants; and the grass."""
    chunks = {
        (chunk.level, chunk.region): (surface.positions.tobytes(), world.has(entity, Plants))
        for entity, chunk, surface in world.query(hw.Chunk, hw.Surface)
        if chunk.shown
    }
    return chunks, len(list(world.query(hw.GrassBatch)))


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    ("owner", "stage", "edited"),
    [
        (TerrainPipeline, "generate", True),
        (TerrainPipeline, "generate", False),
        (TerrainPipeline, "refine", False),
        (Planter, "plants", False),
        (Planter, "cover", False),
        (Planter, "cover", True),
    ],
)
def test_work_that_failed_is_done_again(make_world, monkeypatch, owner, stage, edited, workers):
    def fail(*_):
        raise RuntimeError("out of gravel")

    healthy, flaky = worlds = [make_world(cells=64, fields=FIELDS, workers=workers) for _ in range(2)]
    for world in worlds:
        world.spawn(hw.Transform((0, 2, 0)), hw.Viewer(distance=100, plants=0.2))
        if edited:
            world.settle()
            world.edit(hw.brushes.Raise((0, 0), 9, 1))
    healthy.settle()
    with monkeypatch.context() as patch:
        patch.setattr(owner, stage, fail)
        for _ in range(2):  # it never says True while the cause is there
            with pytest.raises(hw.HeadwaterError, match="out of gravel"):
                flaky.settle()
    assert flaky.settle()
    assert streamed(flaky) == streamed(healthy) and streamed(flaky)[1] > 0


def test_ticks_alone_recover_and_a_lasting_failure_leaves_room_for_the_rest(make_world):
    broken = [True]

    def flaky(x):
        if broken and (abs(x - 101) < 1.5).any() and x.size and abs(x[1] - x[0]) < 3:
            raise RuntimeError("out of gravel")
        return x * 0 + 5

    def fine_chunks():
        return {chunk.region[:2] for _, chunk in world.query(hw.Chunk) if chunk.shown and not chunk.level}

    def play_until(condition):
        errors = 0
        while not condition():
            with contextlib.suppress(hw.HeadwaterError):
                errors += 1
                world.tick()
                errors -= 1
        return errors

    world = make_world("flaky(x)", cells=256, plugins=[lambda app: app.add_node(flaky)], workers=2)
    world.spawn(hw.Transform((0, 5, 0)), hw.Viewer(distance=400, plants=0, cell_pixels=2))
    play_until(lambda: {(-64, 0), (-256, -256)} <= fine_chunks())
    assert (64, 0) not in fine_chunks()
    broken.clear()
    assert play_until(lambda: (64, 0) in fine_chunks()) <= 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("ticks", [3, 12])
def test_a_child_that_is_forked_while_workers_are_busy_streams_the_same_ground(make_world, ticks):
    world, context = make_world("9 * fbm(99)", workers=2), multiprocessing.get_context("fork")
    world.spawn(hw.Transform((0, 9, 0)), hw.Viewer(distance=300, plants=0))
    for _ in range(ticks):
        world.tick()
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send((world.settle(120), streamed(world))), daemon=True)
    child.start()
    sender.close()
    assert receiver.recv() == (world.settle(120), streamed(world))
    child.join()
    assert child.exitcode == 0 and len(streamed(world)[0]) > 20
