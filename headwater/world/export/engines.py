"""The sizes of heightmap that game engines take, and how to import them."""

import math
from pathlib import PurePath
from typing import NamedTuple

from headwater.arrays import Region
from headwater.errors import HeadwaterError
from headwater.world.export.heightmaps import HeightmapLayout
from headwater.world.importers.raster import MAX_SAMPLES

_REGION_SIZES = 256, 512, 1024, 2048  # Terrain3D's, from its default up
_MAX_TOTAL_SAMPLES = 4 * MAX_SAMPLES  # in all of an export's tiles


class Engine(NamedTuple):
    """The heightmaps that a game engine can import."""

    kinds: tuple[str, ...]  # file formats; the first is the usual one
    suffix: str
    sizes: tuple[int, ...]  # samples along a side; empty if any will do


ENGINES = {
    "unity": Engine(("r16",), ".raw", tuple(2**n + 1 for n in range(5, 13))),
    "unreal": Engine(("png", "r16"), ".png", (127, 253, 505, 1009, 2017, 4033, 8129)),
    "terrain3d": Engine(("r16",), ".r16", ()),
}


def layouts_for(name: str, region: Region, spacing: float, engine: str | None) -> list[HeightmapLayout]:
    """Lay out heightmaps at an engine's sizes, or else one at exactly `spacing`, rounding the region up."""
    steps = [max(math.ceil((region[n + 2] - region[n]) / spacing - 1e-6), 1) for n in range(2)]
    sizes, (x0, z0, x1, z1) = ENGINES[engine].sizes if engine else (), region
    if (count := (steps[0] + 1) * (steps[1] + 1)) > (_MAX_TOTAL_SAMPLES if sizes else MAX_SAMPLES):
        raise HeadwaterError(
            f"the region takes {count:,} samples, which is too many for one export: "
            "make it smaller, raise --spacing, or write it as tiles with `headwater bake`"
        )
    if not sizes:
        covered = x0, z0, x0 + steps[0] * spacing, z0 + steps[1] * spacing
        return [HeightmapLayout(name, covered, (steps[0] + 1, steps[1] + 1))]
    across, down = (math.ceil(each / (sizes[-1] - 1)) for each in steps)
    size = [
        next(each for each in sizes if (each - 1) * tiles >= n)
        for n, tiles in zip(steps, (across, down), strict=True)
    ]
    size, path, layouts = [max(size)] * 2 if engine == "unity" else size, PurePath(name), []
    for j in range(down):
        for i in range(across):
            place = f"_{i}_{down - 1 - j}" if engine == "unity" else f"_x{i}_y{j}"
            west, east = (x0 + (x1 - x0) * n / across for n in (i, i + 1))
            north, south = (z0 + (z1 - z0) * n / down for n in (j, j + 1))
            tiled = path.stem + place + path.suffix if across * down > 1 else name
            layouts.append(HeightmapLayout(tiled, (west, north, east, south), (size[0], size[1])))
    return layouts


def import_settings(engine: str, layouts: list[HeightmapLayout], span: tuple[float, float]) -> dict[str, str]:
    """Return the settings to type into an engine's importer, under the names that it uses."""
    (x0, z0, x1, z1), (columns, rows), (across, down) = layouts[0].region, layouts[0].size, layouts[0].spacing
    low, high = span
    if engine == "unity":
        return {
            "Depth": "Bit 16",
            "Resolution": str(columns),
            "Byte Order": "Windows",
            "Flip Vertically": "on, so that north is +Z",
            "Terrain Size": f"X {x1 - x0:.9g}, Y {high - low:.9g}, Z {z1 - z0:.9g}",
            "Position Y": f"{low:.9g}",
        }
    if engine == "unreal":
        return {
            "Heightmap Resolution": f"{columns} x {rows}",
            "Scale": f"X {across * 100:.9g}, Y {down * 100:.9g}, Z {(high - low) * 100 / 512:.9g}",
            "Location Z": f"{(low + high) * 50:.9g}",
        }
    # Terrain3D puts an image at the corner of the region that holds its position, and has 32 × 32 regions.
    size = next((each for each in _REGION_SIZES if max(columns, rows) <= 30 * each), _REGION_SIZES[-1])
    last = [16 - math.ceil(count / size) for count in (columns, rows)]
    x, z = (
        min(max(round(at / (size * across)), -16), most) * size * across
        for at, most in zip((x0, z0), last, strict=True)
    )
    return {
        "R16 Size": f"{columns}, {rows}",
        "R16 Range": f"{low:.9g}, {high:.9g}",
        "Vertex Spacing": f"{across:.9g}",
        "Region Size": str(size),
        "Import Position": f"{math.ceil(x)}, {math.ceil(z)}",
        "Shift from the world's x and z": f"{x - x0:.9g}, {z - z0:.9g}",
    }
