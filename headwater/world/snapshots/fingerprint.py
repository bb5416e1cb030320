"""Samples of the ground, by which a later build can tell that it would make the same land."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import MAX_COORDINATE, BoolArray, Float64Array, Int64Array, coordinates
from headwater.errors import HeadwaterError
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.terrain.edits.revision import Edit
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.network import WaterNetwork
from headwater.world.terrain.water.plan import Stream

TOLERANCE = 0.01
"""Metres."""
_SPREAD, _BY_WATER, _BY_ENTITIES, _BY_SHAPES = 48, 24, 96, 48  # points of each kind, at most
_IN_PLUGIN_SHAPES = 2048  # points, shared among them
_IN_EACH = 8, 512  # the fewest and the most of those in one shape
_PLOTS, _PLOT_REACH = 8, 16.0  # the squares in which props are counted, and half of their side in metres
_PROP_TOLERANCE = 0.01  # of a count: a node's last bit, which differs by machine, can move one blade
_MOST = 4096  # points, besides the fewest for each shape
_ENDLESS_REACH = 20_000.0
_UNDER = 0.5  # metres below the top at which the search for a cave's floor begins


def take_fingerprint(
    terrain: Terrain, positions: Float64Array, edits: Sequence[Edit], calls_plugins: bool
) -> dict[str, Any]:
    """Sample all over the world, beside its rivers, in its shapes and `edits`, and under some `positions`.

    Props are counted only if a formula `calls_plugins`, since nothing else can change them.
    """
    shaper, bounds = (
        terrain.parts[Shaper],
        np.clip(terrain.provider.grid.bounds, -_ENDLESS_REACH, _ENDLESS_REACH),
    )
    banks = [
        w.xz[len(w.xz) // 2] + 0.9 * w.half_width.mean()
        for w in terrain.parts[WaterNetwork].plan.waters
        if isinstance(w, Stream)
    ]
    boxes = np.vstack([shaper.table.rows["box"], *(edit.box for edit in edits)])
    middles = boxes[np.isfinite(boxes).all(axis=1)].reshape(-1, 2, 2).mean(axis=1)
    under = positions[(np.abs(positions) <= MAX_COORDINATE).all(axis=1), ::2]
    kinds = (under, _BY_ENTITIES), (banks, _BY_WATER), (middles, _BY_SHAPES)
    shapes = *shaper.shapes, *(edit.thing for edit in edits)
    foreign = boxes[[not type(shape).__module__.startswith("headwater.") for shape in shapes]]
    each = int(np.clip(_IN_PLUGIN_SHAPES // max(len(foreign), 1), *_IN_EACH))
    limits = np.clip(terrain.provider.grid.bounds, -MAX_COORDINATE, MAX_COORDINATE).reshape(2, 2)
    foreign = np.clip(np.where(np.isfinite(foreign), foreign, bounds).reshape(-1, 2, 2), *limits)
    points = np.vstack(
        [
            *(np.reshape(some[:: len(some) // most + 1], (-1, 2)) for some, most in kinds),
            _spread(bounds, 0, _SPREAD),
            *(_spread(box, n * each, each) for n, box in enumerate(foreign)),
        ]
    )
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
    for what, places, differs, by in _comparisons(terrain, recorded):
        if differs.any():
            worst = np.where(differs, by, -1).argmax()
            much = f" by {by[worst]:.3g} m" if 0 < by[worst] < np.inf else ""
            raise HeadwaterError(
                f"its ground would now differ in {what} at {differs.sum()} of {len(places)} recorded places: "
                f"at x = {places[worst, 0]:.0f}, z = {places[worst, 1]:.0f}{much}. Use the plugins and the "
                "Headwater that saved it, or accept that with check_ground=False or --any-ground."
            )


def _comparisons(
    terrain: Terrain, recorded: dict[str, NDArray[Any]]
) -> Iterator[tuple[str, Float64Array, BoolArray, Float64Array]]:
    """For each quantity: its name, its places, which of them differ, and by how many metres."""
    shapes = len(terrain.parts[Shaper].shapes) + len(terrain.provider.edits.over(ENDLESS).edits)
    rows = _places(recorded["heights"], 3, _MOST + _IN_EACH[0] * shapes)
    gaps = _gaps(terrain.sample(rows[:, 0], rows[:, 1]).height, rows[:, 2])
    yield "height", rows, gaps > TOLERANCE, gaps
    if "layer" in recorded:
        for name, now in _surface_at(terrain, rows).items():
            if now.shape != recorded[name].shape:
                raise ValueError(f"the fingerprint's {name} has the shape {recorded[name].shape}")
            gaps = _gaps(now, recorded[name]) if now.dtype.kind == "f" else np.zeros(len(rows))
            yield name, rows, gaps > TOLERANCE if now.dtype.kind == "f" else now != recorded[name], gaps
    if "props" in recorded:
        plots = _places(recorded["plots"], 2, _PLOTS)
        changes = np.abs(_prop_counts(terrain, plots) - recorded["props"])
        differs = (changes > _PROP_TOLERANCE * recorded["props"]).any(axis=1)
        yield "what grows", plots, differs, np.zeros(len(plots))


def _places(array: NDArray[Any], columns: int, most: int) -> Float64Array:
    if array.ndim != 2 or array.shape[1] != columns or len(array) > most:
        raise ValueError(f"the fingerprint has the shape {array.shape}")
    return coordinates("the fingerprint", array)


def _gaps(now: Float64Array, before: Float64Array) -> Float64Array:
    """NaN is no ground, which equals only itself."""
    return np.where(np.isnan(now) & np.isnan(before), 0, np.nan_to_num(np.abs(now - before), nan=np.inf))


def _spread(box: Float64Array, first: int, count: int) -> Float64Array:
    """Points that cover a box evenly: a stretch of the R2 low-discrepancy sequence."""
    (low, high), steps = box.reshape(2, 2), np.arange(first + 1, first + count + 1)[:, None]
    return low + (high - low) * (steps * np.array([0.7548776662, 0.5698402910]) % 1)  # type: ignore[no-any-return]


def _surface_at(terrain: Terrain, rows: Float64Array) -> dict[str, NDArray[Any]]:
    """What else there is at rows of x, z and height."""
    x, z, height = rows.T
    ground = terrain.sample(x, z)
    found: dict[str, Any] = {"water": ground.water_depth, "layer": ground.layer, "biome": ground.biome}
    if terrain.parts[Mesher].overhangs:
        found["caves"] = terrain.sample(x, z, below=height - _UNDER).height
    return found


def _prop_counts(terrain: Terrain, middles: Float64Array) -> Int64Array:
    """How many props each scatter rule has in the square round each middle."""
    plots = (terrain.instances((*(at - _PLOT_REACH), *(at + _PLOT_REACH))) for at in middles)
    counts = [[len(props) for props in plot.values()] for plot in plots]
    return np.array(counts, "<i8").reshape(len(middles), len(terrain.planter.scatterer.rules))
