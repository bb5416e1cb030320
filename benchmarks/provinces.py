"""`endless` beside `watershed`: the first frame, a teleport, a long flight and a long walk's snapshot."""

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
PACED, SKIPPED = 5400, 18_000  # ticks in real time; then metres that are flown as fast as the ground streams


def opening():
    with tempfile.TemporaryDirectory() as folder:
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        runs = [[launch(1, preset, **bytecode)[0] for preset in ("endless", "watershed")] for _ in range(3)]
    ours, bounded = np.min(runs, axis=0)
    yield "first frame of `endless`", f"{ours:.1f} s; {ours / bounded:.2f} × `watershed`'s", "1.5 ×"


def teleport():
    for name, local in (("a local viewer", True), ("a walker", False)):
        with hw.World("endless") as world, gc_frozen(), heap_trimmed():
            place, walker = hw.Transform(world.terrain.start), [] if local else [hw.Walker(fly=True)]
            world.spawn(place, *walker, hw.Viewer(cell_pixels=7), hw.Camera(), local=local)
            world.tick()
            seconds = []
            for x, z in np.random.default_rng(0).uniform(-1e6, 1e6, (3, 2)):
                world.settle()
                place.position, started = (x, 900, z), time.perf_counter()
                while not any(
                    chunk.shown and overlap(chunk.region, (x, z, x, z)) for _, chunk in world.query(hw.Chunk)
                ):
                    world.tick()
                    time.sleep(1 / 120)
                seconds.append(time.perf_counter() - started)
        result = f"median {np.median(seconds):.1f}, worst {max(seconds):.1f} s"
        yield f"teleporting {name} to new land, until ground shows", result, "3 s"


def fly(preset, distance):
    """Print the ticks' seconds and the memory. A bounded world is flown in a circle."""
    with hw.World(preset) as world, gc_frozen(), heap_trimmed():
        x, _, z = (3000, 0, 0) if world.terrain.bounds else world.terrain.start
        place, walker = hw.Transform((x, 300, z)), hw.Walker(fly=True)
        world.spawn(place, walker, hw.Viewer(cell_pixels=7), hw.Camera())
        world.tick(0.5)
        world.settle()
        seconds, memory = [], []

        def step(dt):
            turn = world.time * SPEED / 3000 if world.terrain.bounds else 0.4
            walker.move = -SPEED * np.sin(turn), SPEED * np.cos(turn)
            world.tick(dt)

        while world.time * SPEED < distance:
            for _ in range(PACED if len(seconds) < 2 * PACED else 0):
                started = time.perf_counter()
                step(1 / 60)
                seconds.append(time.perf_counter() - started)
                time.sleep(max(1 / 60 - seconds[-1], 0))
            peak, until = 0, min(world.time + SKIPPED / SPEED, distance / SPEED)
            while world.time < until:
                for _ in range(60):
                    step(0.5)
                while not world.settle(0.1):
                    peak = max(peak, psutil.Process().memory_info().rss)
            print(f"{world.time * SPEED / 1000:.0f} km, {peak / 1e6:.0f} MB", file=sys.stderr)
            memory.append(peak)
    print(json.dumps([seconds, memory]))


def flight():
    def run(preset, distance):
        code = f"from benchmarks.provinces import fly; fly({preset!r}, {distance})"
        return json.loads(subprocess.check_output([sys.executable, "-c", code]))

    (ours, memory), (bounded, _) = run("endless", 300_000), run("watershed", 9000)
    ours, bounded = (np.percentile(each, [99, 100]) * 1000 for each in (ours, bounded))
    ticks = "p99 {:.1f}, worst {:.0f} ms; on `watershed`, {:.1f} and {:.0f}".format(*ours, *bounded)
    yield "tick, flying over `endless` at 100 m/s", ticks, "no worse"
    thirds = ", ".join(f"{part.max() / 1e6:.0f}" for part in np.array_split(memory, 3))
    yield "peak memory in each third of a 300 km flight", f"{thirds} MB", "flat, under 700 MB"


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
