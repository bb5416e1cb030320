"""What shapes add to the cost of a chunk."""

import time

import numpy as np

import headwater as hw
from benchmarks.timing import X, Z, best_times, fast_noise_lite
from headwater.components.chunk import CHUNK_CELLS, Block

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 12.0


def spread(count):
    """Six kinds in turn, each about 50 m across with its falloff, anywhere on the continent's map."""
    makers = (
        lambda at: hw.shapes.Plateau(SQUARE + at, 25),
        lambda at: hw.shapes.Ridge(SQUARE[:3] + at, 30, falloff=20),
        lambda at: hw.shapes.Cliff(SQUARE[:3] + at, 4, falloff=20),
        lambda at: hw.shapes.Road(SQUARE[:3] + at),
        lambda at: hw.shapes.Paint(SQUARE + at, "field"),
        lambda at: hw.shapes.Landmark("house", tuple(at)),
    )
    places = np.random.default_rng(count).uniform(-7000, 7000, (count, 2))
    return [makers[n % len(makers)](at) for n, at in enumerate(places)]


def shapes():
    counts, lands, opening = (0, 100, 10_000), [], []
    hw.World(hw.Recipe(rivers={"count": 0}, shapes=spread(6))).close()
    for count in counts:
        started = time.perf_counter()
        with hw.World(hw.Recipe(rivers={"count": 0}, shapes=spread(count))) as world:
            opening.append(time.perf_counter() - started)
            lands.append(world.terrain.provider.pipeline)
    blocks = [Block(0, i, j) for i, j in np.random.default_rng(0).integers(-80, 80, (400, 2)).tolist()]
    jobs = (lambda land=land: [land.refine(*land.generate([block])) for block in blocks] for land in lands)
    *times, peer = best_times(*jobs, fast_noise_lite(1, X, Z))
    for count, seconds, opened in zip(counts, times, opening, strict=True):
        samples = seconds / len(blocks) / CHUNK_CELLS**2 / peer * X.size
        result = f"{seconds / len(blocks) * 1e6:.0f} µs, {samples:.0f} FastNoiseLite samples a cell"
        aim = "about the same as with 100" if count > 100 else ""
        yield f"a chunk, with {count:,} shapes on the map", f"{result}; opens in {opened:.1f} s", aim
