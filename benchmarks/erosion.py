"""How fast land is eroded, beside fastscapelib, and what `watershed` costs beside `continent`."""

import tempfile
import time
from pathlib import Path

import numpy as np

import headwater as hw
from benchmarks.generation import land_cells
from benchmarks.timing import best_times

SIDE = 14_000.0
FORMS = 5  # which the first seeds give in turn
STEP_YEARS, UPLIFT = 2e4, 1e-3  # metres a year
STEADY = 0.01  # the mean change in a step, as a share of its uplift, under which the land is steady


def mountains(points):
    """Land from edge to edge, since the sea would cost nothing."""
    x, z = np.meshgrid(*[np.linspace(0, SIDE, points)] * 2)
    return 500 + 500 * hw.noise.fbm(x, z, seed=1, octaves=4, frequency=1 / 5000)


def solving(points):
    heights = mountains(points)
    return lambda: hw.erode(heights, SIDE / (points - 1))


def fastscape(points):
    """Return a job that takes one time step of uplift and stream power, and gives the mean change."""
    import fastscapelib as fs

    grid = fs.RasterGrid.from_length([points, points], [SIDE, SIDE], fs.NodeStatus.FIXED_VALUE)
    graph = fs.FlowGraph(grid, [fs.SingleFlowRouter(), fs.MSTSinkResolver()])
    eroder = fs.SPLEroder(graph, k_coef=2e-4, area_exp=0.4, slope_exp=1, tolerance=1e-5)
    height = np.random.default_rng(0).uniform(0, 1, grid.shape)
    uplift, area = np.pad(np.full((points - 2,) * 2, UPLIFT * STEP_YEARS), 1), np.empty(grid.shape)

    def step(_keep=grid):  # the graph does not keep its grid alive
        raised = height + uplift
        graph.update_routes(raised)
        graph.accumulate(area, 1.0)
        change = uplift - eroder.erode(raised, area, STEP_YEARS)
        height[:] += change
        return np.abs(change).mean() / (UPLIFT * STEP_YEARS)

    return step


def erosion():
    step = fastscape(1024)
    for _ in range(5):  # the first steps are slower, since random land is all pits
        step()
    large, medium, small, theirs = best_times(solving(1024), solving(512), solving(324), step, rounds=5)
    yield "eroding 1,024²", f"{large:.2f} s, {large / theirs:.1f} of fastscapelib's time steps", "3 steps"
    step, steps, started = fastscape(512), 1, time.perf_counter()
    while step() > STEADY:
        steps += 1
    steady = time.perf_counter() - started
    result = f"{medium:.2f} s, {steady / medium:.0f} × fastscapelib's {steps} steps to a steady state"
    yield "eroding 512²", result, "40 ×"
    yield "eroding ten times the cells, 324² to 1,024²", f"{large / small:.1f} times as long", "13 times"


def watershed():
    def opening(preset, seed):
        return lambda: hw.World(preset, seed=seed).close()

    theirs, *ours = best_times(
        opening("continent", None), *(opening("watershed", seed) for seed in range(FORMS)), rounds=3
    )
    result = f"{min(ours) / theirs:.1f} to {max(ours) / theirs:.1f} times `continent`'s {theirs:.1f} s"
    yield "opening `watershed`, by form", result, "2 times"
    worlds = [hw.World(cache_mb=0), *(hw.World("watershed", seed=n, cache_mb=0) for n in range(FORMS))]
    jobs, counts = zip(*(land_cells(world, 2) for world in worlds), strict=True)
    times = best_times(*(lambda job=job: job(map) for job in jobs), rounds=5)
    theirs, *ours = np.divide(times, counts)
    result = f"{min(ours) / theirs:.2f} to {max(ours) / theirs:.2f} times `continent`'s"
    yield "a finished land cell of `watershed`, by form", result, "1.5 times"
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        for world in worlds:
            world.save(path := Path(folder, "world.hws"))
            sizes.append(path.stat().st_size / 1e6)
            world.close()
    yield "its untouched snapshot, by form", f"{min(sizes[1:]):.1f} to {max(sizes[1:]):.1f} MB", "4 MB"
