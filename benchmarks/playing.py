"""What a player feels: ticks, frames, start-up and memory."""

import json
import os
import subprocess
import sys
import time

import numpy as np

import headwater as hw
from benchmarks.timing import best_times
from headwater.render.process_tuning import gc_frozen, heap_trimmed

FIRST_FRAME = """
import json, time, psutil
import headwater as hw
from headwater.render.context import gl, renderer_name
from headwater.render.screen import open_screen
from headwater.render.window import GameWindow
from headwater.render.process_tuning import gc_frozen, heap_trimmed

with hw.World(PRESET) as world, gc_frozen(), heap_trimmed():
    window = GameWindow(world, open_screen("Benchmark"), True)
    window.prepare()
    window.frame(1 / 60)
    gl.glFinish()
    first, frames, memory = time.time(), [], 0
    world.settle(None if FRAMES > 1 else 0)
    for _, walker in world.query(hw.Walker):
        walker.fly = True
    world.resource(hw.Input).press("forward")
    for _ in range(FRAMES):
        started = time.perf_counter()
        window.frame(1 / 10)
        gl.glFinish()
        frames.append(time.perf_counter() - started)
        memory = max(memory, psutil.Process().memory_info().rss)
    print(json.dumps([first, frames, memory, renderer_name(), window.renderer.quality.name]))
"""


def ticks():
    for name, walker, workers in (
        ("sprinting", hw.Walker(sprint=True), None),
        ("flying at 100 m/s", hw.Walker(fly=True), None),
        ("flying, with `workers=1`", hw.Walker(fly=True), 1),
    ):
        with hw.World(workers=workers) as world:
            world.spawn(hw.Transform(world.terrain.start), walker, hw.Viewer(cell_pixels=7), hw.Camera())
            world.settle()
            world.tick(0.5)
            speed, seconds = 100 if walker.fly else hw.Player().walk_speed, []
            with gc_frozen(), heap_trimmed():  # as the window does
                for step in range(1200):
                    walker.move = speed * np.cos(step / 900), speed * np.sin(step / 900)
                    started = time.perf_counter()
                    world.tick(1 / 60)
                    seconds.append(time.perf_counter() - started)
                    time.sleep(max(1 / 60 - seconds[-1], 0))
        median, p99, worst = np.percentile(seconds, [50, 99, 100]) * 1000
        yield (
            f"tick, {name}",
            f"median {median:.1f}, p99 {p99:.1f}, worst {worst:.1f} ms",
            "p99 4 ms, worst 16 ms",
        )


def launch(frames, preset="continent", **environment):
    started = time.time()
    code = FIRST_FRAME.replace("FRAMES", str(frames)).replace("PRESET", repr(preset))
    first, *rest = json.loads(
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | environment, stderr=subprocess.DEVNULL
        )
    )
    return first - started, *rest


def window():
    _, frames, memory, driver, quality = launch(400)
    yield f"frames in flight at `{quality}` on {driver}", f"{1 / np.median(frames):.0f} a second", ""
    yield "peak memory over a 2.4 km flight, drawing", f"{memory / 1e6:.0f} MB", "700 MB"


def help_text():
    command = [sys.executable, "-m", "headwater", "--help"]
    ours, bare = best_times(
        lambda: subprocess.check_output(command), lambda: subprocess.check_output([sys.executable, "-c", ""])
    )
    yield "`headwater --help`", f"{ours:.2f} s; bare Python takes {bare:.2f}", "0.3 s"
