"""Read a recipe's heightmap, and say what had to be assumed."""

import math
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float32Array
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.fields.heightmap import Heightmap
from headwater.world.importers.cropping import window_of
from headwater.world.importers.crs import UNITS, Crs
from headwater.world.importers.mosaic import mosaic_of
from headwater.world.importers.raster import WHOLE, Placement, Raster, georeferenced
from headwater.world.importers.raster_files import open_raster
from headwater.world.importers.repair import fill_gaps, ocean_among, without_steps
from headwater.world.importers.sidecar import Sidecar, sidecar_of
from headwater.world.importers.tile_lists import listed_files
from headwater.world.recipes.settings import MAX_HEIGHT, HeightmapFile
from headwater.world.runtime.input_files import error_context

_SPACINGS = (30.0, 20.0, 10.0, 5.0, 2.0)  # the first that keeps the world within _WIDEST
_WIDEST = 20_500.0
_MEAN_GRADIENT = 0.5
_LARGEST = 1e30  # that can be summed without overflow
_SHALLOWS = -2.0  # metres: the sea's floor, where a file gives only its surface. Detail noise stays under it.
_SHORE = 10.0  # metres: land that comes down this far has a coast


class LoadedHeights(NamedTuple):
    heightmap: Heightmap
    placement: Placement
    credit: str


def load_heightmap(
    source: HeightmapFile, sidecar: Sidecar | None = None, sea_level: float = 0.0
) -> LoadedHeights:
    """Read the heights in metres, and their place on a map.

    An export's sidecar gives the keys that are left out.
    """
    raster, source, sidecar = read_raster(source, sidecar)
    notes, assumed = list(raster.notes), list[str]()
    top = None if sidecar and not sidecar.range and raster.top == 1 else raster.top
    with error_context(source.name):
        unit = 1.0 if top or (sidecar and not source.height_unit) else _height_unit(raster, source, notes)
        with np.errstate(over="ignore", invalid="ignore"):
            values = raster.values.astype(np.float32, order="C")
            values *= unit
        gaps = ~np.isfinite(values)
        if gaps.all():
            raise HeadwaterError("it has no data at all")
        _refuse_beyond(values[~gaps], _LARGEST)
        if raster.no_data == 0 and source.missing is None and values[~gaps].min() <= _SHORE:
            values[gaps], gaps[:] = 0, False  # surveys often declare their ocean, at 0, to be no data
        if gaps.any():
            values = fill_gaps(np.where(gaps, np.float32(np.nan), values))
            if source.missing is None:
                notes.append(f"{gaps.sum():,} cells with no data were filled in")
        spacing, span = source.spacing or _likely_spacing(raster, assumed), source.range
        if span is None and top:
            span = _likely_range(values / top, spacing)
            assumed.insert(0, f"range = [{span[0]:g}, {span[1]:g}]")
        heights = exact = _in_metres(values, top, span)
        if top and top <= 255 and source.smooth and not (values % 1).any():
            heights = _in_metres(without_steps(values), top, span)
        if source.missing is not None:
            heights[gaps] = exact[gaps] = source.missing
        if not sidecar:  # an export has the sea's real floor
            heights[ocean_among(exact == np.float32(sea_level))] = sea_level + _SHALLOWS
        _refuse_beyond(heights, MAX_HEIGHT)
    if assumed:
        notes.append(f"assuming {' and '.join(assumed)}, in metres. A recipe's [heightmap] can give others")
    if notes:
        warnings.warn(f"{source.name}: {'; '.join(notes)}.", HeadwaterWarning, stacklevel=2)
    heightmap = Heightmap(heights, spacing)
    x, z = (side / 2 for side in heightmap.size)
    x0, z0, x1, z1 = sidecar.region if sidecar else (0, 0, 0, 0)
    placement = Placement(raster.georeference, (-x, -z, x, z), unit, ((x0 + x1) / 2, (z0 + z1) / 2))
    return LoadedHeights(heightmap, placement, sidecar.credit if sidecar else raster.credit)


def _height_unit(raster: Raster, source: HeightmapFile, notes: list[str]) -> float:
    """Return the metres in a unit of the values. It is negative if they are depths."""
    crs = raster.georeference.crs if raster.georeference else Crs()
    band, vertical, sign = raster.height_unit, crs.height_unit, -1 if crs.depths else 1
    if source.height_unit:
        return sign * UNITS[source.height_unit]
    if band and vertical and not math.isclose(band, vertical, rel_tol=1e-3):
        raise HeadwaterError(
            f"its band says that a unit of height is {band:g} m, but its CRS says {vertical:g} m: "
            'give height_unit = "m", "ft" or "us-ft" under [heightmap]'
        )
    if declared := vertical or band:
        return sign * declared
    if crs.geographic or source.range or not math.isclose(crs.unit, UNITS["ft"], rel_tol=1e-4):
        return 1.0
    # A survey that is laid out in feet measures its heights in them too.
    name = min(UNITS, key=lambda name: abs(UNITS[name] - crs.unit))
    notes.append(f'assuming height_unit = "{name}", the unit of its grid')
    return UNITS[name]


def _likely_spacing(raster: Raster, assumed: list[str]) -> tuple[float, float]:
    """Return the file's own spacing, or else one that gives a world of a good size."""
    side, crs = max(raster.values.shape), raster.georeference.crs if raster.georeference else Crs()
    x, z = raster.spacing or (next((s for s in _SPACINGS if s * side <= _WIDEST), _SPACINGS[-1]),) * 2
    if crs.geographic or crs.mercator or not raster.spacing:
        assumed.append(f"spacing = {x:g}" if x == z else f"spacing = {[x, z]}")
    return x, z


def _refuse_beyond(values: Float32Array, limit: float) -> None:
    if abs(worst := values.flat[np.abs(values).argmax()]) > limit:
        raise HeadwaterError(f"it holds {worst:g}, which is no height. Is its no-data value declared?")


def read_raster(
    source: HeightmapFile, sidecar: Sidecar | None = None
) -> tuple[Raster, HeightmapFile, Sidecar | None]:
    """Read the region of a heightmap's files. Return it with the keys and the sidecar that describe it."""
    with listed_files(source.file) as paths:
        sidecars = [sidecar or sidecar_of(path) for path in paths]
        sources = [_filled_in(source, each) for each in sidecars]
        files = [open_raster(*each, len(paths) > 1) for each in zip(paths, sources, strict=True)]
        with error_context(Path(source.name)):
            mosaic, source = mosaic_of(files, sidecars), sources[0]
            window, share, lattice = WHOLE, 1.0, mosaic.lattice
            if source.region:
                whole = Raster(np.broadcast_to(0, mosaic.shape), None)
                spacing = source.spacing or _likely_spacing(
                    georeferenced(whole, lattice) if lattice else whole, []
                )
                window, share = window_of(source.region, mosaic.shape, lattice, spacing)
                source = source if lattice else source.model_copy(update={"spacing": spacing})
            raster, row, column = mosaic.read(window), window[0].start or 0, window[1].start or 0
            raster = georeferenced(raster, lattice.moved(row, column)) if lattice else raster
    if share < 0.99:
        short = f"it covers only {share:.0%} of the region: list the neighbouring tiles too, for the rest"
        raster = raster._replace(notes=(*raster.notes, short))
    if sidecar := sidecars[0]:
        low = np.add(sidecar.region[:2], ((column, row) - mosaic.corners[0, ::-1]) * sidecar.spacing)
        high = low + np.subtract(raster.values.shape[::-1], 1) * sidecar.spacing
        sidecar = sidecar.model_copy(update={"region": (*low.tolist(), *high.tolist())})
    return raster, source, sidecar


def _filled_in(source: HeightmapFile, sidecar: Sidecar | None) -> HeightmapFile:
    keys = ("range", "spacing", "size", "byte_order") if sidecar else ()
    return source.model_copy(update={key: getattr(source, key) or getattr(sidecar, key) for key in keys})


def _in_metres(values: Float32Array, top: float | None, span: tuple[float, float] | None) -> Float32Array:
    """Rescale the values to `span`, if there is one. With no `top`, their own extremes are its ends."""
    if span is None:
        return values
    low, high = (0.0, top) if top else (float(values.min()), float(values.max()))
    scale = (span[1] - span[0]) / (high - low or 1)
    return (span[0] + (values - np.float64(low)) * scale).astype(np.float32)


def _likely_range(fractions: Float32Array, spacing: tuple[float, float]) -> tuple[float, float]:
    """Guess a range of heights that gives mountainous slopes, to two significant figures."""
    across, down = (float(np.abs(np.diff(fractions, axis=axis)).mean(dtype=np.float64)) for axis in (1, 0))
    gradient, side = 0.8 * (across / spacing[0] + down / spacing[1]), max(fractions.shape) * max(spacing)
    return _SHALLOWS, float(f"{min(_MEAN_GRADIENT / max(gradient, 1e-9), side / 3, 9000):.2g}")
