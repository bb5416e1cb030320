"""Find the window of a raster that a heightmap's `region` names."""

import contextlib

import numpy as np

from headwater.arrays import Region
from headwater.errors import HeadwaterError
from headwater.world.geometry.aabb import overlap
from headwater.world.geometry.projection import LONLAT, reproject
from headwater.world.importers.crs import format_extent, may_be_degrees
from headwater.world.importers.raster import Lattice, Window
from headwater.world.runtime.extras import MissingExtra

_ROUNDING = 1e-6  # of a sample


def window_of(
    region: Region, shape: tuple[int, int], lattice: Lattice | None, spacing: tuple[float, float]
) -> tuple[Window, float]:
    """Return the samples that cover a region, and the share of it that they cover.

    It is in degrees, the raster's CRS, or metres from its middle.
    """
    (rows, columns), box = shape, None
    half = np.array([columns - 1, rows - 1]) * spacing / 2
    metres = (*(-half).tolist(), *half.tolist())
    if lattice and (mapped := _in_crs(region, shape, lattice, metres)):
        west, south, east, north = mapped
        box = np.array(
            [west - lattice.west, lattice.north - north, east - lattice.west, lattice.north - south]
        )
        box /= lattice.steps * 2
    elif not lattice and may_be_degrees(region, 2) and region[2] - region[0] < spacing[0]:
        raise HeadwaterError(
            f"region {format_extent(region)} seems to be in degrees, but the file has no georeference. "
            "An SRTM tile gets its own from its name, such as N45E006.hgt"
        )
    elif overlap(region, metres) and not (lattice and lattice.crs.text and may_be_degrees(region, 2)):
        box = (np.array(region) + np.tile(half, 2)) / np.tile(spacing, 2)
    if box is None:
        known = f"{format_extent(lattice.extent(shape))} in its own coordinates, and " if lattice else ""
        raise HeadwaterError(
            f"region {format_extent(region)} does not overlap it: it covers {known}{format_extent(metres)} "
            "in metres from its middle"
        )
    left, top = np.floor(box[:2] + _ROUNDING).clip(0).astype(int).tolist()
    right, bottom = np.ceil(np.minimum(box[2:] - _ROUNDING, (columns - 1, rows - 1))).astype(int).tolist()
    share = np.prod(np.minimum((right - left + 2, bottom - top + 2) / (box[2:] - box[:2]), 1))
    return (slice(top, bottom + 1), slice(left, right + 1)), float(share)


def _in_crs(region: Region, shape: tuple[int, int], lattice: Lattice, metres: Region) -> Region | None:
    """Return the region in the lattice's coordinates, or None if it is not a place on its map."""
    extent, crs = lattice.extent(shape), lattice.crs
    if may_be_degrees(region) and (crs.text or crs.geographic):
        box = tuple(edge / crs.unit for edge in region)
        if not crs.geographic:
            edges = np.stack(np.meshgrid(*np.linspace(region[:2], region[2:], 9).T), axis=-1).reshape(-1, 2)
            # Without the gis extra, a region that is wide enough to be metres is taken so.
            with contextlib.suppress(*[MissingExtra] * (not may_be_degrees(region, 2))):
                edges = reproject(edges, LONLAT, crs.text or "")
            box = *edges.min(axis=0).tolist(), *edges.max(axis=0).tolist()
        if np.isfinite(box).all() and overlap(box, extent) and not np.allclose(metres, region):
            return box  # type: ignore[return-value]
    is_local = not crs.text and overlap(region, metres)
    return region if not (crs.geographic or is_local) and overlap(region, extent) else None
