"""Read a recipe's heightmap, and say what had to be assumed."""

import warnings
from pathlib import Path

import numpy as np

from headwater.arrays import Float32Array, Region
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown
from headwater.world.fields.heightmap import Heightmap
from headwater.world.formats import suffixes
from headwater.world.formats.ascii_grid import read_ascii_grid
from headwater.world.formats.geotiff import read_geotiff
from headwater.world.formats.mending import filled, without_steps
from headwater.world.formats.pictures import read_picture
from headwater.world.formats.raster import Raster
from headwater.world.formats.raw import read_raw
from headwater.world.formats.sidecar import Sidecar, sidecar_of
from headwater.world.recipes.settings import MAX_HEIGHT, HeightmapFile
from headwater.world.recipes.text import naming, read_bytes, read_text

_MAX_BYTES = 600 * 2**20
_SPACINGS = (30.0, 20.0, 10.0, 5.0, 2.0)  # the first that keeps the world within _WIDEST
_WIDEST = 20_500.0
_MEAN_GRADIENT = 0.5
_LARGEST = 1e30  # that can be summed without overflow
_SHALLOWS = -2.0  # so that black is sea


def load_heightmap(given: HeightmapFile, said: Sidecar | None = None) -> tuple[Heightmap, Region | None]:
    """With its longitudes and latitudes, if the file has them. An export's sidecar gives what is left out."""
    if said := said or sidecar_of(Path(given.file)):
        known = ("range", "spacing", "size", "byte_order")
        given = given.model_copy(update={key: getattr(given, key) or getattr(said, key) for key in known})
    raster = read_raster(given)
    with naming(given.file):
        with np.errstate(over="ignore", invalid="ignore"):
            values, notes = raster.values.astype(np.float32, order="C"), list(raster.notes)
        gaps, assumed = ~np.isfinite(values), []
        if gaps.all():
            raise HeadwaterError("it has no data at all")
        _refuse_beyond(values[~gaps], _LARGEST)
        if gaps.any():
            values = filled(np.where(gaps, np.float32(np.nan), values))
            notes += (
                [] if given.missing is not None else [f"{gaps.sum():,} cells with no data were filled in"]
            )
        spacing = given.spacing or raster.spacing
        if spacing is None:
            spacing = (next((s for s in _SPACINGS if s * max(values.shape) <= _WIDEST), _SPACINGS[-1]),) * 2
        if not given.spacing and (raster.extent or not raster.spacing):
            assumed.append(
                f"spacing = {spacing[0]:g}" if spacing[0] == spacing[1] else f"spacing = {list(spacing)}"
            )
        span = given.range
        if span is None and raster.top:
            span = _likely_range(values / raster.top, spacing)
            assumed.insert(0, f"range = [{span[0]:g}, {span[1]:g}]")
        if raster.top and raster.top <= 255 and given.smooth and not (values % 1).any():
            values = without_steps(values)
        heights = values if span is None else _stretched(values, raster.top, span)
        if given.missing is not None:
            heights[gaps] = given.missing
        _refuse_beyond(heights, MAX_HEIGHT)
    if assumed:
        notes.append(f"assuming {' and '.join(assumed)}, in metres. A recipe's [heightmap] can give others")
    if notes:
        warnings.warn(f"{given.file}: {'; '.join(notes)}.", HeadwaterWarning, stacklevel=2)
    return Heightmap(heights, spacing), raster.extent


def _refuse_beyond(values: Float32Array, most: float) -> None:
    if abs(worst := values.flat[np.abs(values).argmax()]) > most:
        raise HeadwaterError(f"it holds {worst:g}, which is no height. Is its no-data value declared?")


def read_raster(given: HeightmapFile) -> Raster:
    path = Path(given.file)
    suffix, beside = path.suffix.lower(), path.with_name(f"{path.stem}.prj")
    if suffix not in suffixes.HEIGHTMAPS:
        raise HeadwaterError(f"{path}: {unknown('heightmap extension', path.suffix, suffixes.HEIGHTMAPS)}")
    if suffix == suffixes.ASCII_GRID:
        texts = read_text(path, _MAX_BYTES), read_text(beside, 2**20) if beside.is_file() else ""
        with naming(path):
            return read_ascii_grid(*texts)
    data = read_bytes(path, _MAX_BYTES)
    with naming(path):
        if suffix in suffixes.RAW_BITS:
            return read_raw(data, given.size, given.bits or suffixes.RAW_BITS[suffix], given.byte_order)
        return read_geotiff(data) if suffix in suffixes.GEOTIFFS else read_picture(data, given.encoding)


def _stretched(values: Float32Array, top: float | None, span: tuple[float, float]) -> Float32Array:
    """Where the format has no highest value, the data's own lowest and highest are used."""
    low, high = (0.0, top) if top else (float(values.min()), float(values.max()))
    return (span[0] + (values - np.float64(low)) * ((span[1] - span[0]) / (high - low or 1))).astype(
        np.float32
    )


def _likely_range(shares: Float32Array, spacing: tuple[float, float]) -> tuple[float, float]:
    """One that gives the slopes of mountain country, to two figures."""
    across, down = (float(np.abs(np.diff(shares, axis=axis)).mean(dtype=np.float64)) for axis in (1, 0))
    gradient, side = 0.8 * (across / spacing[0] + down / spacing[1]), max(shares.shape) * max(spacing)
    return _SHALLOWS, float(f"{min(_MEAN_GRADIENT / max(gradient, 1e-9), side / 3, 9000):.2g}")
