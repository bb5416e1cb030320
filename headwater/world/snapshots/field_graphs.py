"""Field graphs as one list of nodes. Nodes that were shared stay shared, since that decides noise's seeds."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from headwater.errors import number
from headwater.world.fields.graph import Field, walk
from headwater.world.fields.octaves import Fractal
from headwater.world.runtime.array_codec import expect
from headwater.world.runtime.seeds import as_seed
from headwater.world.snapshots.values import Codec

_INPUT_COUNTS = {
    **dict.fromkeys(("constant", "ref"), (0,)),
    **dict.fromkeys(("sqrt", "floor", "ease", "curve", "coarse"), (1,)),
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "min", "max", "threshold", "mask"), (2,)),
    "noise": (0, 1),
    "warp": (4,),
    "call": tuple(range(1, 65)),
}
_FIELD = "$field"


class GraphWriter:
    """An encoder of settings, which collects the nodes of their fields into one list."""

    def __init__(self) -> None:
        self.nodes: list[list[Any]] = []
        self._indices: dict[Field, int] = {}

    def plain(self, value: Any) -> Any:
        """Return a model's settings as maps and lists, in which a field is the index of its node."""
        if isinstance(value, Field):
            for node in walk([value]):
                if node not in self._indices:
                    self._indices[node] = len(self.nodes)
                    inputs = [self._indices[each] for each in node.inputs]
                    self.nodes.append([node.kind, inputs, _value(node)])
            return {_FIELD: self._indices[value]}
        if isinstance(value, BaseModel | Mapping):
            return {key: self.plain(part) for key, part in dict(value).items()}
        return [self.plain(part) for part in value] if isinstance(value, list | tuple) else value


def _value(node: Field) -> Any:
    if node.kind == "noise":
        return [dataclasses.asdict(node.value[0]), Codec().encode(node.value[1])]
    return [node.value[0], Codec().encode(node.value[1])] if node.kind == "call" else node.value


class GraphReader:
    """A decoder of settings, which rebuilds and checks the nodes that a `GraphWriter` listed."""

    def __init__(self, nodes: Any) -> None:
        self.nodes: list[Field] = []
        for kind, inputs, value in expect(nodes, list):
            if len(expect(inputs, list)) not in _INPUT_COUNTS[kind] or min(inputs, default=0) < 0:
                raise ValueError(f"a {kind} node has the inputs {inputs!r:.60}")
            self.nodes.append(Field(kind, tuple(self.nodes[n] for n in inputs), _checked(kind, value)))

    def restored(self, value: Any) -> Any:
        """Return `value` with each node's index replaced by its field."""
        if not isinstance(value, dict):
            return value
        if list(value) == [_FIELD] and isinstance(value[_FIELD], int):
            return self.nodes[value[_FIELD]]
        return {key: self.restored(part) for key, part in value.items()}


def _checked(kind: str, value: Any) -> Any:
    match kind:
        case "constant":
            return number("a constant", value)
        case "coarse":
            return number("a spacing", value, 1, 10_000)
        case "ref":
            return expect(value, str)
        case "curve":
            knots = [tuple(number("a curve's point", part) for part in knot) for knot in value]
            if len(knots) < 2 or {*map(len, knots)} != {3}:
                raise ValueError("a curve has too few points")
            return tuple(knots)
        case "noise":
            seed = Codec().decode(value[1])
            return Fractal(**value[0]), None if seed is None else as_seed(seed)
        case "call":
            return expect(value[0], str), expect(Codec().decode(value[1]), dict)
    return None
