"""Settings that the seed picks: `{ between = [low, high] }` in the place of any number."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from headwater.errors import HeadwaterError, number
from headwater.world.runtime.quoted_numbers import unquoted
from headwater.world.runtime.seeds import Seed, derive

KEY = "between"
_MAX_DEPTH = 64

KeyPath = tuple[Seed, ...]
Choice = Callable[[KeyPath], float]  # how far along its range the setting at a path is, in [0, 1)
EXTREMES: tuple[Choice, ...] = (lambda _: 0.0, lambda _: 1 - 2**-40)


def is_range(value: object) -> bool:
    return isinstance(value, dict) and list(value) == [KEY]


def by_seed(seed: Seed) -> Choice:
    """Return a `Choice` that hashes each setting's own path, so that adding one changes no other."""
    return lambda path: derive(seed, KEY, *path) // 2**10 / 2**53


def pick_ranges(value: Any, choose: Choice, path: KeyPath = ()) -> Any:
    """Return `value` with each range replaced by a number. It is the same object if it has no range."""
    if is_range(value):
        return _pick(value[KEY], choose(path), ".".join(map(str, path)))
    if len(path) > _MAX_DEPTH:
        return value
    if isinstance(value, dict):
        changed = {key: pick_ranges(part, choose, (*path, str(key))) for key, part in value.items()}
        return changed if any(changed[key] is not part for key, part in value.items()) else value
    if isinstance(value, list | tuple) and any(isinstance(part, dict) for part in value):
        items = pick_ranges(by_index := dict(enumerate(value)), choose, path)
        return value if items is by_index else list(items.values())
    return value


def _pick(ends: Any, fraction: float, where: str) -> float:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise HeadwaterError(f"{where}: {KEY} takes [low, high], not {ends!r:.80}")
    low, high = (_checked_end(end, where) for end in unquoted(ends))
    if low > high:
        raise HeadwaterError(f"{where}: {KEY} takes [low, high], but {low:g} is over {high:g}")
    if isinstance(low, int) and isinstance(high, int):
        return low + int(fraction * (high - low + 1))
    return low + fraction * (high - low)


def _checked_end(value: Any, where: str) -> float:
    """Validate one end of a range. An integer stays an integer."""
    checked = number(f"{where}: each end of {KEY}", value, -1e15, 1e15)
    return int(value) if isinstance(value, Integral) else checked
