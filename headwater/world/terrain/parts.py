"""Run stages: functions whose annotations declare their inputs and outputs.

A stage is given one value for the type of each parameter. What it returns is kept under its return type, in
the place of any earlier value of that type. A `tuple[A, B]` is two outputs.
"""

import functools
import typing
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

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
            inputs, outputs = signature_of(stage)
            made = stage(*[Parts(values.copy()) if kind is Parts else values[kind] for kind in inputs])
            values.update(zip(outputs, made if len(outputs) > 1 else [made], strict=True))
        return Parts(values)


@functools.cache
def signature_of(stage: Stage) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return the types of a stage's inputs and of its outputs."""
    *inputs, output = stage.__annotations__.values()
    is_tuple = getattr(output, "__origin__", None) is tuple
    return tuple(inputs), typing.get_args(output) if is_tuple else (output,)
