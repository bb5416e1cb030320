"""Let a kernel read an array by its address, for when there are too many arrays to pass."""

from typing import Any

import numba
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def array_at(_: Any, address: Any = None, shape: Any = None, dtype: Any = None) -> Any:
    """Return a C-contiguous array over memory that the caller keeps alive.

    `numba.carray` does the same, but not in a routine that has no reference counting.
    """
    kind = numba.types.Array(dtype.dtype, len(shape), "C")

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        sides = [builder.extract_value(arguments[1], axis) for axis in range(kind.ndim)]
        strides = [context.get_constant(numba.intp, context.get_abi_sizeof(element))]
        for side in sides[:0:-1]:
            strides.insert(0, builder.mul(side, strides[0]))
        data = builder.inttoptr(arguments[0], element.as_pointer())
        context.populate_array(
            array, data=data, shape=sides, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(numba.int64, numba.types.UniTuple(numba.int64, len(shape)), dtype), build
