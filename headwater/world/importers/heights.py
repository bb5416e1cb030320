"""Read a recipe's heightmap, and say what had to be assumed."""

import math
import os
import warnings
from pathlib import Path

import numpy as np

from headwater.arrays import Float32Array
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown
from headwater.world.fields.heightmap import Heightmap
from headwater.world.importers.ascii_grid import read_ascii_grid
from headwater.world.importers.crs import UNITS, Crs, parse_crs
from headwater.world.importers.geotiff import read_geotiff
from headwater.world.importers.pictures import read_picture
from headwater.world.importers.raster import Placement, Raster
from headwater.world.importers.raw import read_raw
from headwater.world.importers.repair import fill_gaps, ocean_among, without_steps
from headwater.world.importers.sidecar import Sidecar, sidecar_of
from headwater.world.recipes.settings import MAX_HEIGHT, HeightmapFile
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context, read_bytes, read_text

_MAX_BYTES = 600 * 2**20
_SPACINGS = (30.0, 20.0, 10.0, 5.0, 2.0)  # the first that keeps the world within _WIDEST
_WIDEST = 20_500.0
_MEAN_GRADIENT = 0.5
_LARGEST = 1e30  # that can be summed without overflow
_SHALLOWS = -2.0  # metres: the sea's floor, where a file gives only its surface. Detail noise stays under it.
_SHORE = 10.0  # metres: land that comes down this far has a coast


def load_heightmap(
    source: HeightmapFile, sidecar: Sidecar | None = None, sea_level: float = 0.0
) -> tuple[Heightmap, Placement | None]:
    """Read the heights in metres, and their place on a map if the file has one.

    An export's sidecar gives the keys that are left out.
    """
    if sidecar := sidecar or sidecar_of(Path(source.file)):
        keys = ("range", "spacing", "size", "byte_order")
        filled_in = {key: getattr(source, key) or getattr(sidecar, key) for key in keys}
        source = source.model_copy(update=filled_in)
    raster, assumed = read_raster(source), list[str]()
    notes = list(raster.notes)
    top = None if sidecar and not sidecar.range and raster.top == 1 else raster.top
    with error_context(source.file):
        unit = 1.0 if top else _height_unit(raster, source, notes)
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
        warnings.warn(f"{source.file}: {'; '.join(notes)}.", HeadwaterWarning, stacklevel=2)
    heightmap = Heightmap(heights, spacing)
    x, z = (side / 2 for side in heightmap.size)
    return heightmap, raster.georeference and Placement(raster.georeference, (-x, -z, x, z), unit)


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


def read_raster(source: HeightmapFile) -> Raster:
    path = Path(source.file)
    if (suffix := path.suffix.lower()) not in suffixes.HEIGHTMAPS:
        raise HeadwaterError(f"{path}: {unknown('heightmap extension', path.suffix, suffixes.HEIGHTMAPS)}")
    if suffix == suffixes.ASCII_GRID:
        text, crs = read_text(path, _MAX_BYTES), _crs_beside(path)
        with error_context(path):
            return read_ascii_grid(text, crs)
    data, crs = read_bytes(path, _MAX_BYTES), _crs_beside(path) if suffix in suffixes.GEOTIFFS else None
    with error_context(path):
        if suffix in suffixes.RAW_BITS:
            return read_raw(data, source.size, source.bits or suffixes.RAW_BITS[suffix], source.byte_order)
        if suffix in suffixes.GEOTIFFS:
            return read_geotiff(data, source.encoding, crs)
        return read_picture(data, source.encoding)


def _crs_beside(heightmap: Path) -> Crs | None:
    """Return the CRS in the .prj file of the same name, if there is one."""
    for path in filter(os.path.isfile, map(heightmap.with_suffix, (".prj", ".PRJ", ".Prj"))):
        text = read_text(path, 2**20)
        with error_context(path):
            crs = parse_crs(text)
        if not crs and text.strip():
            message = f"{path} is ignored: it is not in well-known text (WKT)."
            warnings.warn(message, HeadwaterWarning, stacklevel=2)
        return crs
    return None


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
