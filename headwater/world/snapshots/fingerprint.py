"""Samples of the ground, by which a later build can tell that it would make the same land."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import MAX_COORDINATE, BoolArray, Float64Array, Int64Array, coordinates
from headwater.errors import HeadwaterError
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.terrain.edits.revision import Edit
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.provinces.layout import Layout
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import Stream

TOLERANCE = 0.01
"""The largest difference, in metres, that counts as the same ground."""
_SPREAD, _BY_WATER, _BY_ENTITIES, _BY_SHAPES = 48, 24, 96, 48  # points of each kind, at most
_IN_PLUGIN_SHAPES = 2048  # points, shared among them
_PER_SHAPE = 8, 512  # the fewest and the most of those in one shape
_PLOTS, _PLOT_REACH = 8, 16.0  # the squares in which props are counted, and half of their side in metres
_PROP_TOLERANCE = 0.01  # of a count: a node's last bit, which differs by machine, can move one blade
_MAX_POINTS = 4096  # points, besides the fewest for each shape
_ENDLESS_REACH, _MOST_PROVINCES = 20_000.0, 4
_CAVE_OFFSET = 0.5  # metres below the top at which the search for a cave's floor begins


def take_fingerprint(
    terrain: Terrain,
    positions: Float64Array,
    edits: Sequence[Edit],
    calls_plugins: bool,
    awake: Collection[Key],
) -> dict[str, Any]:
    """Sample all over the world, beside its rivers, in its shapes and `edits`, and under some `positions`.

    Props are counted only if a formula `calls_plugins`, since nothing else can change them. A world of
    provinces is sampled only in those that are `awake`, since a check must not read all the others.
    """
    shaper = terrain.parts[Shaper]
    bounds = np.clip(terrain.provider.grid.bounds, -_ENDLESS_REACH, _ENDLESS_REACH)
    streams = [water for water in terrain.parts[WaterNetwork].plan.waters if isinstance(water, Stream)]
    banks = [stream.xz[len(stream.xz) // 2] + 0.9 * stream.half_width.mean() for stream in streams]
    boxes = np.vstack([shaper.table.rows["box"], *(edit.box for edit in edits)])
    centres = boxes[np.isfinite(boxes).all(axis=1)].reshape(-1, 2, 2).mean(axis=1)
    entities = positions[(np.abs(positions) <= MAX_COORDINATE).all(axis=1), ::2]
    kinds = (entities, _BY_ENTITIES), (banks, _BY_WATER), (centres, _BY_SHAPES)
    shapes = *shaper.shapes, *(edit.thing for edit in edits)
    plugin_boxes = boxes[[not type(shape).__module__.startswith("headwater.") for shape in shapes]]
    per_shape = int(np.clip(_IN_PLUGIN_SHAPES // max(len(plugin_boxes), 1), *_PER_SHAPE))
    limits = np.clip(terrain.provider.grid.bounds, -MAX_COORDINATE, MAX_COORDINATE).reshape(2, 2)
    plugin_boxes = np.where(np.isfinite(plugin_boxes), plugin_boxes, bounds)
    plugin_boxes = np.clip(plugin_boxes.reshape(-1, 2, 2), *limits)
    thinned = [np.reshape(group[:: len(group) // most + 1], (-1, 2)) for group, most in kinds]
    in_shapes = [_r2_points(box, n * per_shape, per_shape) for n, box in enumerate(plugin_boxes)]
    points = np.vstack([*thinned, _r2_points(bounds, 0, _SPREAD), *in_shapes])
    if provinces := terrain.provider.provinces:
        points = _in_provinces(provinces.layout, sorted(awake)[:_MOST_PROVINCES], points)
    rows = np.column_stack([points, terrain.sample(*points.T).height])
    rows = rows[np.isfinite(rows[:, 2])]
    found = {"heights": rows, **_surface_at(terrain, rows)}
    if calls_plugins:
        dry = rows[found["water"] == 0, :2]
        found["plots"] = dry[:: len(dry) // _PLOTS + 1]
        found["props"] = _prop_counts(terrain, found["plots"])
    return {name: pack_array(array) for name, array in found.items()}


def check_fingerprint(terrain: Terrain, packed: Any) -> None:
    """Raise an error if the ground differs in anything that the fingerprint has recorded."""
    recorded = {name: unpack_array(array) for name, array in expect(packed, dict).items()}
    for what, places, differs, metres in _comparisons(terrain, recorded):
        if differs.any():
            worst = np.where(differs, metres, -1).argmax()
            amount = f" by {metres[worst]:.3g} m" if 0 < metres[worst] < np.inf else ""
            raise HeadwaterError(
                f"its ground would now differ in {what} at {differs.sum()} of {len(places)} recorded places: "
                f"at x = {places[worst, 0]:.0f}, z = {places[worst, 1]:.0f}{amount}. Use the plugins and the "
                "Headwater that saved it, or accept that with check_ground=False or --any-ground."
            )


def _in_provinces(layout: Layout, keys: list[Key], points: Float64Array) -> Float64Array:
    """Return those of some rows (x, z), and of others all over some provinces, that need no other."""
    lands = [layout.territory(key) for key in keys]
    points = np.vstack(
        [points, *(_r2_points(np.array(each.bounds), 0, _SPREAD // len(lands)) for each in lands)]
    )
    inside = points[
        np.any([np.zeros(len(points)), *(each.depth(points.T.copy()) > 0 for each in lands)], axis=0)
    ]
    covers = (layout.keys_of_tile(tile) for at in inside.tolist() for tile in layout.tiles(at * 2))
    return inside[[set(cover) <= set(keys) for cover in covers]]


def _comparisons(
    terrain: Terrain, recorded: dict[str, NDArray[Any]]
) -> Iterator[tuple[str, Float64Array, BoolArray, Float64Array]]:
    """Yield, for each quantity, its name, its places, which of them differ, and by how many metres."""
    shapes = len(terrain.parts[Shaper].shapes) + len(terrain.provider.edits.over(ENDLESS).edits)
    rows = _checked_places(recorded["heights"], 3, _MAX_POINTS + _PER_SHAPE[0] * shapes)
    gaps = _differences(terrain.sample(rows[:, 0], rows[:, 1]).height, rows[:, 2])
    yield "height", rows, gaps > TOLERANCE, gaps
    if "layer" in recorded:
        for name, now in _surface_at(terrain, rows).items():
            if now.shape != recorded[name].shape:
                raise ValueError(f"the fingerprint's {name} has the shape {recorded[name].shape}")
            gaps = _differences(now, recorded[name]) if now.dtype.kind == "f" else np.zeros(len(rows))
            yield name, rows, gaps > TOLERANCE if now.dtype.kind == "f" else now != recorded[name], gaps
    if "props" in recorded:
        plots = _checked_places(recorded["plots"], 2, _PLOTS)
        changes = np.abs(_prop_counts(terrain, plots) - recorded["props"])
        differs = (changes > _PROP_TOLERANCE * recorded["props"]).any(axis=1)
        yield "what grows", plots, differs, np.zeros(len(plots))


def _checked_places(array: NDArray[Any], columns: int, most: int) -> Float64Array:
    if array.ndim != 2 or array.shape[1] != columns or len(array) > most:
        raise ValueError(f"the fingerprint has the shape {array.shape}")
    return coordinates("the fingerprint", array)


def _differences(now: Float64Array, before: Float64Array) -> Float64Array:
    """Return the absolute differences. NaN is no ground, which equals only itself."""
    return np.where(np.isnan(now) & np.isnan(before), 0, np.nan_to_num(np.abs(now - before), nan=np.inf))


def _r2_points(box: Float64Array, first: int, count: int) -> Float64Array:
    """Return points that cover a box evenly: a stretch of the R2 low-discrepancy sequence."""
    (low, high), steps = box.reshape(2, 2), np.arange(first + 1, first + count + 1)[:, None]
    return low + (high - low) * (steps * np.array([0.7548776662, 0.5698402910]) % 1)  # type: ignore[no-any-return]


def _surface_at(terrain: Terrain, rows: Float64Array) -> dict[str, NDArray[Any]]:
    """Return the water depth, layer, biome and any cave floor at rows of x, z and height."""
    x, z, height = rows.T
    ground = terrain.sample(x, z)
    found: dict[str, Any] = {"water": ground.water_depth, "layer": ground.layer, "biome": ground.biome}
    if terrain.parts[Mesher].overhangs:
        found["caves"] = terrain.sample(x, z, below=height - _CAVE_OFFSET).height
    return found


def _prop_counts(terrain: Terrain, centres: Float64Array) -> Int64Array:
    """Return how many props each scatter rule has in the square round each centre."""
    plots = (terrain.instances((*(at - _PLOT_REACH), *(at + _PLOT_REACH))) for at in centres)
    counts = [[len(props) for props in plot.values()] for plot in plots]
    return np.array(counts, "<i8").reshape(len(centres), len(terrain.planter.scatterer.rules))
