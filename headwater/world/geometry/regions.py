"""The connected regions of a grid."""

import numpy as np

from headwater.arrays import BoolArray, Int64Array
from headwater.world.runtime.kernels import kernel


@kernel
def label_regions(chosen: BoolArray, columns: int) -> Int64Array:
    """Label the 8-connected regions of a flattened grid's chosen cells from 1. The rest get 0."""
    group, stack, groups = np.zeros(chosen.size, np.int64), np.empty(chosen.size, np.int64), 0
    for first in range(chosen.size):
        if not chosen[first] or group[first]:
            continue
        groups += 1
        group[first], stack[0], depth = groups, first, 1
        while depth:
            depth -= 1
            row, column = divmod(stack[depth], columns)
            for j in range(max(row - 1, 0), min(row + 2, chosen.size // columns)):
                for other in range(j * columns + max(column - 1, 0), j * columns + min(column + 2, columns)):
                    if chosen[other] and not group[other]:
                        group[other], stack[depth] = groups, other
                        depth += 1
    return group
