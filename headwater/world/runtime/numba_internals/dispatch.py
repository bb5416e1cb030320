"""What a kernel does when it is first called with some types of argument."""

from typing import Any

import numba

from headwater.world.runtime import precompiler, signatures


def use_listed_signatures(dispatcher: Any) -> None:
    """Have a kernel use a listed signature wherever one fits, and leave compiling it to the precompiler."""
    compile_exactly, insert = dispatcher._compile_for_args, dispatcher._insert
    inserted: dict[tuple[int, ...], object] = {}
    aliased: list[object] = []  # numba forgets a type that nothing refers to

    def insert_once(codes: list[int], *rest: object) -> None:
        """A second entry for the same types would make each call ambiguous."""
        if inserted.setdefault(tuple(codes), claim := object()) is claim:
            insert(codes, *rest)

    def compile_for(*arguments: object) -> object:
        types = tuple(map(numba.typeof, arguments))
        wanted = signatures.signature_of(dispatcher.py_func, types)
        if listed := signatures.closest_listed(wanted):
            precompiler.require([listed])
        if listed in (None, wanted):
            return compile_exactly(*arguments)
        entry_point = dispatcher.compile(listed.types())
        aliased.append(types)
        insert_once([each._code for each in types], entry_point, False)
        return entry_point

    dispatcher._compile_for_args, dispatcher._insert = compile_for, insert_once
