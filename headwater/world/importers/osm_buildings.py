"""Fit the kit's town houses to buildings' outlines. One that is not a rectangle gets several wings."""

import functools
import math
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.importers.osm_tags import Tags, length_of
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.scatter.catalogue import TOWN, MeshMaker

_STOREY = 3.1  # metres
_FULL = 0.86  # the share of its rectangle that an outline must fill, to be one house
_NARROWEST, _CELL, _CELLS = 2.0, 0.8, 56  # metres; and the most cells along an outline
_MOST_WINGS, _LEFT_OVER = 10, 0.07
_SHEDS = {"garage", "garages", "shed", "hut", "cabin", "barn", "bungalow", "kiosk", "service", "warehouse"}
_TALL = {"apartments": 4, "office": 4, "hotel": 4, "commercial": 3, "church": 3}


def houses_on(
    outlines: Any, tags: Sequence[Tags], meshes: Mapping[str, MeshMaker]
) -> Iterator[list[dict[str, Any]]]:
    """Yield the landmarks' tables for each of some shapely polygons."""
    import shapely

    stock = _Stock(meshes)
    corners = np.zeros((len(outlines), 5, 2))
    boxes = shapely.oriented_envelope(outlines)
    is_box = shapely.get_type_id(boxes) == 3
    corners[is_box] = shapely.get_coordinates(boxes[is_box]).reshape(-1, 5, 2)
    sides = corners[:, [1, 3]] - corners[:, :1]
    areas, sizes = shapely.area(outlines).tolist(), np.hypot(sides[..., 0], sides[..., 1])
    axes, middles = sides / np.maximum(sizes, 1e-9)[..., None], corners[:, :4].mean(axis=1)
    rows = zip(outlines, tags, areas, middles.tolist(), axes.tolist(), sizes.tolist(), strict=True)
    for outline, own, area, middle, axis, size in rows:
        style = zlib.crc32(f"{middle[0]:.0f} {middle[1]:.0f}".encode())
        storeys = _storeys(own, area, style)
        wings = [(middle, size)] if area >= _FULL * size[0] * size[1] else _wings(outline, middle, axis, size)
        yield [stock.house(at, axis, part, storeys, style) for at, part in wings if min(part) >= _NARROWEST]


def _storeys(tags: Tags, area: float, chance: int) -> float:
    if levels := length_of(tags, "building_levels", 1, 200):
        return levels
    if height := length_of(tags, "height", 2, 900):
        return max((height - 2) / _STOREY, 0.8)
    kind = str(tags.get("building"))
    return 1 if kind in _SHEDS or area < 60 else _TALL.get(kind, 2 if area > 170 else 1 + chance // 7 % 2)


class _Stock:
    """The town houses that are registered."""

    def __init__(self, meshes: Mapping[str, MeshMaker]) -> None:
        found = (re.fullmatch(re.escape(TOWN) + r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)", name) for name in meshes)
        self._kinds: list[Any] = [
            (each[0], meshes[each[0]].variants, *map(int, each.groups())) for each in found if each
        ]
        self._inverses = 1 / np.array([kind[2:] for kind in self._kinds])
        self._footprints = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / self._inverses[:, None, :2] / 2
        self._best = functools.cache(self._least_stretched)

    def house(self, at: Any, axes: Any, size: Any, storeys: float, style: int) -> dict[str, Any]:
        """Return the table of the house that fits a rectangle best."""
        (east, south), (depth, length) = axes[size[1] > size[0]], sorted(size)
        name, variants, *made = self._kinds[n := self._best(round(length), round(depth), round(storeys))]
        return {
            "kind": "landmark",
            "mesh": name,
            "variant": style % variants,
            "position": (round(at[0], 2), round(at[1], 2)),
            "yaw": round(math.degrees(math.atan2(-south, east)), 2),
            "stretch": (round(length / made[0], 3), round(storeys / made[2], 3), round(depth / made[1], 3)),
            "footprint": self._footprints[n],
            "stance": "free",
            "falloff": 0.0,
        }

    def _least_stretched(self, *size: int) -> int:
        ratios = self._inverses * size
        return int(np.maximum(ratios, 1 / ratios).prod(axis=1).argmin())


def _wings(outline: Any, middle: Any, axes: Any, size: Any) -> list[tuple[Any, Any]]:
    """Return the middles and sizes of a few rectangles that cover most of an outline, largest first."""
    import shapely

    counts = np.clip(np.round(np.divide(size, _CELL)), 1, _CELLS).astype(np.int64)
    cell, corner = np.divide(size, counts), middle - np.dot(size, axes) / 2
    x, z = (corner + (np.moveaxis(np.indices(counts), 0, -1) + 0.5) * cell @ axes).transpose(2, 0, 1)
    boxes = _cover(shapely.contains_xy(outline, x, z))
    middles, sizes = (
        corner + (boxes[:, :2] + boxes[:, 2:]) / 2 * cell @ axes,
        (boxes[:, 2:] - boxes[:, :2]) * cell,
    )
    return list(zip(middles.tolist(), sizes.tolist(), strict=True))


@brief_kernel
def _cover(inside: BoolArray) -> Float64Array:
    """Take the largest rectangle of cells again and again. Return each as its first and its end cell."""
    boxes, left, (rows, columns) = np.zeros((_MOST_WINGS, 4)), inside.sum(), inside.shape
    enough = _LEFT_OVER * left
    for count in range(_MOST_WINGS):
        if left <= enough:
            return boxes[:count]
        runs, best, box = np.zeros(columns, np.int64), 0, (0, 0, 0, 0)
        for row in range(rows):
            for last in range(columns):
                runs[last] = runs[last] + 1 if inside[row, last] else 0
                tall = runs[last]
                for first in range(last, -1, -1):
                    tall = min(tall, runs[first])
                    if not tall:
                        break
                    if tall * (last + 1 - first) > best:
                        best, box = tall * (last + 1 - first), (row + 1 - tall, first, row + 1, last + 1)
        inside[box[0] : box[2], box[1] : box[3]] = False
        boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = box
        left -= best
    return boxes
