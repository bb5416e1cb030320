"""The argument types that each kernel is called with, so that it can be compiled before it is called.

`signatures.jsonl` lists them, and `python3 dev.py signatures` brings it up to date. A line is the stage of a
run that first needs it, the kernel's module and name, and a description of each argument:

- a scalar is its type's name, and a tuple is a list;
- an array is `"float32 2 C"`, for its type, dimensions and layout, and then `unaligned` or `readonly`;
- an array of records is `{"record 1 C": its dtype}`, and a named tuple is `{"module:Class": [...]}`.
"""

import functools
import json
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numba
import numpy as np

Stage = Literal["planning", "play", "erosion", "gameplay", "later"]
"""Opening `continent`; all that the window does by itself; opening `watershed`; what else a game may call in
a tick; and the rest."""

LIST = Path(__file__).with_name("signatures.jsonl")
_types: Any = numba.types


class Signature(NamedTuple):
    module: str
    name: str
    arguments: str  # their descriptions, as JSON

    def kernel(self) -> Any:
        return pkgutil.resolve_name(f"{self.module}:{self.name}")

    def types(self) -> tuple[Any, ...]:
        return tuple(map(_type_of, json.loads(self.arguments)))


def signature_of(function: Callable[..., Any], types: Iterable[Any]) -> Signature:
    return Signature(function.__module__, function.__name__, as_json([_described(each) for each in types]))


@functools.cache
def listed() -> dict[Signature, Stage]:
    """Return every listed signature, in the order of first use, with its stage."""
    rows = map(json.loads, LIST.read_text(encoding="utf-8").splitlines())
    return {Signature(module, name, as_json(arguments)): stage for stage, module, name, arguments in rows}


def of_stages(*stages: Stage) -> list[Signature]:
    return [signature for signature, stage in listed().items() if stage in stages]


def closest_listed(wanted: Signature) -> Signature | None:
    """Return a listed signature that takes the wanted one's arguments.

    A read-only array stands for a writable one, and a float for an integer, since neither changes a result.
    """
    if wanted in listed():
        return wanted
    return next((each for each in listed() if each[:2] == wanted[:2] and joined(each, wanted) == each), None)


def joined(a: Signature, b: Signature) -> Signature | None:
    """Return the narrowest signature that stands for both of one kernel's, or None if there is none."""
    try:
        return a._replace(arguments=as_json(_joined(json.loads(a.arguments), json.loads(b.arguments))))
    except ValueError:
        return None


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _joined(a: Any, b: Any) -> Any:
    match a, b:
        case _ if a == b:
            return a
        case list(), list():
            return [_joined(*pair) for pair in zip(a, b, strict=True)]
        case dict(), dict() if len(a) == len(b) == 1:
            return {_joined(*a, *b): _joined(*a.values(), *b.values())}
        case ("int64", "float64") | ("float64", "int64"):
            return "float64"
        case str(), str() if a.removesuffix(" readonly") == b.removesuffix(" readonly"):
            return max(a, b)
    raise ValueError


def _described(kind: Any) -> Any:
    if isinstance(kind, _types.BaseNamedTuple):
        return {f"{kind.instance_class.__module__}:{kind.instance_class.__name__}": [*map(_described, kind)]}
    if isinstance(kind, _types.BaseTuple):
        return [*map(_described, kind)]
    if not isinstance(kind, _types.Array):
        return str(kind)
    form = f"{kind.ndim} {kind.layout}" + " unaligned" * (not kind.aligned) + " readonly" * (not kind.mutable)
    if not isinstance(kind.dtype, _types.Record):
        return f"{kind.dtype} {form}"
    dtype = kind.dtype.dtype
    fields = [[name, dtype[name].base.str, dtype[name].shape, dtype.fields[name][1]] for name in dtype.names]
    return {f"record {form}": {"fields": fields, "size": dtype.itemsize, "aligned": kind.dtype.aligned}}


def _type_of(description: Any) -> Any:
    if isinstance(description, list):
        return _types.BaseTuple.from_types([*map(_type_of, description)])
    ((text, detail),) = description.items() if isinstance(description, dict) else [(description, None)]
    if isinstance(detail, list):
        return _types.BaseTuple.from_types([*map(_type_of, detail)], pkgutil.resolve_name(text))
    name, *form = text.split()
    item = (
        _types.none if name == "none" else numba.from_dtype(_record(**detail) if detail else np.dtype(name))
    )
    if not form:
        return item
    return _types.Array(
        item, int(form[0]), form[1], readonly="readonly" in form, aligned="unaligned" not in form
    )


def _record(fields: list[Any], size: int, aligned: bool) -> Any:
    names, bases, shapes, offsets = zip(*fields, strict=True)
    formats = [(base, tuple(shape)) for base, shape in zip(bases, shapes, strict=True)]
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    return np.dtype(layout, align=aligned)
