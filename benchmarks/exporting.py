"""Exports and bakes."""

import tempfile
import threading
import time
from pathlib import Path

import psutil

import headwater as hw


def _megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def exports():
    for name in ("a.glb", "a.png"):
        for side in (40, 500):  # the first compiles
            with hw.World() as world, tempfile.TemporaryDirectory() as folder:
                (x, _, z), began = world.terrain.start, time.perf_counter()
                hw.export(world, Path(folder, name), (x - side, z - side, x + side, z + side))
                result = f"{time.perf_counter() - began:.1f} s, {_megabytes(folder):.1f} MB"
        yield f"1 km² of `continent` as {name[2:]}, its ground not yet meshed", result, ""


def bake():
    own, peaks, over = psutil.Process(), [], threading.Event()

    def watch():
        while not over.wait(0.5):
            peaks.append(max((each.memory_info().rss for each in own.children()), default=0) / 1e6)

    with hw.World() as world, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=watch).start()
        began = time.perf_counter()
        hw.bake(world, folder)
        over.set()
        result = f"{time.perf_counter() - began:.0f} s, {_megabytes(folder):.0f} MB"
    half = len(peaks) // 2
    memory = f"a worker peaks at {max(peaks[:half]):.0f} MB, then {max(peaks[half:]):.0f}"
    yield "all of `continent` baked to PNG tiles, on every core", f"{result}; {memory}", ""
