"""The classes that a saved value may be of, and how their instances are taken apart and put together.

A snapshot's class names are only ever looked up among these. Nothing is imported by name.
"""

import contextlib
import copy
import dataclasses
import enum
import functools
import inspect
import sys
import typing
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headwater.components.transform import Transform
from headwater.errors import HeadwaterError

_MADE_IN_PYTHON = 1 << 9  # of a type's flags
_EXTRA = "+"
_LIBRARIES = {*sys.stdlib_module_names, "numpy"} - {"__main__"}


def reachable(cls: type) -> dict[str, type]:
    """By name: the classes in a class's annotations, theirs in turn, and all of their subclasses."""
    found: dict[type, None] = {}
    pending: list[Any] = [cls]
    while pending:
        each = pending.pop(0)
        if isinstance(each, type) and each not in found and is_record(each):
            found[each] = None
            # `dataclass(slots=True)` makes its class twice, and the first lingers among the subclasses.
            made: list[type] = type.__subclasses__(each)
            subclasses = {(sub.__module__, sub.__qualname__): sub for sub in made}
            pending.extend([*_annotations(each), *subclasses.values()])
        elif not isinstance(each, type):
            pending.extend(each if isinstance(each, list) else typing.get_args(each))
    names: dict[str, type] = {}
    for each in found:
        names[f"{each.__module__}.{each.__qualname__}" if each.__name__ in names else each.__name__] = each
    return names


def is_record(cls: type) -> bool:
    """Whether it is a program's own class, with nothing in it but attributes; or an enum."""
    if cls.__module__.partition(".")[0] in _LIBRARIES and not dataclasses.is_dataclass(cls):
        return False
    plain = all(
        base is object or base is typing.Generic or base.__flags__ & _MADE_IN_PYTHON for base in cls.__mro__
    )
    return plain or issubclass(cls, enum.Enum) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def _annotations(cls: type) -> Iterator[Any]:
    """One by one, since a name that only a type checker imports must not hide the others."""
    sources = [(base, inspect.get_annotations(base)) for base in cls.__mro__]
    sources.append((cls, getattr(cls.__init__, "__annotations__", {})))  # type: ignore[misc]
    for base, annotations in sources:
        scope = {**vars(sys.modules.get(base.__module__, sys)), base.__name__: base}
        for annotation in annotations.values():
            with contextlib.suppress(Exception):
                holder = type("Holder", (), {"__annotations__": {"value": annotation}})
                yield typing.get_type_hints(holder, scope, dict(vars(base)))["value"]


def fixed_fields(cls: type) -> tuple[str, ...] | None:
    """What every instance has, or None if only an instance can say."""
    if cls is Transform:
        return "position", "rotation", "scale"
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def attribute(field: str) -> str:
    return field.removeprefix(_EXTRA)


def fields_of(thing: object) -> tuple[str, ...]:
    """A dataclass's other attributes are marked, to tell them from fields that it has since lost."""
    if (names := fixed_fields(type(thing))) is not None:
        own = getattr(thing, "__dict__", ())
        return (*names, *(_EXTRA + name for name in own if name not in names and name[:1] != "_"))
    slots = (name for name, member in inspect.getmembers(type(thing)) if inspect.ismemberdescriptor(member))
    return (*getattr(thing, "__dict__", ()), *(name for name in slots if hasattr(thing, name)))


def build(cls: Any, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> list[Any]:
    """An instance for each row of values. Fields that are not named take their defaults."""
    names, known = tuple(names), fixed_fields(cls)
    lost = [name for name in names if known is not None and name not in known and name[:1] != _EXTRA]
    names = tuple(map(attribute, names))
    if extra := [*lost, *(name for name in names if name.startswith("__"))]:
        raise HeadwaterError(f"{cls.__name__} no longer has the field {extra[0]!r}")
    if cls is Transform or issubclass(cls, tuple):
        return [cls(**dict(zip(names, row, strict=True))) for row in rows]
    defaults = _defaults(cls, names) if known is not None else {}
    prepared = _preparation(cls)
    made, put = [], object.__setattr__
    for row in rows:
        thing = object.__new__(cls)
        if defaults or prepared:
            values = dict(zip(names, row, strict=True)) | {name: make() for name, make in defaults.items()}
            if (
                prepared
            ):  # for what `__post_init__` derives; the saved values then replace any that it changed
                thing.__init__(**copy.deepcopy({name: values[name] for name in prepared}))
            for name, value in values.items():
                put(thing, name, value)
        else:
            for name, value in zip(names, row, strict=True):
                put(thing, name, value)
        made.append(thing)
    return made


def _defaults(cls: type, given: tuple[str, ...]) -> Mapping[str, Any]:
    defaults = {}
    for field in dataclasses.fields(cls):
        if field.name in given:
            continue
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory
        elif field.default is not dataclasses.MISSING:
            defaults[field.name] = functools.partial(copy.copy, field.default)
        elif field.init:
            raise HeadwaterError(f"{cls.__name__} has the new field {field.name!r}, with no default")
    return defaults


def _preparation(cls: type) -> tuple[str, ...]:
    """The arguments of `__init__`, if it has a `__post_init__` and they are all fields."""
    if not (dataclasses.is_dataclass(cls) and hasattr(cls, "__post_init__")):
        return ()
    arguments = tuple(inspect.signature(cls).parameters)
    return arguments if set(arguments) <= set(fixed_fields(cls) or ()) else ()
