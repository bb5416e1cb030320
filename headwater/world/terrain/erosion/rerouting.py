"""Move the valleys' flow onto the rivers that were planned in them, which wind from side to side."""

from collections.abc import Iterable

import numpy as np

from headwater.arrays import Float32Array, Float64Array
from headwater.world.runtime.kernels import kernel

_REACH = 150.0  # metres that a river may have wound from the solver's line


def flow_along(flow: Float32Array, spacing: float, courses: Iterable[Float64Array]) -> Float32Array:
    """Return a grid's flow with each course carrying its valley's. The largest rivers must come first."""
    left, carried, middle = flow.copy(), np.zeros_like(flow), (np.array(flow.shape[::-1]) - 1) / 2
    for course in courses:
        _take_over(course / spacing + middle, max(_REACH / spacing, 2.0), spacing * spacing, left, carried)
    return np.maximum(left, carried)


@kernel
def _take_over(
    course: Float64Array, reach: float, least: float, left: Float32Array, carried: Float32Array
) -> None:
    """Gather the largest flow that is `left` near each point of a course, which is in cells."""
    rows, columns = left.shape
    totals, total = np.empty(len(course)), 0.0
    for clearing in (False, True):
        for n in range(len(course)):
            u, v = course[n, 0], course[n, 1]
            near = min(reach, 1.5 + n / 40)  # a brook keeps to its own gully
            for j in range(max(int(v - near), 0), min(int(v + near) + 2, rows)):
                for i in range(max(int(u - near), 0), min(int(u + near) + 2, columns)):
                    if not clearing:
                        total = max(total, left[j, i])
                    elif abs(i - u) < 1 and abs(j - v) < 1:
                        carried[j, i] = max(carried[j, i], totals[n])
                    elif left[j, i] > 0.5 * totals[n]:
                        left[j, i] = least
            totals[n] = totals[n] if clearing else total
