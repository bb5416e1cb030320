"""How fast the ground is made, on one thread."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import headwater as hw
from benchmarks.timing import X, Z, best_times, fast_noise_lite
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.drainage import Nodes, drain
from headwater.world.terrain.rivers.planner import plan_water
from headwater.world.terrain.shapes.shaper import Shaper

AIMS = {"2D": "12 × with AVX-512, 6 × without", "3D": "5 × with AVX-512"}


def noise():
    for name, y in (("2D", None), ("3D", X * 0.37)):
        ours, theirs = best_times(
            lambda y=y: hw.noise.fbm(X, Z, y=y, seed=1, octaves=5, frequency=0.01),
            fast_noise_lite(5, X, Z) if y is None else fast_noise_lite(5, X, y, Z),
        )
        result = f"{ours / X.size * 1e9:.0f} ns a point, {theirs / ours:.1f} × FastNoiseLite"
        yield f"{name} noise, 5 octaves", result, AIMS[name]


def plan():
    with hw.World() as world:
        parts = world.terrain.parts
        planned, opened = best_times(
            lambda: plan_water(parts[Settings], parts[Grid], parts[Relief], parts[Shaper]),
            lambda: hw.World().close(),
            rounds=4,
        )
        rivers, lakes = (len(list(world.query(kind))) for kind in (hw.River, hw.Lake))
    yield f"planning {rivers} rivers and {lakes} lakes and pools", f"{planned:.2f} s", "about 1 s"
    yield "opening `continent`, plan and climate included", f"{opened:.2f} s", ""


def cells():
    yield from _cells(2, "as streamed, 2 × 2 chunks at once")
    yield from _cells(4, "as exported, 4 × 4")


def land_cells(world, across):
    """Return a job that, given a `map`, finishes land chunks all over a world; and their cells' count."""
    land, side = world.terrain.provider.pipeline, CHUNK_CELLS * world.terrain.cell_size
    i, j = np.random.default_rng(0).integers(-109 // across, 109 // across, (2, 800 // across**2))
    dry = world.terrain.sample((i + 0.5) * across * side, (j + 0.5) * across * side).height > 0
    blocks = [
        [Block(0, across * x + dx, across * z + dz) for dz, dx in np.ndindex(across, across)]
        for x, z in zip(i[dry].tolist(), j[dry].tolist(), strict=True)
    ]

    def build(square):
        for draft in land.generate(square):
            land.refine(draft)

    return (lambda mapping: [*mapping(build, blocks)]), len(blocks) * (across * CHUNK_CELLS) ** 2


def _cells(across, how):
    with hw.World(cache_mb=0) as world, ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        job, count = land_cells(world, across)
        built, alone, paired, peer = best_times(
            lambda: job(map), lambda: job(one.map), lambda: job(two.map), fast_noise_lite(1, X, Z)
        )
    seconds = built / count
    result = f"{seconds * 1e9:.0f} ns, {seconds / peer * X.size:.0f} FastNoiseLite samples"
    yield f"a finished land cell of `continent`, {how}", result, "16 samples"
    yield "two workers against one, on those chunks", f"{alone / paired:.2f} ×", "1.8 ×"


def drainage():
    import pyflwdir

    points = sample_points(Samples(14.0, 0.5, 0.0, 0.0, -512, -512, 1024, 1024), 0)
    with hw.World() as world:
        heights = world.terrain.parts[Relief].smooth_height(points)
    nodes, edge = (
        Nodes(points.T.copy(), heights, 1024),
        np.pad(np.zeros((1022, 1022), bool), 1, constant_values=1),
    )
    grid = heights.reshape(1024, 1024).astype(np.float32)
    ours, theirs = best_times(
        lambda: drain(nodes, edge.ravel(), 1, 1.0),
        lambda: pyflwdir.from_dem(grid, latlon=False).upstream_area(),
        rounds=4,
    )
    yield "drainage on a 1,024² grid", f"{ours * 1e3:.0f} ms, {theirs / ours:.1f} × pyflwdir", "3 ×"
