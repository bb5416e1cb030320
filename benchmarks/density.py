"""Marching cubes beside its peers, and the chunks of the density presets, on one thread."""

import tempfile

import numpy as np

import headwater as hw
from benchmarks.timing import best_times
from headwater.world.terrain.density.marching_cubes import march


def cubes():
    import mcubes
    from skimage.measure import marching_cubes

    y, z, x = np.mgrid[:128, :128, :128].astype(np.float64)
    volumes = {
        "a sphere": 50 - np.sqrt((x - 64) ** 2 + (y - 63.3) ** 2 + (z - 64) ** 2),
        "hills": 64 - y + 40 * hw.noise.fbm(x, z, y=y, frequency=0.02, octaves=4),
        "unfiltered noise": hw.noise.fbm(x, z, y=y, frequency=0.03, octaves=3),
    }
    for name, wide in volumes.items():  # each takes the type that it works in
        narrow = wide.astype(np.float32)
        ours, *theirs = best_times(
            lambda values=narrow: march(values),
            lambda values=wide: mcubes.marching_cubes(values, 0),
            lambda values=narrow: marching_cubes(values, 0),
        )
        peers = f"PyMCubes {theirs[0] * 1e3:.0f} ms, scikit-image {theirs[1] * 1e3:.0f} ms"
        work = f"marching cubes, 128³ of {name}, {len(march(narrow).triangles):,} triangles"
        yield work, f"{ours * 1e3:.1f} ms, {min(theirs) / ours:.1f} × the faster ({peers})", "3 ×"


def sectors():
    for name in ("arches", "park"):
        with (
            tempfile.TemporaryDirectory() as folder,
            hw.World(name, cache_mb=0) as plain,
            hw.World(name, cache_mb=0, disk_cache=folder) as cached,
        ):
            blocks = plain.terrain.provider.grid.blocks((-256, -256, 256, 256))
            built, read = best_times(
                *(
                    lambda world=world, blocks=blocks: [*map(world.terrain.provider.surface, blocks)]
                    for world in (plain, cached)
                ),
                rounds=4,
            )
        yield (
            f"256 m square of `{name}` at full detail",
            f"{built * 250:.0f} ms; {read * 250:.1f} from the disk cache",
            "",
        )
