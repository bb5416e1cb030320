"""Read a number in quotes as that number."""

import contextlib
from typing import Any


def unquoted(value: Any) -> Any:
    """Return the value with each numeric string converted to a number, in nested lists too."""
    if isinstance(value, list | tuple):
        return [unquoted(item) for item in value]
    if isinstance(value, str):
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(value)
    return value
