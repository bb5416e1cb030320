"""The fields round a hamlet: a patchwork, cut by its roads."""

from typing import Any

import numpy as np

import headwater as hw
from headwater.plugins.settlements.layout import RING, Layout

_REACH = 150.0  # metres from the hamlet's middle
_MARGIN = 2.5  # metres: half of the unploughed strip between two fields
_SIZE, _MIN_AREA = (46.0, 64.0), 500.0  # of a field, in metres and square metres
_MAX_GRADIENT, _MAX_FIELDS = 0.14, 11
_HEDGE, _HEDGED, _GATEWAY = 2.6, 0.8, 0.14  # metres across; the share of boundaries, and of one's length
_FURROW, _FURROWED = 4.0, (150, 138, 74)  # metres across, and their colour
_CROPS = (
    *(("field", "#c8b866", "wheat"), ("field", "#c2be80", "barley"), ("field", "#c4ae5c", "wheat")),
    *(("field", "#7fa04a", "oats"), ("orchard", None, "orchard"), ("lawn", "#86a24c", "pasture")),
)


def plan_fields(planning: hw.Planning, layout: Layout, random: np.random.Generator) -> list[Any]:
    import shapely

    axis = RING[int(random.random() * 16)]
    steps = np.moveaxis(np.mgrid[-4:5, -3:4] + 0.22 * (random.random((2, 9, 7)) - 0.5), 0, -1) * _SIZE
    lattice = layout.middle + steps[..., :1] * axis + steps[..., 1:] * axis[::-1] * (-1, 1)
    quads = np.stack([lattice[:-1, :-1], lattice[1:, :-1], lattice[1:, 1:], lattice[:-1, 1:]], axis=2)
    corners = quads.reshape(-1, 4, 2)
    jitter = 0.75 + 0.5 * random.random(len(corners))
    distances = hw.geometry.lengths(corners.mean(axis=1) - layout.middle) * jitter
    corners = corners[np.argsort(distances, kind="stable")[: (distances < _REACH).sum()]]
    corners = corners[_is_arable(planning, corners)]
    built_up = shapely.union_all([shapely.polygons(layout.outline), *layout.ways])
    taken = shapely.buffer(built_up, 2 * _MARGIN, quad_segs=1)
    cut = shapely.difference(shapely.buffer(shapely.polygons(corners), -_MARGIN, join_style="mitre"), taken)
    parts = shapely.simplify(shapely.get_parts(cut), 1.0)
    parts = parts[(shapely.area(parts) > np.maximum(_MIN_AREA, 6 * shapely.length(parts)))][:_MAX_FIELDS]
    fields, sown = list[Any](), list[Any]()
    for part in parts:
        layer, color, name = _CROPS[int(random.random() * len(_CROPS))]
        outline, *holes = _rings(part)
        fields.append(hw.shapes.Plot(outline, layer, holes=tuple(holes), color=color, name=name))  # type: ignore[arg-type]
        sown += [part] if layer == "field" and name != "oats" else []
    return fields + _furrows(sown, layout.middle, axis) + _hedges(corners, parts, taken, random)


def _furrows(fields: list[Any], middle: np.ndarray, axis: np.ndarray) -> list[Any]:
    """Return darker bands in the corn, inside an unploughed edge. Every other field is ploughed crosswise."""
    import shapely

    starts = np.arange(-2 * _REACH, 2 * _REACH, 2 * _FURROW)[:, None, None]
    offsets = starts + np.array([[0], [0], [_FURROW], [_FURROW]])
    lengthwise = 2 * _REACH * np.array([[-1], [1], [1], [-1]])
    axes, strips = (axis, axis[::-1] * (-1, 1)), list[Any]()
    for turn in range(2):
        bands = shapely.polygons(middle + lengthwise * axes[turn] + offsets * axes[1 - turn])
        inner = shapely.buffer(shapely.MultiPolygon(fields[turn::2]), -_FURROW / 2, join_style="mitre")
        strips.extend(shapely.get_parts(shapely.intersection(shapely.multipolygons(bands), inner)))
    return _painted([strip for strip in strips if strip.area > 4 * _FURROW], "field", "furrows", _FURROWED)


def _painted(polygons: Any, layer: str, name: str, color: tuple[int, int, int] | None = None) -> list[Any]:
    """Return polygons as one `Paint`, for speed. A ring outside the others adds to it, and cuts no hole."""
    import shapely

    rounded = [_rings(polygon) for polygon in polygons]  # which can fold a sliver over
    rings = [ring for each in rounded if shapely.LinearRing(each[0]).is_simple for ring in each]
    return [hw.shapes.Paint(rings[0], layer, holes=tuple(rings[1:]), color=color, name=name)] if rings else []


def _rings(polygon: Any) -> list[np.ndarray]:
    import shapely

    return [np.round(shapely.get_coordinates(ring), 2) for ring in shapely.get_rings(polygon)]


def _hedges(corners: np.ndarray, fields: Any, taken: Any, random: np.random.Generator) -> list[Any]:
    """Return hedges along most of the fields' boundaries. Each stops short of one end, for a gateway."""
    import shapely

    pairs = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 2)
    ends = np.reshape(sorted({tuple(sorted(map(tuple, pair))) for pair in pairs.tolist()}), (-1, 2, 2))
    ends[:, 1] += (ends[:, 0] - ends[:, 1]) * _GATEWAY
    boundaries = shapely.linestrings(ends[random.random(len(ends)) < _HEDGED])
    beside = shapely.buffer(shapely.multipolygons(fields), 2 * _MARGIN, join_style="mitre")
    lines = shapely.difference(shapely.intersection(shapely.multilinestrings(boundaries), beside), taken)
    strips = shapely.get_parts(shapely.buffer(lines, _HEDGE / 2, cap_style="flat", join_style="bevel"))
    return _painted(strips[shapely.area(strips) > 8 * _HEDGE], "hedge", "hedges")


def _is_arable(planning: hw.Planning, corners: np.ndarray) -> np.ndarray:
    u, v = np.mgrid[0:5, 0:5].reshape(2, -1, 1) / 4
    a, b, c, d = corners.swapaxes(0, 1)[:, :, None]
    x, z = ((a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v).reshape(-1, 2).T
    land, (x0, z0, x1, z1) = planning.estimate(x, z), planning.region
    good = (land.gradient < _MAX_GRADIENT) & (land.height > planning.terrain.sea_level + 2)
    good &= (land.bank_distance > 14) & (land.claim_distance > 8)
    good &= (x > x0) & (x < x1) & (z > z0) & (z < z1)
    return ~np.isin(np.arange(len(corners)), np.flatnonzero(~good) // u.size)
