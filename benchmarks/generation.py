"""How fast the ground is made, on one thread."""

import numpy as np

import headwater as hw
from benchmarks.timing import X, Z, best_times, fast_noise_lite
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.world.planning.rivers import plan_water


def noise():
    for name, y in (("2D", None), ("3D", X * 0.37)):
        ours, theirs = best_times(
            lambda y=y: hw.noise.fbm(X, Z, y=y, seed=1, octaves=5, frequency=0.01),
            fast_noise_lite(5, X, Z) if y is None else fast_noise_lite(5, X, y, Z),
        )
        result = f"{ours / X.size * 1e9:.0f} ns a point, {theirs / ours:.1f} × FastNoiseLite"
        yield f"{name} noise, 5 octaves", result, "6 × with AVX-512, 3 × without" if y is None else ""


def plan():
    with hw.World() as world:
        land = world.terrain.source.land
        planned, opened = best_times(
            lambda: plan_water(land.settings, land.grid, land.relief, land.shaper),
            lambda: hw.World().close(),
            rounds=4,
        )
        rivers, lakes = (len(list(world.query(kind))) for kind in (hw.River, hw.Lake))
    yield f"planning {rivers} rivers and {lakes} lakes and pools", f"{planned:.2f} s", "about 1 s"
    yield "opening `continent`, plan and climate included", f"{opened:.2f} s", ""


def cells():
    with hw.World(cache_mb=0) as world:
        land, side = world.terrain.source.land, CHUNK_CELLS * world.terrain.cell_size
        i, j = np.random.default_rng(0).integers(-109, 109, (2, 600))
        dry = world.terrain.sample((i + 0.5) * side, (j + 0.5) * side).height > 0
        blocks = [Block(0, *at) for at in zip(i[dry].tolist(), j[dry].tolist(), strict=True)]
        x, _, z = world.terrain.start

        def build():
            for block in blocks:
                land.refine(land.generate(block))

        built, merged, peer = best_times(
            build, lambda: world.terrain.mesh((x - 512, z - 512, x + 512, z + 512)), fast_noise_lite(1, X, Z)
        )
    for name, seconds, aim in (
        ("a finished land cell", built / len(blocks) / CHUNK_CELLS**2, "40 samples"),
        ("a cell of `terrain.mesh`, uncached", merged / 512**2, ""),
    ):
        yield name, f"{seconds * 1e9:.0f} ns, {seconds / peer * X.size:.0f} FastNoiseLite samples", aim
