"""Hands a kernel's results to Python without running any Python.

numba looks up the class of each array and builds each named tuple in Python code, and does not check for
errors there. A Ctrl+C that arrived during the kernel is raised in that code, and crashes the process.
"""

import contextlib
import copy
import importlib
from collections.abc import Iterator
from typing import Any

from numba.core import pythonapi, types


def _constant(value: object, context: Any) -> Any:
    return context.env_manager.read_const(context.env_manager.add_const(value))


def _box_array(kind: Any, value: Any, context: Any) -> Any:
    from numba.core.boxing import box_array  # a start with nothing to compile does without it

    api = copy.copy(context.pyapi)
    api.serialize_object, api.unserialize = lambda cls: cls, lambda cls: _constant(cls, context)
    return box_array(kind, value, context._replace(pyapi=api))


def _box_named_tuple(kind: Any, value: Any, context: Any) -> Any:
    from numba.core.boxing import box_tuple

    cls, items = _constant(kind.instance_class, context), box_tuple(kind, value, context)
    named = context.pyapi.call_method(items, "__new__", (cls, items))  # tuple's, which is written in C
    context.pyapi.decref(items)
    return named


@contextlib.contextmanager
def boxing_safely() -> Iterator[None]:
    """For what is compiled meanwhile. Hold numba's compiler lock."""
    importlib.import_module("numba.core.boxing")  # which registers numba's own
    boxers = pythonapi._boxers.functions
    ours = {
        types.Array: _box_array,
        types.NamedTuple: _box_named_tuple,  # type: ignore[attr-defined]
        types.NamedUniTuple: _box_named_tuple,  # type: ignore[attr-defined]
    }
    theirs = {kind: boxers[kind] for kind in ours}
    boxers.update(ours)
    try:
        yield
    finally:
        boxers.update(theirs)
