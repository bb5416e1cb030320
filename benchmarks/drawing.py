"""What a frame submits, and what that costs."""

import math
import time

import numpy as np

import headwater as hw
from headwater.components.plants import GrassTable

SIZE = (1280, 900)
CAMERAS = {"eye level": (0, 1.65, -5), "hillside": (30, 18, -25), "overview": (150, 140, -43)}
"""Metres back from the start and above it, and the pitch."""


def submitted():
    """A second viewer stands at the start, so the same grass is resident for every camera."""
    from headwater.render.offscreen import Offscreen

    def only_for_the_camera(app):
        thinning = app.systems["thinning"].function

        def thin(world, dt):
            world.get(keeper, hw.Viewer).plants = 0
            thinning(world, dt)
            world.get(keeper, hw.Viewer).plants = 1

        app.replace_system("thinning", thin)

    with hw.World(plugins=[only_for_the_camera]) as world, Offscreen(world, SIZE) as screen:
        start, yaw = np.array(world.terrain.start), world.terrain.start_yaw
        keeper = world.spawn(hw.Transform(start), hw.Viewer(cell_pixels=7))
        back = np.array([math.sin(math.radians(yaw)), 0, math.cos(math.radians(yaw))])
        for name, (away, up, pitch) in CAMERAS.items():
            camera = hw.Camera(height=up, pitch=pitch)
            entity = world.spawn(hw.Transform(start + away * back, yaw=yaw), camera, hw.Viewer(cell_pixels=7))
            screen.through(entity)
            screen.renderer.draw(entity, 1 / 60)
            tally, resident = screen.renderer.tally, world.resource(GrassTable).columns.blades.sum()
            blades = f"{tally.blades:,} of {resident:,} blades ({tally.blades / resident:.1%})"
            rest = f"{tally.props:,} props, {tally.draw_calls} draw calls, {tally.triangles:,} triangles"
            yield f"{name} at `high`", f"{blades}, {rest}", "300 draw calls"
            world.despawn(entity)


def python_share():
    """The calls that make the driver draw are left out: on a GPU they only queue work."""
    from unittest import mock

    from headwater.render.context import gl
    from headwater.render.offscreen import Offscreen
    from headwater.render.player import player_of

    names = (
        "glMultiDrawElementsBaseVertex",
        "glDrawElementsInstancedBaseVertex",
        "glClear",
        "glBlitFramebuffer",
    )
    with hw.World() as world, Offscreen(world, SIZE) as screen:
        player, seconds, calls = player_of(world, screen.renderer.quality), [], 0
        screen.through(player)
        for action in ("forward", "sprint"):
            world.resource(hw.Input).press(action)
        with mock.patch.multiple(gl, **dict.fromkeys(names, lambda *_: None)):
            for _ in range(900):
                world.tick(1 / 60)
                started = time.perf_counter()
                screen.renderer.draw(player, 1 / 60)
                seconds.append(time.perf_counter() - started)
                calls = max(calls, screen.renderer.tally.draw_calls)
                time.sleep(0.012)
    median, p99 = np.percentile(seconds, [50, 99]) * 1000
    yield "Python's share of a frame at `high`, sprinting", f"median {median:.1f}, p99 {p99:.1f} ms", "2 ms"
    yield "the most draw calls in those frames, with shadows", str(calls), "300"


def software():
    """`watershed`'s forms take turns with `continent`, so that a noisy machine affects all alike."""
    from headwater.render.context import renderer_name

    first = _frames("continent", None)
    ours, last = [_frames("watershed", seed) for seed in range(5)], _frames("continent", None)
    seconds = np.concatenate([first, last])
    rates = f"{1 / np.mean(seconds):.1f} a second; 1 in 20 takes {np.percentile(seconds, 95) * 1000:.0f} ms"
    yield f"frames at `low`, on foot, on {renderer_name()}", rates, "15 a second"
    ratios = ", ".join(f"{np.mean(each) / np.mean(seconds):.2f}" for each in ours)
    yield "a frame of `watershed`, by form", f"{ratios} times `continent`'s", ""


def _frames(preset, seed, count=200):
    from headwater.render.context import gl
    from headwater.render.offscreen import Offscreen
    from headwater.render.player import player_of
    from headwater.world.tour import begin_tour

    with hw.World(preset, seed=seed) as world, Offscreen(world, (960, 540), "low") as screen:
        player, seconds = player_of(world, screen.renderer.quality), []
        begin_tour(world, player)
        screen.through(player)
        for _ in range(count):
            started = time.perf_counter()
            world.tick(1 / 15)
            screen.renderer.draw(player, 1 / 15)
            gl.glFinish()
            seconds.append(time.perf_counter() - started)
    return seconds
