"""Packed components: objects whose fields are stored in columns while they are on an entity."""

import dataclasses
import operator
import typing
from collections.abc import Callable, Collection
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import MAX_COORDINATE, vector
from headwater.errors import HeadwaterError

T = TypeVar("T")
SLOTS = "_table", "_row", "_values"
"""Where a packed object's fields are: in a row of a table; or, while `_table` is None, in `_values`."""


class FieldType(NamedTuple):
    """The NumPy type of a packed field, and its shape for one entity."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] = ()


class Packed:
    """The base of each packed class, which must itself declare `SLOTS`."""

    __slots__ = ()
    _field_types: ClassVar[dict[str, FieldType]]
    _defaults: ClassVar[dict[str, Any]] = {}  # of the fields that `__init__` may leave unset
    _table: Any
    _row: int
    _values: dict[str, Any]

    def __new__(cls, *_: Any, **__: Any) -> Self:
        self = object.__new__(cls)
        object.__setattr__(self, "_table", None)
        object.__setattr__(self, "_values", cls._defaults.copy())
        return self

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        other.__setstate__(self.__getstate__())
        return other

    def __getstate__(self) -> dict[str, Any]:
        own, slots = state if isinstance(state := object.__getstate__(self), tuple) else (state, {})
        others = {name: value for name, value in (*(own or {}).items(), *slots.items()) if name not in SLOTS}
        return others | {name: read(self, name) for name in self._field_types}

    def __setstate__(self, state: dict[str, Any]) -> None:
        values = dict(state)
        for name, value in zip(SLOTS, (None, 0, {n: values.pop(n) for n in self._field_types}), strict=True):
            object.__setattr__(self, name, value)
        for name, value in values.items():
            object.__setattr__(self, name, value)


def read(component: Any, name: str) -> Any:
    """Return a packed field, as a number or a tuple."""
    table = component._table
    return _frozen(component._values[name] if table is None else table.columns[name].read(component._row))


def write(component: Any, name: str, value: Any) -> None:
    """Set a packed field to a number or a tuple that has been checked."""
    if (table := component._table) is None:
        component._values[name] = value
    else:
        table.columns[name].write(component._row, value)


def lend(component: Any, name: str) -> NDArray[Any]:
    """Return a packed field as an array, through which it can be changed."""
    if component._table is not None:
        return component._table.columns[name].lend(component._row)  # type: ignore[no-any-return]
    array = component._values[name] = np.asarray(component._values[name], component._field_types[name].dtype)
    return array


def numbers(name: str, value: Any, size: int) -> tuple[float, ...]:
    """Return `size` finite numbers, as `vector` does, but ten times as quickly from a plain tuple."""
    is_plain = type(value) is tuple and len(value) == size
    if is_plain and all(type(part) in (float, int) and abs(part) <= MAX_COORDINATE for part in value):
        return tuple(map(float, value))
    return tuple(vector(name, value, size).tolist())


def packed(cls: type[T]) -> type[T]:
    """Store a dataclass of numbers, booleans and fixed-size tuples in columns, for `World.arrays`."""
    return typing.cast(type[T], packed_but(cls, ()))


def packed_but(cls: Any, loose: Collection[str]) -> Any:
    """Return a subclass of the same name, whose fields are packed, apart from those that are `loose`."""
    if not (isinstance(cls, type) and "__dataclass_fields__" in vars(cls)):
        raise HeadwaterError(f"put @hw.packed on the line above @dataclass; it was given {cls!r:.80}")
    if vars(cls)["__dataclass_params__"].frozen:
        raise HeadwaterError(f"{cls.__name__} is frozen, but a packed component's arrays can be written to")
    hints = typing.get_type_hints(cls)
    names = [field.name for field in dataclasses.fields(cls) if field.name not in loose]
    types = {name: _field_type(hints[name], f"{cls.__name__}.{name}") for name in names}
    members = {name: _property(name, f"{cls.__name__}.{name}", kind) for name, kind in types.items()}
    same = {name: getattr(cls, name) for name in ("__module__", "__qualname__", "__doc__")}
    bases, slots = ((cls,), ()) if issubclass(cls, Packed) else ((cls, Packed), SLOTS)
    defaults = {name: _frozen(np.zeros(kind.shape, kind.dtype)) for name, kind in types.items()}
    for field in dataclasses.fields(cls):
        if field.name in types and not field.init and field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
    own = {"__slots__": slots, "_field_types": types, "_defaults": defaults}
    return type(cls)(cls.__name__, bases, same | members | own)


def _frozen(value: Any) -> Any:
    if type(value) is np.ndarray:
        value = value.tolist()
    if type(value) is list:
        return tuple(map(_frozen, value) if type(value[0]) is list else value)
    return value


def _field_type(annotation: Any, where: str) -> FieldType:
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is tuple and len(set(parts)) == 1:
        dtype, shape = _field_type(parts[0], where)
        return FieldType(dtype, (len(parts), *shape))
    is_numpy = annotation in np.sctypeDict.values() and np.dtype(annotation).char in "?bBhHiIlLqQfd"
    if annotation in (float, int, bool) or is_numpy:
        return FieldType(np.dtype(np.int64 if annotation is int else annotation))
    raise HeadwaterError(
        f"{where} cannot be packed: it must be a float, an int, a bool, or a fixed-size tuple of one "
        f"of them, not {annotation!r:.60}. Put it in another component."
    )


def _property(name: str, where: str, kind: FieldType) -> property:
    convert, wanted = _converter(kind)

    def assign(component: Any, value: Any) -> None:
        try:
            checked = convert(value)
        except (TypeError, ValueError, OverflowError):
            raise HeadwaterError(f"{where} must be {wanted}, not {value!r:.80}") from None
        write(component, name, checked)

    return property(lambda component: read(component, name), assign)


def _converter(kind: FieldType) -> tuple[Callable[[Any], Any], str]:
    """Return a function that checks and converts a field's value, and what it requires in words."""
    if kind.shape:
        size, part = kind.shape[0], _converter(FieldType(kind.dtype, kind.shape[1:]))[0]

        def as_tuple(value: Any) -> Any:
            if len(value) != size:
                raise ValueError
            return tuple(map(part, value))

        things = {"b": "booleans", "f": "numbers"}.get(kind.dtype.kind, "whole numbers")
        return as_tuple, f"{' × '.join(map(str, kind.shape))} {things}"
    if kind.dtype.kind in "iu":
        limits = np.iinfo(kind.dtype)
        span = range(limits.min, limits.max + 1)
        within = "" if kind.dtype == np.int64 else f" from {limits.min} to {limits.max}"
        return (lambda value: span[span.index(operator.index(value))]), f"a whole number{within}"
    cast: Any = {"?": bool, "d": float}.get(kind.dtype.char, lambda value: float(np.float32(float(value))))

    def as_scalar(value: Any) -> Any:
        if isinstance(value, (str, bytes)):
            raise TypeError
        return cast(value)

    return as_scalar, "True or False" if cast is bool else "a number"
