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
from pathlib import Path
from typing import Any

from headwater.components.packing import SLOTS, Packed
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError

_HEAP_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE, which every class that is defined in Python has
_EXTRA = "+"  # the prefix of an attribute that is not a declared field
_TRANSFORM_FIELDS = "position", "rotation", "scale"  # properties, which stand for its slots
_LIBRARIES = {*sys.stdlib_module_names, "numpy"} - {"__main__"}


def reachable(cls: type) -> dict[str, type]:
    """Return, by name, the classes in a class's annotations, theirs in turn, and all of their subclasses."""
    found: dict[type, None] = {}
    pending: list[Any] = [cls]
    while pending:
        each = pending.pop(0)
        if isinstance(each, type) and each not in found and is_record(each):
            found[each] = None
            # `dataclass(slots=True)` makes its class twice, and the first lingers among the subclasses.
            children: list[type] = type.__subclasses__(each)
            subclasses = {(sub.__module__, sub.__qualname__): sub for sub in children}
            pending.extend([*_annotations(each), *subclasses.values()])
        elif not isinstance(each, type):
            pending.extend(each if isinstance(each, list) else typing.get_args(each))
    names: dict[str, type] = {}
    for each in found:
        names[f"{each.__module__}.{each.__qualname__}" if each.__name__ in names else each.__name__] = each
    return names


def is_record(cls: type) -> bool:
    """Return whether a class is an enum, or a program's own class with nothing in it but attributes."""
    if cls.__module__.partition(".")[0] in _LIBRARIES and not dataclasses.is_dataclass(cls):
        return False
    plain = all(
        base is object or base is typing.Generic or base.__flags__ & _HEAP_TYPE for base in cls.__mro__
    )
    return plain or issubclass(cls, enum.Enum) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def qualified_names(cls: type) -> list[str]:
    """Return the names that an unregistered class is saved under. A script's also has its module name."""
    if cls.__module__.startswith("headwater."):  # as it is exported, wherever its file may move
        return [f"headwater.{cls.__qualname__}"]
    modules = [cls.__module__]
    if cls.__module__ in ("__main__", "__mp_main__") and (script := sys.modules.get(cls.__module__)):
        if spec := getattr(script, "__spec__", None):
            modules.append(spec.name)
        elif file := getattr(script, "__file__", None):
            modules.append(Path(file).stem)
    return [f"{module}.{cls.__qualname__}" for module in modules]


def _annotations(cls: type) -> Iterator[Any]:
    """Resolve a class's annotations singly, so that a name for type checkers only hides no other."""
    sources = [(base, inspect.get_annotations(base)) for base in cls.__mro__]
    sources.append((cls, getattr(cls.__init__, "__annotations__", {})))  # type: ignore[misc]
    for base, annotations in sources:
        scope = {**vars(sys.modules.get(base.__module__, sys)), base.__name__: base}
        for annotation in annotations.values():
            with contextlib.suppress(Exception):
                holder = type("Holder", (), {"__annotations__": {"value": annotation}})
                yield typing.get_type_hints(holder, scope, dict(vars(base)))["value"]


def fixed_fields(cls: type) -> tuple[str, ...] | None:
    """Return the fields that every instance has, or None if they depend on the instance."""
    if cls is Transform:
        return _TRANSFORM_FIELDS
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def attribute(field: str) -> str:
    return field.removeprefix(_EXTRA)


def is_private(field: str) -> bool:
    """Return whether a field is private: perhaps a mere cache, and left out if it cannot be encoded."""
    return field.startswith((f"{_EXTRA}_", "__"))


def fields_of(instance: object) -> tuple[str, ...]:
    """Return the names of all of an instance's attributes.

    A dataclass's other attributes are marked, to tell them from fields that it has since lost.
    """
    if type(instance) is Transform:
        return _TRANSFORM_FIELDS
    own = (*getattr(instance, "__dict__", ()), *_filled_slots(instance))
    if (names := fixed_fields(type(instance))) is None:
        return (*instance._field_types, *own) if isinstance(instance, Packed) else own
    return (*names, *(_EXTRA + name for name in own if name not in names))


def have_only_fields(cls: type, objects: Iterable[object]) -> bool:
    """Return whether `fields_of` would give `fixed_fields` for each instance. It is quicker than asking."""
    if (fields := fixed_fields(cls)) is None:
        return False
    names = set(fields)
    return cls is Transform or (
        names.issuperset(_slots(cls)) and all(names.issuperset(getattr(t, "__dict__", ())) for t in objects)
    )


def _filled_slots(instance: object) -> list[str]:
    cls: type = type(instance)
    return [name for name in _slots(cls) if hasattr(instance, name)]


@functools.lru_cache(1024)
def _slots(cls: type) -> tuple[str, ...]:
    names = (name for name, _ in inspect.getmembers_static(cls, inspect.ismemberdescriptor))
    return tuple(name for name in names if not (issubclass(cls, Packed) and name in SLOTS))


def build_instances(cls: Any, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> list[Any]:
    """Return an instance for each row of values. Fields that are not named take their defaults."""
    names, declared = tuple(names), fixed_fields(cls)
    lost = [name for name in names if declared is not None and name not in declared and name[:1] != _EXTRA]
    names = tuple(map(attribute, names))
    if extra := [*lost, *(name for name in names if name in ("__class__", "__dict__"))]:
        raise HeadwaterError(f"{cls.__name__} no longer has the field {extra[0]!r}")
    if cls is Transform:
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        return Transform.many(*(columns[name] for name in _TRANSFORM_FIELDS))
    defaults, arguments = _defaults(cls, names), _init_arguments(cls)
    assign = _try_setattr if _has_setters(cls, names) else object.__setattr__
    is_tuple, instances = issubclass(cls, tuple), []
    blank: Any = Packed.__new__ if issubclass(cls, Packed) else object.__new__
    for row in rows:
        if not (is_tuple or defaults or arguments is not None):  # the usual case, and far quicker
            instances.append(instance := blank(cls))
            for name, value in zip(names, row, strict=True):
                assign(instance, name, value)
            continue
        values = dict(zip(names, row, strict=True))
        fresh = {name: make() for name, make in defaults.items()}
        if is_tuple:  # not through `__new__`, which a subclass may have given checks or conversions
            values |= fresh
            instance = tuple.__new__(cls, [values.pop(name) for name in declared or ()])
        else:
            instance = blank(cls)
            for name, value in fresh.items():
                assign(instance, name, value)
            if arguments is not None:
                _run_init(instance, {name: (values | fresh)[name] for name in arguments})
        for name, value in values.items():
            assign(instance, name, value)
        instances.append(instance)
    return instances


def copy_into(target: object, source: object) -> None:
    """Give an object the attributes of another of its class, as they are."""
    if hasattr(source, "__dict__"):
        vars(target).update(vars(source))
    for name in (*_filled_slots(source), *(source._field_types if isinstance(source, Packed) else ())):
        object.__setattr__(target, name, getattr(source, name))


def check_rebuilt(instance: Any, left_out: Iterable[str]) -> None:
    """Raise an error if `__post_init__` would stop, on loading, before it has made these attributes."""
    cls: type = type(instance)
    if (arguments := _init_arguments(cls)) is not None:
        trial: object = Packed.__new__(cls) if issubclass(cls, Packed) else object.__new__(cls)
        error = _run_init(trial, {name: getattr(instance, name) for name in arguments})
        if error and (lost := [name for name in map(attribute, left_out) if not hasattr(trial, name)]):
            raise HeadwaterError(
                f"{cls.__name__}.{lost[0]} cannot be saved, and could not be made again on loading, "
                f"because __post_init__ refuses the present values ({type(error).__name__}: {error}). "
                "Set it before the checks."
            )


def _run_init(instance: Any, arguments: dict[str, Any]) -> Exception | None:
    """Run `__init__` on copies, for what `__post_init__` derives. Return its error, if any.

    A game's checks and conversions are for new input, which saved values are not. Those of the built-in
    shapes always hold, and keep a malformed file's numbers from the kernels.
    """
    try:
        instance.__init__(**copy.deepcopy(arguments))
    except Exception as error:
        if type(instance).__module__.startswith("headwater."):
            raise
        return error
    return None


def _has_setters(cls: type, names: Iterable[str]) -> bool:
    members = (inspect.getattr_static(cls, name, None) for name in names)
    if issubclass(cls, Packed):  # nothing else backs its fields, so a value that does not fit is an error
        return False
    return any(inspect.isdatadescriptor(each) and not inspect.ismemberdescriptor(each) for each in members)


def _try_setattr(instance: object, name: str, value: object) -> None:
    """Set an attribute, unless its property refuses. What backs that is saved too, and set later."""
    with contextlib.suppress(Exception):
        object.__setattr__(instance, name, value)


def _defaults(cls: Any, given: tuple[str, ...]) -> Mapping[str, Any]:
    """Return a default factory for each field that is not given."""
    defaults, required = {}, []
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            if field.default_factory is not dataclasses.MISSING:
                defaults[field.name] = field.default_factory
            elif field.default is not dataclasses.MISSING:
                defaults[field.name] = functools.partial(copy.copy, field.default)
            elif field.init:
                required.append(field.name)
    elif issubclass(cls, tuple):
        named: Any = cls
        defaults = {name: functools.partial(copy.copy, each) for name, each in named._field_defaults.items()}
        required = [name for name in named._fields if name not in defaults]
    if new := [name for name in required if name not in given]:
        raise HeadwaterError(f"{cls.__name__} has the new field {new[0]!r}, with no default")
    return {name: make for name, make in defaults.items() if name not in given}


@functools.lru_cache(1024)
def _init_arguments(cls: type) -> tuple[str, ...] | None:
    """Return the arguments of `__init__`, if it has a `__post_init__` to run and they are all fields."""
    if not (dataclasses.is_dataclass(cls) and hasattr(cls, "__post_init__")):
        return None
    if cls.__module__.startswith("headwater.components."):  # they derive nothing, and are checked in use
        return None
    arguments = tuple(inspect.signature(cls).parameters)
    return arguments if set(arguments) <= set(fixed_fields(cls) or ()) else None
