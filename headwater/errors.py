"""The error that users see, and the checks that many messages share."""

import difflib
import importlib
import math
import os
import traceback
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path

_PACKAGE, _STANDARD_IMPORTS = (f"{Path(file).parent}{os.sep}" for file in (__file__, importlib.__file__))
_TRACEBACK = "Traceback (most recent call last):"


class HeadwaterError(ValueError):
    """An error that the user can put right. The message says where, what, and what to do."""


class HeadwaterWarning(UserWarning):
    """A warning that something was done, but not quite as asked."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Return the message for a name that is not among `known`, suggesting the nearest one."""
    names = sorted(known)
    nearest = [each for each in names if str(name).lower() in each.split(".")]
    nearest += difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.55)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {what} {name!r}.{hint} Choose from: {', '.join(names) or '(there are none)'}."


def cause_of(error: BaseException) -> str:
    """Describe an exception, for use after a prefix that says where. It ends with the user's own frames."""
    message = str(error) if isinstance(error, HeadwaterError) else f"{type(error).__name__}: {error}"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, _STANDARD_IMPORTS, "<frozen"))
    ]
    if not frames or _TRACEBACK in message:
        return message
    return f"{message}\n{_TRACEBACK}\n{''.join(traceback.format_list(frames)).rstrip()}"


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, checked to be finite and from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise HeadwaterError(f"{name} must be a number, not {value!r}")
    if not (int(value).bit_length() < 1000 if isinstance(value, Integral) else math.isfinite(value)):
        raise HeadwaterError(f"{name} must be a finite number, not {value}")
    if not low <= float(value) <= high:
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise HeadwaterError(f"{name} must be {span}, not {value}")
    return float(value)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, checked to be from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise HeadwaterError(f"{name} must be a whole number, not {value!r}")
    return int(number(name, value, low, high))
