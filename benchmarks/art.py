"""What animated characters and lights add to Python's share of a frame, and what they cost when unused."""

import json
import os
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

import headwater as hw

WOODCUTTER = Path(__file__).parents[1] / "examples/workshop_assets/woodcutter.glb"
DRAWING = "glMultiDrawElementsBaseVertex", "glDrawElementsInstancedBaseVertex", "glClear", "glBlitFramebuffer"


def characters():
    """HEADWATER_CHARACTER may name another glTF file to use."""
    from headwater.render.offscreen import Offscreen
    from headwater.render.player import player_of

    file, random, seconds = (
        os.environ.get("HEADWATER_CHARACTER", str(WOODCUTTER)),
        np.random.default_rng(0),
        [[], []],
    )
    with hw.World() as world, Offscreen(world, (1280, 900)) as screen:
        player, rig = player_of(world, screen.renderer.quality), world.terrain.meshes(file)[0].rig
        clips, yaw = (
            [name for name in rig.clips if name.startswith(("Walk", "Run"))],
            np.radians(world.terrain.start_yaw),
        )
        x, z = (
            world.terrain.start[::2]
            - 40 * np.array([np.sin(yaw), np.cos(yaw)])
            + random.uniform(-25, 25, (264, 2))
        ).T
        places = np.column_stack([x, world.terrain.sample(x, z).height, z])
        screen.through(player)
        for _ in range(4):
            seconds[0] += _frames(world, screen, player, 60)
            added = [world.spawn(hw.Transform(at + np.array([0, 2, 0])), hw.Light()) for at in places[200:]]
            for at in places[:200]:
                clip = hw.Animation(str(random.choice(clips)), time=random.random())
                added.append(world.spawn(hw.Transform(at), hw.Model(file), clip))
            seconds[1] += _frames(world, screen, player, 60)
            for entity in added:
                world.despawn(entity)
    without, crowded = (np.median(each) * 1e3 for each in seconds)
    work = f"200 characters of {len(rig.skeleton.parents)} nodes and 64 lights, in a tick and Python's share"
    yield work, f"{crowded - without:.2f} ms more than {without:.2f}", "2 ms more"


def unused():
    from benchmarks.entities import in_process

    for name, quality in (("Python's share", "high"), ("a whole frame", "low")):
        runs = [in_process(quality, release=n % 2 == 0, script=__file__)["seconds"] for n in range(4)]
        yield (
            f"{name} at `{quality}` with none of those",
            f"{min(runs[1::2]) / min(runs[::2]):.2f} times the last release's",
            "1 time",
        )


def _frames(world, screen, player, count, draws=False):
    from headwater.render.context import gl

    seconds = []
    with mock.patch.multiple(
        gl, **{name: getattr(gl, name) if draws else lambda *_: None for name in DRAWING}
    ):
        for _ in range(count):
            started = time.perf_counter()
            world.tick(1 / 60)
            screen.renderer.draw(player, 1 / 60)
            gl.glFinish()
            seconds.append(time.perf_counter() - started)
    return seconds


if __name__ == "__main__":
    from headwater.render.offscreen import Offscreen
    from headwater.render.player import player_of

    (quality,) = json.loads(sys.argv[1])
    with hw.World() as world, Offscreen(world, (960, 540), quality) as screen:
        screen.through(player := player_of(world, screen.renderer.quality))
        found = _frames(world, screen, player, *((60, True) if quality == "low" else (600,)))
    print(json.dumps({"seconds": np.median(found)}))
