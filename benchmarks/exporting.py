"""Exports and bakes."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

import headwater as hw
from interop import godot_runs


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


def godot():
    if not godot_runs.GODOT:
        yield "Godot", "not found on the PATH or in GODOT", ""
        return
    with hw.World("watershed") as world, tempfile.TemporaryDirectory() as folder:
        (region, (x, _, z)), began = godot_runs.square_kilometre(world), time.perf_counter()
        hw.export(world, folder, region, format="godot-project")
        yield (
            "1 km² of `watershed` for Godot",
            f"{time.perf_counter() - began:.0f} s, {_megabytes(folder):.0f} MB",
            "",
        )
        times = []
        for project in (folder, tempfile.mkdtemp(dir=folder)):
            Path(project, "project.godot").touch()
            began = time.perf_counter()
            godot_runs.godot(project, "--import")
            times.append(time.perf_counter() - began)
        eye = np.array([20, world.terrain.sample(x + 20, z + 20).height + 1.7, 20])
        views = np.array([(eye, eye + way) for way in ((1, 0, 0), (0, 0, 1), (-1, 0, 0), (0, 0, -1))])
        found = godot_runs.ask(folder, "pictures", "forward_plus", views=views, size=(1280, 720))
    loading = f"{found['loading_ms'] / 1000:.1f} s to load"
    yield (
        "Godot's import of it",
        f"{times[0]:.1f} s, where an empty project takes {times[1]:.1f} s; {loading}",
        "",
    )
    counts = f"{max(found['calls']):,} draw calls, {max(found['triangles']):,} triangles"
    yield "the most of four views on foot there, at 1280 × 720 in Forward+, with shadows", counts, ""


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
