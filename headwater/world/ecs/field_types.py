"""Find a built-in component whose field holds the wrong type, to explain why a system failed.

Components are plain data that a game may write at any time. Checking them all on every tick would be slow.
"""

import dataclasses
import math
import types
import typing
from numbers import Integral, Real
from typing import Any

import numpy as np

from headwater.world.ecs.entities import Entities

_SCALARS: dict[Any, tuple[Any, str]] = {
    float: (Real, "a finite number"),
    int: (Integral, "a whole number"),
    bool: (Integral | np.bool_, "True or False"),
    str: (str, "text"),
    type(None): (type(None), "None"),
}


def mistyped_field(entities: Entities) -> str | None:
    """Return a message that names the first mistyped field, or None."""
    for kind, components in entities.by_class().items():
        if kind.__module__.startswith("headwater.components.") and dataclasses.is_dataclass(kind):
            for field in dataclasses.fields(kind):
                for entity, component in components.items():
                    if wanted := _mismatch(field.type, value := getattr(component, field.name)):
                        name = f"{kind.__name__}.{field.name}"
                        return f"{name} of entity {entity} must be {wanted}, not {value!r:.80}"
    return None


def _mismatch(annotation: Any, value: Any) -> str | None:
    """Return what the annotation requires in words, or None if the value satisfies it."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is types.UnionType:
        wanted = [_mismatch(part, value) for part in parts]
        return None if None in wanted else " or ".join(map(str, wanted))
    if annotation in _SCALARS:
        cls, description = _SCALARS[annotation]
        fits = isinstance(value, cls) and not (isinstance(value, float) and not math.isfinite(value))
        return None if fits else description
    is_sequence = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if origin is tuple and ... not in parts:
        fits = is_sequence and len(value) == len(parts) and not any(_mismatch(float, each) for each in value)
        return None if fits else f"{len(parts)} numbers"
    return None if is_sequence or annotation is Any else "an array"
