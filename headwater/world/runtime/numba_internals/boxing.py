"""How a kernel hands its results back to Python."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def boxing_without_python() -> Iterator[None]:
    """Make the kernels that are compiled in this block box their results without running any Python.

    numba looks up the class of each array, and builds each named tuple, in Python code whose errors it does
    not check. A Ctrl+C that arrived during the kernel is raised in that code, and crashes the process.
    """
    from numba.core import boxing, pythonapi, types

    def constant(value: object, context: Any) -> Any:
        return context.env_manager.read_const(context.env_manager.add_const(value))

    def box_array(kind: Any, value: Any, context: Any) -> Any:
        api = copy.copy(context.pyapi)
        api.serialize_object, api.unserialize = lambda cls: cls, lambda cls: constant(cls, context)
        return boxing.box_array(kind, value, context._replace(pyapi=api))

    def box_named_tuple(kind: Any, value: Any, context: Any) -> Any:
        cls, items = constant(kind.instance_class, context), boxing.box_tuple(kind, value, context)
        named = context.pyapi.call_method(items, "__new__", (cls, items))  # tuple's, which is written in C
        context.pyapi.decref(items)
        return named

    ours = {types.Array: box_array, types.NamedTuple: box_named_tuple, types.NamedUniTuple: box_named_tuple}  # type: ignore[attr-defined]
    boxers = pythonapi._boxers.functions
    theirs = {kind: boxers[kind] for kind in ours}
    boxers.update(ours)
    try:
        yield
    finally:
        boxers.update(theirs)
