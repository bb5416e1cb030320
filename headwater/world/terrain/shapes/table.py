"""Turn shapes into rows of the table that the kernels read. Row n is shape n."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import headwater.world.terrain.shapes.distances as op
from headwater.arrays import Float64Array, Int64Array, as_region
from headwater.errors import HeadwaterError, cause_of, unknown
from headwater.world.geometry.aabb import merged_boxes
from headwater.world.geometry.interpolation import smoothstep_array
from headwater.world.geometry.polylines import lengths
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.curves import Curve, Profile
from headwater.world.terrain.shapes.distances import COLUMNS, ROW, RUN, ShapeTable
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.shapes.rings import closed, even_odd_area, rings_of
from headwater.world.terrain.shapes.volumes import Volume

# In cells: how far past its line a shape stays level, so that the triangles on the line are at its height.
# A triangle's corners read cells up to 2.13 away, but those beyond 1.5 count for next to nothing.
_GUARD, _STRICT_GUARD = 1.5, 2.2
_STOREYS = 1000
_ROAD_PITCH = 5.0  # cells between the places where a road reads the land


class ShapeContext(NamedTuple):
    """The cell size, layers and biomes that a shape may refer to."""

    cell_size: float
    layers: Mapping[str, tuple[int, int, int] | None]  # in order; with a colour, if it is drawn by its tint
    biomes: Sequence[str]
    first_storey: int = 0  # walls that may meet need different ones


class TableEntry(NamedTuple):
    """One shape's part of the table."""

    segments: Float64Array
    settings: dict[str, Any]  # values for the fields of its ROW
    spots: Float64Array = np.zeros((0, COLUMNS))


def plugin_label(index: int, shape: Any) -> str:
    return f"shapes[{index}] ({type(shape).__module__}.{type(shape).__name__})"


def tabulate(shapes: Sequence[Any], context: ShapeContext) -> ShapeTable:
    """Build the table of some shapes. The row of a plugin's own shape has only a bounding box."""
    rows, parts, owners = np.zeros(len(shapes), ROW), [np.zeros((0, COLUMNS))], list[int]()
    coasts = [shape for shape in shapes if isinstance(shape, kinds.Coastline)]
    rows["layer"] = rows["biome"] = rows["color"] = -1
    rows["strength"], rows["storey"] = 1.0, (context.first_storey + np.arange(len(shapes))) % _STOREYS + 1
    columns, landmarks, sizes = defaultdict[str, dict[int, Any]](dict), list[int](), list[tuple[int, int]]()
    for index, shape in enumerate(shapes):
        if isinstance(shape, kinds.Landmark):
            landmarks.append(index)
        elif entry := _checked_entry(index, shape, context, coasts):
            for key, value in entry.settings.items():
                columns[key][index] = value
            if len(entry.segments):
                parts += [entry.segments, entry.spots]
                owners.append(index)
                sizes.append((len(entry.segments), len(entry.spots)))
    counts = np.reshape(sizes, (-1, 2)).astype(np.int64)
    if landmarks:
        rows[landmarks], outlines, own = _landmark_rows(
            [shapes[n] for n in landmarks], rows[landmarks], context
        )
        parts, owners = [*parts, outlines], owners + landmarks
        counts = np.vstack([counts, np.column_stack([own, 0 * own])])
    own_boxes = columns.pop("box", {})
    for key, values in columns.items():
        rows[key][list(values)] = list(values.values())
    segments, ends = np.concatenate(parts), np.cumsum(np.append(0, counts))
    boxes = _boxes_of(segments)
    if owners:
        rows["first"][owners], rows["stop"][owners], rows["last_spot"][owners] = (
            ends[:-1:2],
            ends[1::2],
            ends[2::2],
        )
        padded, cuts = np.vstack([boxes, boxes[:1]]), ends[:-1]
        low, high = (
            np.minimum.reduceat(padded[:, :2], cuts)[::2],
            np.maximum.reduceat(padded[:, 2:], cuts)[::2],
        )
        reach = (np.maximum(rows["reach"], rows["half_width"]) + rows["blur"])[owners, None]
        rows["box"][owners] = np.hstack([low - reach, high + reach])
    for index, box in own_boxes.items():
        rows["box"][index] = box
    return ShapeTable(rows, segments, merged_boxes(boxes, RUN))


def joined(first: ShapeTable, second: ShapeTable) -> ShapeTable:
    rows, segments = (
        np.concatenate([first.rows, second.rows], dtype=ROW),
        np.vstack([first.segments, second.segments]),
    )
    for key in ("first", "stop", "last_spot"):
        rows[key][len(first.rows) :] += len(first.segments)
    return ShapeTable(rows, segments, merged_boxes(_boxes_of(segments), RUN))


def _boxes_of(segments: Float64Array) -> Float64Array:
    starts, ends = segments[:, :2], segments[:, 2:4]
    return np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)])


def _checked_entry(
    index: int, shape: Any, context: ShapeContext, coasts: Sequence[kinds.Coastline]
) -> TableEntry | None:
    give_way()
    try:
        if not isinstance(shape, kinds.Shape):
            return TableEntry(np.zeros((0, COLUMNS)), {"box": as_region(shape.bounds)})
        return _shore(coasts) if coasts and shape is coasts[0] else entry_of(shape, context)
    except Exception as error:
        if isinstance(shape, kinds.Shape):
            x, z = shape.plan()[0]
            raise HeadwaterError(f"{shape.error_name} at ({x:g}, {z:g}): {error}") from error
        raise HeadwaterError(f"the bounds of {plugin_label(index, shape)}: {cause_of(error)}") from error


def _landmark_rows(
    landmarks: Sequence[kinds.Landmark], rows: Any, context: ShapeContext
) -> tuple[Any, Float64Array, Int64Array]:
    """Fill in some landmarks' rows, all at once. Return them with their segments, and how many each has."""
    (points, counts), flat = kinds.outlines_of(landmarks), _STRICT_GUARD * context.cell_size
    bare = paint_settings("earth", context) | {"covers": 1, "blur": 3.0}
    for key, value in (bare | {"closed": True, "claims": True, "flat": flat}).items():
        rows[key] = value
    rows["reach"] = [flat + each.falloff for each in landmarks]
    rows["height"], rows["tilt"][:, :2] = (
        [each.height or 0.0 for each in landmarks],
        [each.position for each in landmarks],
    )
    rows["op"] = [op.LEVEL * (each.stance == "level" and each.height is not None) for each in landmarks]
    segments, following = np.zeros((len(points), COLUMNS)), np.arange(1, len(points) + 1)
    following[counts.cumsum() - 1] -= counts
    segments[:, :2], segments[:, 2:4] = points, points[following]
    return rows, segments, counts


def reach_boxes(table: ShapeTable) -> tuple[Float64Array, Int64Array]:
    """Return the bounding boxes of what the shapes reach, and each box's row. A long road has several."""
    rows = table.rows
    long = rows["claims"] & ~rows["closed"] & (rows["stop"] - rows["first"] > RUN)
    boxes, owners = [rows["box"][~long]], [np.flatnonzero(~long)]
    for index in np.flatnonzero(long).tolist():
        ends = table.segments[rows["first"][index] : rows["stop"][index], :4].reshape(-1, 2, 2)
        runs = merged_boxes(np.hstack([ends.min(axis=1), ends.max(axis=1)]), RUN)
        boxes.append(runs + rows["reach"][index] * np.array([-1, -1, 1, 1]))
        owners.append(np.full(len(runs), index))
    return np.vstack(boxes), np.concatenate(owners)


def values_along(curve: Curve, profile: Profile) -> Float64Array:
    """Return the columns from VALUE on, for each segment of a curve that has a point at every knot."""
    (values, slopes), widths = profile.at(curve.along), curve.along[1:] - curve.along[:-1]
    return np.array([values[:-1], values[1:], slopes[:-1] * widths, slopes[1:] * widths]).T


def road_curve(road: kinds.Road, cell_size: float) -> Curve:
    """Return the curve of a road that follows the land, with a point wherever it reads the height."""
    return road.curves()[0].subdivided(_ROAD_PITCH * cell_size)


def segments_of(lines: Sequence[Float64Array], value: Any = 0.0) -> Float64Array:
    segments = np.zeros((sum(map(len, lines)) - len(lines), COLUMNS))
    segments[:, :2] = np.concatenate([line[:-1] for line in lines])
    segments[:, 2:4] = np.concatenate([line[1:] for line in lines])
    segments[:, op.VALUE] = segments[:, op.END_VALUE] = value
    return segments


def _outline(shape: kinds.Drawn) -> Float64Array:
    return segments_of([curve.xz for curve in shape.curves()])


def _profiled(curve: Curve, profile: Profile) -> Float64Array:
    curve = curve.with_points(profile.knots)
    segments = segments_of([curve.xz])
    segments[:, op.VALUE :] = values_along(curve, profile)
    return segments


def paint_settings(layer: str, context: ShapeContext, color: Any = None) -> dict[str, Any]:
    """Return a row's `layer` and `color` for a layer's name, which is checked."""
    names = list(context.layers)
    layer = layer if layer in names else layer.strip().lower()
    if layer not in names:
        raise HeadwaterError(unknown("layer", layer, names))
    if color and layer != "grass" and not context.layers[layer]:
        raise HeadwaterError(f"the layer {layer!r} has a colour of its own: leave out color")
    return {"layer": names.index(layer), "color": color or context.layers[layer] or (-1, -1, -1)}


def _levelled(height: float, falloff: float, context: ShapeContext) -> dict[str, Any]:
    flat = min(_GUARD * context.cell_size, falloff / 2)
    return {"op": op.LEVEL, "closed": True, "flat": flat, "reach": falloff, "height": height}


def _shore(coasts: Sequence[kinds.Coastline]) -> TableEntry:
    """Merge the coastlines, since each alone would drown the others. Each island keeps its own falloff."""
    import shapely

    areas = [even_odd_area([curve.xz for curve in coast.curves()]) for coast in coasts]
    islands = shapely.get_parts(shapely.get_parts(shapely.union_all(areas)))
    islands, tree = islands[shapely.area(islands) > 0], shapely.STRtree(areas)
    owners = [tree.query(shapely.point_on_surface(each), "dwithin", 1e-3).min() for each in islands]
    parts = [
        segments_of([closed(ring) for ring in rings_of(island)], coasts[owner].falloff)
        for island, owner in zip(islands, owners, strict=True)
    ]
    reach = max(coast.falloff for coast in coasts)
    height, depth = max(coast.height for coast in coasts), max(coast.depth for coast in coasts)
    settings = {"op": op.SHORE, "closed": True, "reach": reach, "height": height, "depth": depth}
    return TableEntry(np.concatenate(parts), settings | {"box": ENDLESS})


@functools.singledispatch
def entry_of(shape: kinds.Shape, context: ShapeContext) -> TableEntry | None:
    """Return a shape's entry. Mere entities have none, nor do rivers and lakes, which are planned apart."""
    return None


@entry_of.register
def _(shape: kinds.Plateau, context: ShapeContext) -> TableEntry:
    return TableEntry(_outline(shape), _levelled(shape.height, shape.falloff, context))


@entry_of.register
def _(shape: kinds.Ridge, context: ShapeContext) -> TableEntry:
    (curve,), falloff = shape.curves(), shape.falloff or max(2.5 * np.abs(shape.height).max(), 40.0)
    flat = shape.width / 2 + min(_GUARD * context.cell_size, falloff / 2)
    reach = shape.width / 2 + falloff
    settings = {"op": op.CREST, "flat": flat, "reach": reach, "roughness": shape.roughness}
    return TableEntry(_profiled(curve, curve.profile(shape.height)), settings)


@entry_of.register
def _(shape: kinds.Cliff, context: ShapeContext) -> TableEntry:
    (curve,), step = shape.curves(), shape.step
    if len(shape.points) > 3 and (shape.points[0] == shape.points[-1]).all():
        return TableEntry(_outline(shape), {"op": op.STEP, "closed": True, "height": step})
    length = curve.along[-1]
    taper = min(10 + 3 * abs(step), length / 3)
    curve = curve.with_points(np.array([taper, length - taper]))
    steps = step * smoothstep_array(np.minimum(curve.along, length - curve.along), 0.0, taper)
    falloff = shape.falloff or max(8 * abs(step), 40.0)
    settings = {"op": op.STEP, "flat": min(_STRICT_GUARD * context.cell_size, falloff / 2), "reach": falloff}
    return TableEntry(_profiled(curve, Profile(curve.along, steps)), settings)


@entry_of.register
def _(shape: kinds.HeightPoints, context: ShapeContext) -> TableEntry:
    import shapely

    hull = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(shape.points)))
    closest, widest = shape.gaps or shape.measured_gaps() or (np.inf, lengths(np.ptp(shape.points, axis=0)))
    spots = np.zeros((len(shape.points), COLUMNS))
    spots[:, :2], spots[:, 2:4], spots[:, op.VALUE] = shape.points, shape.points, shape.height
    flat = min(_GUARD * context.cell_size, shape.falloff / 2, closest / 3)
    spot_reach = 1.5 * (widest + shape.falloff)
    settings = {"op": op.SPOTS, "closed": True, "flat": flat, "reach": shape.falloff}
    return TableEntry(segments_of([closed(hull)]), settings | {"spot_reach": spot_reach}, spots)


@entry_of.register
def _(shape: kinds.Road, context: ShapeContext) -> TableEntry:
    flat = shape.width / 2 + _STRICT_GUARD * context.cell_size
    settings = {"flat": flat, "reach": flat + shape.falloff, "half_width": shape.width / 2, "claims": True}
    settings |= paint_settings(shape.layer, context)
    if shape.height is None:
        return TableEntry(segments_of([road_curve(shape, context.cell_size).xz]), settings)
    (curve,) = shape.curves()
    return TableEntry(_profiled(curve, curve.profile(shape.height)), settings | {"op": op.GRADE})


@entry_of.register
def _(shape: kinds.BiomeArea, context: ShapeContext) -> TableEntry:
    name = shape.biome if shape.biome in context.biomes else shape.biome.strip().lower()
    if name not in context.biomes:
        raise HeadwaterError(unknown("biome", shape.biome, context.biomes))
    settings = {"closed": True, "blur": shape.falloff, "biome": context.biomes.index(name)}
    return TableEntry(_outline(shape), settings)


@entry_of.register
def _(shape: kinds.Playable, context: ShapeContext) -> TableEntry:
    settings = {"closed": True, "inverted": True, "covers": 1, "blur": shape.falloff, "box": ENDLESS}
    return TableEntry(_outline(shape), settings | paint_settings(shape.outside, context))


@entry_of.register
def _(shape: kinds.Plot, context: ShapeContext) -> TableEntry:
    settings = {"closed": True, "covers": 0 if shape.layer == "path" else 2}
    if shape.height is not None:
        settings |= _levelled(shape.height, shape.falloff, context)
    return TableEntry(_outline(shape), settings | paint_settings(shape.layer, context, shape.color))


@entry_of.register
def _(shape: Patch, context: ShapeContext) -> TableEntry:
    """Pack a patch's samples four to a segment."""
    (rows, columns, _), corners, flat = shape.samples.shape, shape.plan(), shape.samples.ravel()
    pitches = (corners[1] - corners[0]) / (columns - 1, rows - 1)
    packed = np.pad(flat, (0, -flat.size % COLUMNS)).reshape(-1, COLUMNS)
    return TableEntry(segments_of([corners]), {"op": op.PATCH, "tilt": (*pitches, columns, rows)}, packed)


@entry_of.register
def _(shape: Volume, context: ShapeContext) -> TableEntry:
    """Give a volume only a bounding box, since it does nothing to the height."""
    corners = shape.plan()
    return TableEntry(segments_of([np.array([corners.min(axis=0), corners.max(axis=0)])]), {})


@entry_of.register
def _(shape: kinds.Paint, context: ShapeContext) -> TableEntry:
    settings = {"closed": not shape.width, "half_width": (shape.width or 0.0) / 2, "blur": shape.falloff}
    return TableEntry(_outline(shape), settings | paint_settings(shape.layer, context, shape.color))
