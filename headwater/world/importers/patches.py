"""Read a `Patch`: find what an artist has changed in an exported heightmap."""

import dataclasses
import math
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from headwater.arrays import BoolArray, Float32Array, Float64Array, Region
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import smoothed
from headwater.world.importers.heights import load_heightmap, read_raster
from headwater.world.importers.sidecar import Sidecar, read_sidecar, sidecar_name
from headwater.world.recipes.settings import MAX_HEIGHT, HeightmapFile
from headwater.world.runtime import suffixes
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.terrain import Terrain

_FEATHER = 2  # cells
_MAX_SAMPLES = 4097 * 4097
_NOISE, _COARSE_NOISE = 2.5, 1.5  # levels, of 16 bits and of 8, by which an untouched sample may differ
_RINGING = 0.25  # of a cliff's height, by which resizing may overshoot it


def _find_changes(path: Path, json_path: Path, terrain: Terrain) -> tuple[Region, Float64Array, BoolArray]:
    """Return a file's region, its heights (the ground's where it is untouched), and a mask of changes."""
    if not os.path.isfile(path):
        raise HeadwaterError(f"cannot read {path}: there is no such file")
    if not os.path.isfile(json_path):
        raise HeadwaterError(
            f"{path} has no sidecar {json_path}, which says where it goes: copy the export's, or give sidecar"
        )
    sidecar = read_sidecar(json_path)
    if path.name in sidecar.masks.values():
        raise HeadwaterError(f"{path} is a mask of the ground's layers: give the heightmap beside it")
    heights = _heights_in(path, sidecar)
    _check_size(path, heights.shape, sidecar)
    ground = _ground(terrain, sidecar.region, heights.shape)
    if np.isnan(ground).all():
        raise HeadwaterError(f"{path} lies outside this world, at {sidecar.region}")
    changed, noise = heights > -MAX_HEIGHT, _tolerance(path, sidecar)
    if heights.shape != sidecar.size[::-1]:
        _warn(f"{path} was resized, so changes smaller than the ground's own unevenness are left out")
    for before in _as_exported(json_path, sidecar, terrain):
        low, high = (before, before) if before.shape == heights.shape else _limits(before, heights.shape)
        changed &= (heights < low - noise) | (heights > high + noise)
    return sidecar.region, np.where(changed, heights, np.nan_to_num(ground)), changed


def _warn(message: str) -> None:
    warnings.warn(message, HeadwaterWarning, stacklevel=2)


def _heights_in(path: Path, sidecar: Sidecar) -> Float32Array:
    return load_heightmap(HeightmapFile(file=str(path), missing=-MAX_HEIGHT), sidecar)[0].heights


def _check_size(path: Path, shape: tuple[int, ...], sidecar: Sidecar) -> None:
    (rows, columns), largest = shape, max(math.prod(shape), math.prod(sidecar.size))
    if largest > _MAX_SAMPLES:
        raise HeadwaterError(f"{path} has {largest:,} samples, and a patch may have {_MAX_SAMPLES:,}")
    if abs((columns - 1) * (sidecar.size[1] - 1) / ((rows - 1) * max(sidecar.size[0] - 1, 1)) - 1) > 0.02:
        raise HeadwaterError(
            f"{path} is {columns} × {rows}, but was {sidecar.size[0]} × {sidecar.size[1]}: do not crop it"
        )


def _ground(terrain: Terrain, region: Region, shape: tuple[int, ...]) -> Float64Array:
    x, z = np.linspace(region[0], region[2], shape[1]), np.linspace(region[1], region[3], shape[0])
    bands = np.array_split(z, z.size // 256 + 1)
    return np.vstack([terrain.sample(x[None], band[:, None]).height for band in bands])


def _as_exported(json_path: Path, sidecar: Sidecar, terrain: Terrain) -> list[np.ndarray]:
    """Return what the heights may have been: the export's copy, or else the ground, edited and not."""
    if sidecar.original and (copy := json_path.parent / Path(sidecar.original).name).is_file():
        return [_heights_in(copy, sidecar)]
    return [_ground(each, sidecar.region, sidecar.size[::-1]) for each in (terrain, terrain.unedited) if each]


def _tolerance(path: Path, sidecar: Sidecar) -> float:
    if not sidecar.range:
        return _NOISE * 1e-3
    span, is_picture = abs(sidecar.range[1] - sidecar.range[0]), path.suffix.lower() in suffixes.PICTURES
    top = (is_picture and read_raster(HeightmapFile(file=str(path)))[0].top) or 65535
    if top > 255:
        return _NOISE * span / top
    noise = _COARSE_NOISE * span / top
    _warn(f"{path} has lost its 16 bits, so changes under {noise:.1f} m are left out")
    return noise


def _limits(before: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest and highest value that resizing alone could give each sample."""
    (low, high), (far_low, far_high) = _extremes(before, shape, 1), _extremes(before, shape, 3)
    return low - _RINGING * (far_high - far_low), high + _RINGING * (far_high - far_low)


def _extremes(before: np.ndarray, shape: tuple[int, ...], samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and maximum near each sample, within `samples` of the coarser of the two sizes."""
    low = high = before
    for axis, count in enumerate(shape):
        radius = math.ceil(samples * max(before.shape[axis] / count, 1))
        nearest = np.linspace(0, before.shape[axis] - 1, count).round().astype(np.int64)
        padding = [(radius, radius) if each == axis else (0, 0) for each in range(2)]
        low = sliding_window_view(np.pad(low, padding, "edge"), 2 * radius + 1, axis)
        high = sliding_window_view(np.pad(high, padding, "edge"), 2 * radius + 1, axis)
        low, high = low.min(axis=-1).take(nearest, axis), high.max(axis=-1).take(nearest, axis)
    return low, high


def load_patch(patch: Patch, terrain: Terrain) -> Patch:
    """Return the patch with its samples: its file's heights, and blend weights round the changes."""
    if patch.samples is not None:
        return patch
    path = Path(patch.file)
    json_path = Path(patch.sidecar) if patch.sidecar else path.with_name(sidecar_name(path.name))
    (x0, z0, x1, z1), heights, changed = _find_changes(path, json_path, terrain)
    x, z = np.linspace(x0, x1, heights.shape[1]), np.linspace(z0, z1, len(heights))
    if not changed.any():
        warnings.warn(f"{path} is as it was exported, so it changes nothing", HeadwaterWarning, stacklevel=4)
    radius = max(round(_FEATHER * terrain.cell_size / (x[1] - x[0])), 1)
    weights = smoothstep_array(_blurred(_blurred(changed * 1.0, radius) > 0, radius), 0.5, 1.0)
    inward = np.minimum.outer(np.minimum(z - z0, z1 - z), np.minimum(x - x0, x1 - x))
    weights *= smoothstep_array(inward, 0.0, max(patch.falloff, 1e-3))
    north, south, west, east = (*_used_range(weights.any(axis=1)), *_used_range(weights.any(axis=0)))
    samples = np.dstack([heights, weights])[north : south + 1, west : east + 1]
    region = x[west], z[north], x[east], z[south]
    return dataclasses.replace(patch, file=path.name, sidecar=None, region=region, samples=samples)


def _blurred(plane: np.ndarray, radius: int) -> Float64Array:
    padded = np.pad(plane * 1.0, 2 * radius, "edge")
    return smoothed(smoothed(padded, radius).T, radius).T[2 * radius : -2 * radius, 2 * radius : -2 * radius]


def _used_range(used: Any) -> tuple[int, int]:
    """Return the first and last index that is used, with a margin of one on each side."""
    found = np.flatnonzero(used)
    return (max(int(found[0]) - 1, 0), min(int(found[-1]) + 1, used.size - 1)) if found.size else (0, 1)
