"""Pack and unpack the water plan. Kernels trust it, so all that is read is checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array
from headwater.errors import number
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.runtime.array_codec import expect, pack_smooth, unpack_smooth
from headwater.world.terrain.water.plan import Pond, Stream, Trail, WaterPlan

_PLACE, _HEIGHT, _SIZE = (-MAX_COORDINATE, MAX_COORDINATE), (-2 * MAX_HEIGHT, 2 * MAX_HEIGHT), (0.0, 1e6)
_RANGES = {"x": _PLACE, "z": _PLACE, "floor": _HEIGHT, "level": _HEIGHT, "cliff": (0.0, 1.001)}
_COLUMNS = {
    "streams": ("floor", "cliff", "level", "half_width", "depth", "side"),
    "ponds": (),
    "islands": (),
    "trails": ("floor", "side"),
}


def pack_plan(plan: WaterPlan) -> dict[str, Any]:
    streams = [water for water in plan.waters if isinstance(water, Stream)]
    ponds = [water for water in plan.waters if isinstance(water, Pond)]
    return {
        "waters": [_scalars(water) for water in plan.waters],
        "streams": _pack_lines([each.xz for each in streams], streams, _COLUMNS["streams"]),
        "ponds": _pack_lines([each.outline for each in ponds], ponds, ()),
        "islands": _pack_lines([ring for each in ponds for ring in each.islands], (), ()),
        "trails": _pack_lines([each.xz for each in plan.trails], plan.trails, _COLUMNS["trails"]),
    }


def unpack_plan(packed: Any) -> WaterPlan:
    lines = {name: iter(_unpack_lines(packed[name], columns)) for name, columns in _COLUMNS.items()}
    count, waters = len(expect(packed["waters"], list)), list[Stream | Pond]()

    def index(value: Any) -> int | None:
        return None if value is None else range(count).index(expect(value, int))

    for entry in packed["waters"]:
        if entry["kind"] == "stream":
            source, into = index(entry["source"]), index(entry["into"])
            line, main = next(lines["streams"]), expect(entry["main"], bool)
            waters.append(Stream(**line, main=main, source=source, into=into))
        else:
            floor, cliff, depth = (
                number(key, entry[key], *_RANGES.get(key, _SIZE)) for key in ("floor", "cliff", "depth")
            )
            outline = next(lines["ponds"])["xz"]
            pool, outlet = expect(entry["pool"], bool), index(entry["outlet"])
            side = None if entry["side"] is None else number("side", entry["side"], 1e-3, _SIZE[1])
            islands = tuple(next(lines["islands"])["xz"] for _ in range(expect(entry["islands"], int)))
            natural = expect(entry.get("natural", False), bool)
            waters.append(Pond(outline, floor, cliff, depth, pool, outlet, side, islands, natural))
    trails = tuple(Trail(**line) for line in lines["trails"])
    if len(trails) != sum(isinstance(water, Stream) and water.main for water in waters):
        raise ValueError("the main rivers and their paths do not pair up")
    return WaterPlan(tuple(waters), trails)


def _scalars(water: Stream | Pond) -> dict[str, Any]:
    plain = {
        key: len(value) if key == "islands" else np.asarray(value).tolist()
        for key, value in vars(water).items()
        if not isinstance(value, np.ndarray)
    }
    return {"kind": "stream" if isinstance(water, Stream) else "pond", **plain}


def _pack_lines(lines: list[Float64Array], shapes: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    columns = {axis: [line[:, n] for line in lines] for n, axis in enumerate("xz")}
    columns |= {name: [getattr(shape, name) for shape in shapes] for name in names}
    joined = {name: pack_smooth(np.concatenate([np.zeros(0), *parts])) for name, parts in columns.items()}
    return {"counts": [len(line) for line in lines], **joined}


def _unpack_lines(packed: Any, names: Sequence[str]) -> list[dict[str, Any]]:
    counts, columns = [expect(count, int) for count in expect(packed["counts"], list)], {}
    for name in ("x", "z", *names):
        values, (low, high) = unpack_smooth(packed[name]), _RANGES.get(name, _SIZE)
        fits = min(counts, default=2) >= 2 and len(values) == sum(counts)
        if not (fits and ((values >= low) & (values <= high)).all()):
            raise ValueError(f"the plan's {name} is out of range, or of the wrong length")
        columns[name] = np.split(values, np.cumsum(counts))
    lines = [np.column_stack([columns["x"][n], columns["z"][n]]) for n in range(len(counts))]
    return [{"xz": xz, **{name: columns[name][n] for name in names}} for n, xz in enumerate(lines)]
