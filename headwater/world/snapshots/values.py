"""Python values as msgpack. Scalars are themselves, and everything else is a list that begins with a tag."""

import collections
import dataclasses
import datetime
import enum
import uuid
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.snapshots.classes import (
    attribute,
    build_instances,
    check_rebuilt,
    fields_of,
    is_private,
    is_record,
)

MAX_DEPTH = 64
SCALARS = frozenset({type(None), bool, int, float, str, bytes})

_SEQUENCES: dict[str, Any] = {each.__name__: each for each in (list, tuple, set, frozenset)}
_MAPS: dict[str, Any] = {"dict": dict, "counter": collections.Counter, "ordered": collections.OrderedDict}
_FACTORIES: dict[str, Any] = {each.__name__: each for each in (int, float, str, bool, list, set, dict)}
_TEXTS: dict[str, tuple[type, Any, Any]] = {  # a class, how it is written, and how it is read
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "path": (type(Path()), Path.as_posix, Path),
    "bytearray": (bytearray, bytearray.hex, bytearray.fromhex),
}
_TEXT_TAGS = {entry[0]: tag for tag, entry in _TEXTS.items()}
_TAGS = {kind: tag for tag, kind in (_SEQUENCES | _MAPS).items()}


class _TooDeepError(HeadwaterError):
    pass


class _UnnamedDataError(HeadwaterError):
    pass


class Codec:
    """An encoder and decoder of values, which may hold instances of `classes`.

    With `loosely`, a record that no longer fits its class is decoded as a dict.
    """

    def __init__(self, classes: Mapping[str, type] | None = None, loosely: bool = False) -> None:
        self._classes, self._loosely = classes or {}, loosely
        self._names = {cls: name for name, cls in reversed(list(self._classes.items()))}
        self._in_private = False

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is int and not -(2**63) <= value < 2**64:
            return ["int", f"{value:x}"]
        if kind in SCALARS:
            return value
        if depth >= MAX_DEPTH:
            raise _TooDeepError(f"it holds itself, or is nested more than the limit of {MAX_DEPTH} deep")
        depth += 1
        if kind in _TAGS:
            parts = (part for pair in value.items() for part in pair) if issubclass(kind, dict) else value
            return [_TAGS[kind], *[self.encode(part, depth) for part in parts]]
        if kind is np.ndarray or isinstance(value, np.generic):
            return ["array" if kind is np.ndarray else "scalar", *pack_array(np.asarray(value))]
        if kind is collections.deque:
            return ["deque", value.maxlen, *[self.encode(part, depth) for part in value]]
        if kind is collections.defaultdict and value.default_factory in _FACTORIES.values():
            return ["defaults", value.default_factory.__name__, self.encode(dict(value), depth)]
        if kind in _TEXT_TAGS and isinstance(getattr(value, "tzinfo", None), datetime.timezone | None):
            return [_TEXT_TAGS[kind], _TEXTS[_TEXT_TAGS[kind]][1](value)]
        if not is_record(kind):
            raise HeadwaterError(f"{value!r:.60} cannot be saved: hold it as numbers, text or a dataclass")
        if kind not in self._names:
            is_data = dataclasses.is_dataclass(kind) and not kind.__module__.startswith("headwater.")
            raise (_UnnamedDataError if is_data else HeadwaterError)(
                f"a {kind.__name__} cannot be saved. If it is your own class, name it in an annotation."
            )
        if isinstance(value, enum.Enum):
            return ["enum", self._names[kind], value.value if isinstance(value, enum.Flag) else value.name]
        names = fields_of(value)
        private = self.encode_private(value, names, depth)
        fields = {
            name: private[name] if name in private else self.encode(getattr(value, attribute(name)), depth)
            for name in names
            if name in private or not is_private(name)
        }
        return ["record", self._names[kind], fields]

    def encode_private(self, instance: object, fields: Iterable[str], depth: int = 0) -> dict[str, Any]:
        """Encode those of an object's private attributes that can be. It must do without the others."""
        encoded, left_out, is_nested = {}, [], self._in_private
        for name in filter(is_private, fields):
            self._in_private = True
            try:
                encoded[name] = self.encode(getattr(instance, attribute(name)), depth)
            except HeadwaterError as error:
                if is_nested and isinstance(error, _TooDeepError):  # a cycle is cut where it begins
                    raise
                if isinstance(
                    error, _UnnamedDataError
                ):  # unlike a lock or a file, this may be a game's state
                    where = f"{type(instance).__name__}.{attribute(name)}"
                    warnings.warn(f"{where} is left out of the save: {error}", HeadwaterWarning, stacklevel=1)
                left_out.append(name)
            finally:
                self._in_private = is_nested
        if left_out:
            check_rebuilt(instance, left_out)
        return encoded

    def decode(self, value: Any, depth: int = 0) -> Any:
        if type(value) in SCALARS:
            return value
        tag, *parts = expect(value, list)
        if tag == "int":
            return int(expect(*parts, str), 16)
        if depth >= MAX_DEPTH:
            raise HeadwaterError(f"a value is nested more than the limit of {MAX_DEPTH} deep")
        depth += 1
        if tag in _TEXTS:
            return _TEXTS[tag][2](expect(*parts, str))
        if tag in _SEQUENCES:
            are_plain = SCALARS.issuperset(map(type, parts))
            return _SEQUENCES[tag](parts if are_plain else [self.decode(part, depth) for part in parts])
        if tag in _MAPS:
            parts = [self.decode(part, depth) for part in parts]
            return _MAPS[tag](dict(zip(parts[::2], parts[1::2], strict=True)))
        match tag:
            case "array":
                return unpack_array(parts)
            case "scalar":
                return unpack_array(parts).reshape(())[()]
            case "deque":
                return collections.deque([self.decode(part, depth) for part in parts[1:]], parts[0])
            case "defaults":
                return collections.defaultdict(_FACTORIES[parts[0]], self.decode(parts[1], depth))
            case "enum":
                return self._member(expect(parts[0], str), expect(parts[1], str, int))
            case "record":
                fields = {name: self.decode(part, depth) for name, part in expect(parts[1], dict).items()}
                return self._record(expect(parts[0], str), fields)
        raise ValueError(f"a value has the tag {tag!r:.60}")

    def _member(self, name: str, member: str | int) -> Any:
        cls: Any = self._classes.get(name)
        if cls and issubclass(cls, enum.Enum) and (member in cls.__members__ or isinstance(member, int)):
            return cls[member] if isinstance(member, str) else cls(member)
        if self._loosely:
            return member
        raise HeadwaterError(f"it holds {name}.{member}, which no longer exists")

    def _record(self, name: str, fields: dict[str, Any]) -> Any:
        try:
            if name not in self._classes:
                raise HeadwaterError(f"it holds a {name}, which none of its annotations names any longer")
            return build_instances(self._classes[name], fields, [fields.values()])[0]
        except HeadwaterError:
            if self._loosely:
                return fields
            raise


def check_depth(value: Any, depth: int = 0) -> None:
    """Check the nesting of data that is kept undecoded. A record takes two levels of msgpack."""
    if type(value) in (list, dict):
        if depth > 2 * MAX_DEPTH + 8:
            raise HeadwaterError(f"a value is nested more than the limit of {MAX_DEPTH} deep")
        for part in value.values() if isinstance(value, dict) else value:
            if type(part) not in SCALARS:
                check_depth(part, depth + 1)
    elif type(value) not in SCALARS:
        raise ValueError(f"it holds {value!r:.60}")
