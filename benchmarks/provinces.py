"""`endless` beside `watershed`: the first frame, a teleport, a long flight and a long walk's snapshot."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import headwater as hw
from benchmarks.playing import launch
from headwater.render.process_tuning import gc_frozen, heap_trimmed
from headwater.world.geometry.aabb import overlap
from headwater.world.snapshots.summary import summarise

SPEED = 100.0
PACED = 9000  # ticks in real time
DISTANCE, STRIDE = 300_000, 200  # metres in all; and between two waits for the ground


def opening():
    with tempfile.TemporaryDirectory() as folder:
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        runs = [[launch(1, preset, **bytecode)[0] for preset in ("endless", "watershed")] for _ in range(3)]
    ours, bounded = np.min(runs, axis=0)
    yield "first frame of `endless`", f"{ours:.1f} s; {ours / bounded:.2f} × `watershed`'s", "1.5 ×"


def teleport():
    """Tick as the window does, and then as a loop does that leaves `wait` alone."""
    for wait in (False, True):
        with hw.World("endless") as world, gc_frozen(), heap_trimmed():
            place = hw.Transform(world.terrain.start)
            world.spawn(place, hw.Walker(fly=True), hw.Viewer(cell_pixels=7), hw.Camera())
            world.tick()
            shown, playing = [], []
            for x, z in np.random.default_rng(0).uniform(-1e6, 1e6, (5, 2)):
                world.settle(8)
                place.position, started = (x, 900, z), time.perf_counter()
                while not any(
                    chunk.shown and overlap(chunk.region, (x, z, x, z)) for _, chunk in world.query(hw.Chunk)
                ):
                    paced(world, wait)
                shown.append(time.perf_counter() - started)
                while world.waiting:
                    paced(world, wait)
                playing.append(time.perf_counter() - started)
        result = f"median {np.median(shown):.1f}, worst {max(shown):.1f} s"
        yield f"teleporting to new land with `wait={wait}`, until ground shows", result, "3 s"
        if not wait:
            yield "and until play goes on", f"median {np.median(playing):.1f}, worst {max(playing):.1f} s", ""


def paced(world, wait=True):
    """Tick, sleep out the rest of a sixtieth of a second, and return the tick's seconds."""
    started = time.perf_counter()
    world.tick(wait=wait)
    time.sleep(max(1 / 60 - (seconds := time.perf_counter() - started), 0))
    return seconds


@contextlib.contextmanager
def flying(preset, cell_pixels):
    """Yield a world and a function that steers its flyer. A bounded world is flown in a circle."""
    with hw.World(preset) as world, gc_frozen(), heap_trimmed():
        x, _, z = (3000, 0, 0) if world.terrain.bounds else world.terrain.start
        walker = hw.Walker(fly=True)
        world.spawn(hw.Transform((x, 300, z)), walker, hw.Viewer(cell_pixels=cell_pixels), hw.Camera())
        world.tick(0.5)
        world.settle()

        def steer():
            turn = world.time * SPEED / 3000 if world.terrain.bounds else 0.4
            walker.move = -SPEED * np.sin(turn), SPEED * np.cos(turn)

        yield world, steer


def tick_times(preset):
    with flying(preset, 7) as (world, steer):
        print(json.dumps([(steer(), paced(world))[1] for _ in range(PACED)]))


def memory_peaks(cell_pixels):
    """Print the peak memory of each tenth of the flight. It goes as fast as the ground streams."""
    with flying("endless", cell_pixels) as (world, steer):
        steer()
        peaks = [0] * 10
        while (tenth := int(10 * world.time * SPEED / DISTANCE)) < 10:
            for _ in range(round(2 * STRIDE / SPEED)):
                world.tick(0.5)
            while not world.settle(0.05):
                peaks[tenth] = max(peaks[tenth], psutil.Process().memory_info().rss)
    print(json.dumps(peaks))


def _in_new_process(function, argument):
    code = f"from benchmarks.provinces import *; {function.__name__}({argument!r})"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


def flight():
    ours, bounded = (
        np.percentile(_in_new_process(tick_times, preset), [50, 99, 100]) * 1000
        for preset in ("endless", "watershed")
    )
    ticks = "median {:.1f}, p99 {:.1f}, worst {:.0f} ms; on `watershed`, {:.1f}, {:.1f} and {:.0f}"
    yield "tick, flying over `endless` at 100 m/s", ticks.format(*ours, *bounded), "p99 no worse"


def long_flight():
    for name, cell_pixels in (("a default `Viewer`", hw.Viewer().cell_pixels), ("`high` detail", 7)):
        peaks = ", ".join(f"{each / 1e6:.0f}" for each in _in_new_process(memory_peaks, cell_pixels))
        yield f"peak memory in each 30 km of a flight, with {name}", f"{peaks} MB", "flat, under 700 MB"


def long_walk():
    with hw.World("endless") as world, tempfile.TemporaryDirectory() as folder:
        x, _, z = world.terrain.start
        world.spawn(place := hw.Transform(), hw.Walker())
        for along in range(0, 50_001, 250):
            place.position = x + along, float(world.terrain.sample(x + along, z).height), z
            world.tick()
        started = time.perf_counter()
        world.save(path := Path(folder) / "walk.hws")
        saved = time.perf_counter()
        with hw.World.load(path) as loaded:
            seconds = f"saved in {saved - started:.1f} s, loaded in {time.perf_counter() - saved:.1f}"
            assert loaded.checksum() == world.checksum()
        count, size = summarise(path)["provinces"], path.stat().st_size / 1e6
    yield (
        "snapshot after a 50 km walk",
        f"{count} provinces, {size / count:.1f} MB each; {seconds}",
        "4 MB each",
    )
