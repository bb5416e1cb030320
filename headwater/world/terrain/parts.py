"""Run stages: functions whose annotations declare their inputs and outputs.

A stage is given one value for the type of each parameter. What it returns is kept under its return type, in
the place of any earlier value of that type. A `tuple[A, B]` is two outputs.
"""

import functools
import operator
import typing
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from headwater.world.runtime.tick_priority import give_way

T = TypeVar("T")
Stage = Callable[..., Any]


class Parts:
    """What the stages so far have made, by type. It never changes, so any thread may read it."""

    def __init__(self, values: dict[Any, Any]) -> None:
        self._values = values

    def __getitem__(self, kind: Callable[..., T]) -> T:
        return self._values[kind]  # type: ignore[no-any-return]

    def after(self, stages: Iterable[Stage], given: dict[Any, Any] | None = None) -> "Parts":
        """Return these parts with those `given`, and with what the stages make of them in turn."""
        values = self._values | (given or {})
        for stage in stages:
            give_way()
            _runner_of(stage)(values)
        return Parts(values)


def signature_of(stage: Stage) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return the types of a stage's inputs and of its outputs."""
    *inputs, output = stage.__annotations__.values()
    is_tuple = getattr(output, "__origin__", None) is tuple
    return tuple(inputs), typing.get_args(output) if is_tuple else (output,)


@functools.cache
def _runner_of(stage: Stage) -> Callable[[dict[Any, Any]], None]:
    """Return a function that runs a stage on a table of values. Every chunk pays for it."""
    inputs, outputs = signature_of(stage)
    take, takes_all = operator.itemgetter(*inputs, inputs[0]), Parts in inputs  # a tuple, even of one input

    def run(values: dict[Any, Any]) -> None:
        made = stage(*take(values | {Parts: Parts(values.copy())} if takes_all else values)[:-1])
        if len(outputs) == 1:
            values[outputs[0]] = made
        else:
            values.update(zip(outputs, made, strict=True))

    return run
