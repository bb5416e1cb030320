"""Sort a tile's grass into batches, and say how many blades of a batch to keep at a distance."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import BoolArray, Float64Array, Int32Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.components.plants import BLADE, BLADE_HEIGHT, Cover, Placements, concat_placements
from headwater.world.runtime.kernels import inline, kernel
from headwater.world.terrain.scatter.removed_props import isin_sorted

EASING = 1.3
"""A blade is whole while `share_kept` is this many times its rank, and gone when they are equal."""
ALWAYS_WHOLE = 15.0
"""Metres within which every blade is drawn."""

_BATCH = 6.4  # metres
_RANKS = 64  # blades are ordered only this finely, which a counting sort can do
_WHOLE_PIXELS = 13.0  # blades thin out once they look shorter than this


class Thinning(NamedTuple):
    """The distances between which grass thins out."""

    whole: float  # metres to where thinning begins
    reach: float  # and to where none are left

    @classmethod
    def of(cls, focal_pixels: float, reach: float, plants: float) -> "Thinning":
        reach = max(reach * plants, 2 * ALWAYS_WHOLE)
        whole = max(BLADE_HEIGHT * focal_pixels * plants / _WHOLE_PIXELS, ALWAYS_WHOLE)
        return cls(min(whole, reach / 2), reach)


@inline
def share_kept(distance: float, whole: float, reach: float) -> float:
    """Return the share of blades to draw: constant per pixel, then fading out. `grass.glsl` does too."""
    return EASING * (whole / max(distance, whole)) ** 2 * min(max(2 - 2 * distance / reach, 0.0), 1.0)


def cover_of(tile: Block, square: Region, placed: Placements, is_blade: BoolArray) -> Cover:
    """Split a tile's placements into props and batches of grass. `is_blade` says which rules are grass."""
    grass = is_blade[placed.rules]
    blades, ids = np.zeros(grass.sum(), BLADE), np.zeros(grass.sum(), np.int64)
    count, box = _batched(placed, grass, square, _batches_across(square), blades, ids)
    first, filled = (np.cumsum(count) - count).astype(np.int32), count > 0
    props, origin = placed.take(np.flatnonzero(~grass)), (square[0], 0.0, square[1])
    batches = first[filled], count[filled], box[filled], np.flatnonzero(filled)
    return Cover(tile, origin, props, blades, ids, *batches)


def without_removed(cover: Cover, removed: Int64Array) -> Cover:
    """Return the cover without the blades whose ids are in the sorted `removed`; itself if it has none."""
    gone = isin_sorted(cover.blade_ids, removed)
    if not gone.any():
        return cover
    count = cover.count - np.add.reduceat(gone, cover.first, dtype=np.int32)
    first, filled = (np.cumsum(count) - count).astype(np.int32), count > 0
    blades = cover.blades.compress(~gone)
    blades["rank"] = (np.arange(len(blades)) - first.repeat(count) + 0.5) / count.repeat(count)
    return dataclasses.replace(
        cover,
        blades=blades,
        blade_ids=cover.blade_ids[~gone],
        first=first[filled],
        count=count[filled],
        box=cover.box[filled],
        places=cover.places[filled],
    )


def _batches_across(square: Region) -> int:
    return max(round((square[2] - square[0]) / _BATCH), 1)


def whole_batches(square: Region, region: Region) -> tuple[Region, BoolArray]:
    """Return the bounding box of the batches of a tile that touch a region, and a mask of them."""
    edges = np.linspace(square[:2], square[2:], _batches_across(square) + 1)
    touched = (edges[1:] >= region[:2]) & (edges[:-1] <= region[2:])
    (west, east), (north, south) = (
        edges[np.flatnonzero(touched[:, n])[[0, -1]] + np.arange(2), n].tolist() for n in (0, 1)
    )
    return (west, north, east, south), np.outer(touched[:, 1], touched[:, 0]).ravel()


def spliced(old: Cover, new: Cover, region: Region, batches: BoolArray) -> Cover:
    """Return `old`, with the `batches` and the props in `region` taken from `new`."""

    def inside(props: Placements) -> Any:
        return ((props.positions[:, ::2] >= region[:2]) & (props.positions[:, ::2] < region[2:])).all(axis=1)

    rows = [(old, row) for row in np.flatnonzero(~batches[old.places])]
    rows += [(new, row) for row in np.flatnonzero(batches[new.places])]
    rows.sort(key=lambda pair: pair[0].places[pair[1]])
    count, box, places = (
        np.array([getattr(each, name)[row] for each, row in rows], getattr(old, name).dtype)
        for name in ("count", "box", "places")
    )
    spans = [(each, slice(each.first[row], each.first[row] + each.count[row])) for each, row in rows]
    parts = (each.blades[span].view(np.uint8) for each, span in spans)
    blades = np.concatenate([np.zeros(0, np.uint8), *parts]).view(BLADE)
    ids = np.concatenate([np.zeros(0, np.int64), *(each.blade_ids[span] for each, span in spans)])
    props = concat_placements([old.props.take(~inside(old.props)), new.props.take(inside(new.props))])
    first = (np.cumsum(count) - count).astype(np.int32)
    return Cover(old.tile, old.origin, props, blades, ids, first, count, box.reshape(-1, 6), places)


@inline
def _write_blade(blade: Any, placed: Placements, n: int, square: Region) -> None:
    blade.position[0], blade.position[1] = placed.positions[n, 0] - square[0], placed.positions[n, 1]
    blade.position[2] = placed.positions[n, 2] - square[1]
    for channel in range(3):
        blade.color[channel] = min(placed.grounds[n, channel] * np.int64(placed.looks[n, channel]) >> 7, 255)
        blade.normal[channel] = round(placed.normals[n, channel] * 127)
    blade.color[3] = placed.grounds[n, 3]
    x, y = placed.rotations[n, 0], placed.rotations[n, 1]
    z, w = placed.rotations[n, 2], placed.rotations[n, 3]
    blade.facing[0] = round(-32766 * 2 * (x * z + w * y))
    blade.facing[1] = round(-32766 * (1 - 2 * (x * x + y * y)))
    for axis in range(2):
        blade.size[axis] = min(round(placed.scales[n, axis] * 1024), 65535)


@kernel
def _batched(
    placed: Placements, grass: BoolArray, square: Region, across: int, blades: NDArray[Any], ids: Int64Array
) -> tuple[Int32Array, Float64Array]:
    """Counting-sort the grass into `blades` and `ids`. Return each batch's count and bounding box."""
    scale, batches = across / (square[2] - square[0]), across * across
    slots, starts = np.empty(grass.size, np.int64), np.zeros(batches * _RANKS + 1, np.int64)
    for n in range(grass.size):
        column = min(int((placed.positions[n, 0] - square[0]) * scale), across - 1)
        row = min(int((placed.positions[n, 2] - square[1]) * scale), across - 1)
        slots[n] = (row * across + column) * _RANKS + int(placed.ranks[n] * _RANKS)
        starts[slots[n] + 1] += grass[n]
    count, box = np.empty(batches, np.int32), np.empty((batches, 6))
    for slot in range(1, starts.size):
        starts[slot] += starts[slot - 1]
    for batch in range(batches):
        count[batch] = starts[(batch + 1) * _RANKS] - starts[batch * _RANKS]
        for axis in range(3):
            box[batch, axis], box[batch, 3 + axis] = np.inf, -np.inf
    ends = starts.copy()
    for n in range(grass.size):
        if grass[n]:
            batch, at = slots[n] // _RANKS, ends[slots[n]]
            ends[slots[n]] += 1
            _write_blade(blades[at], placed, n, square)
            ids[at] = placed.ids[n]
            blades[at].rank = (at - starts[batch * _RANKS] + 0.5) / count[batch]
            length = 1.2 * BLADE_HEIGHT * placed.scales[n, 1]
            for axis in range(3):
                box[batch, axis] = min(box[batch, axis], placed.positions[n, axis] - length * (axis != 1))
                box[batch, 3 + axis] = max(box[batch, 3 + axis], placed.positions[n, axis] + length)
    return count, box
