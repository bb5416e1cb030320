"""The plan of the water. Kernels trust it, so all that is read is checked."""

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
        "waters": [_facts(water) for water in plan.waters],
        "streams": _packed([each.xz for each in streams], streams, _COLUMNS["streams"]),
        "ponds": _packed([each.outline for each in ponds], ponds, ()),
        "islands": _packed([ring for each in ponds for ring in each.islands], (), ()),
        "trails": _packed([each.xz for each in plan.trails], plan.trails, _COLUMNS["trails"]),
    }


def unpack_plan(packed: Any) -> WaterPlan:
    lines = {name: iter(_unpacked(packed[name], columns)) for name, columns in _COLUMNS.items()}
    count, waters = len(expect(packed["waters"], list)), list[Stream | Pond]()

    def place(value: Any) -> int | None:
        return None if value is None else range(count).index(expect(value, int))

    for facts in packed["waters"]:
        if facts["kind"] == "stream":
            ends = place(facts["source"]), place(facts["into"])
            waters.append(
                Stream(
                    **next(lines["streams"]), main=expect(facts["main"], bool), source=ends[0], into=ends[1]
                )
            )
        else:
            floor, cliff, depth = (
                number(key, facts[key], *_RANGES.get(key, _SIZE)) for key in ("floor", "cliff", "depth")
            )
            waters.append(
                Pond(
                    next(lines["ponds"])["xz"],
                    floor,
                    cliff,
                    depth,
                    expect(facts["pool"], bool),
                    place(facts["outlet"]),
                    None if facts["side"] is None else number("side", facts["side"], 1e-3, _SIZE[1]),
                    tuple(next(lines["islands"])["xz"] for _ in range(expect(facts["islands"], int))),
                )
            )
    trails = tuple(Trail(**line) for line in lines["trails"])
    if len(trails) != sum(isinstance(water, Stream) and water.main for water in waters):
        raise ValueError("the main rivers and their paths do not pair up")
    return WaterPlan(tuple(waters), trails)


def _facts(water: Stream | Pond) -> dict[str, Any]:
    plain = {
        key: len(value) if key == "islands" else np.asarray(value).tolist()
        for key, value in vars(water).items()
        if not isinstance(value, np.ndarray)
    }
    return {"kind": "stream" if isinstance(water, Stream) else "pond", **plain}


def _packed(lines: list[Float64Array], shapes: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    columns = {axis: [line[:, n] for line in lines] for n, axis in enumerate("xz")}
    columns |= {name: [getattr(shape, name) for shape in shapes] for name in names}
    joined = {name: pack_smooth(np.concatenate([np.zeros(0), *parts])) for name, parts in columns.items()}
    return {"counts": [len(line) for line in lines], **joined}


def _unpacked(packed: Any, names: Sequence[str]) -> list[dict[str, Any]]:
    counts, columns = [expect(count, int) for count in expect(packed["counts"], list)], {}
    for name in ("x", "z", *names):
        values, (low, high) = unpack_smooth(packed[name]), _RANGES.get(name, _SIZE)
        if (
            min(counts, default=2) < 2
            or len(values) != sum(counts)
            or not ((values >= low) & (values <= high)).all()
        ):
            raise ValueError(f"the plan's {name} is out of range, or of the wrong length")
        columns[name] = np.split(values, np.cumsum(counts))
    return [
        {
            "xz": np.column_stack([columns["x"][n], columns["z"][n]]),
            **{name: columns[name][n] for name in names},
        }
        for n in range(len(counts))
    ]
