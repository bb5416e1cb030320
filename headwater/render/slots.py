"""The scene's table, which has a slot for each drawn chunk, and the kernels that update and cull it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import BoolArray, Float32Array, Float64Array, Int64Array
from headwater.components.chunk import ChunkColumns
from headwater.world.geometry.view import box_in_frustum
from headwater.world.runtime.kernels import brief_kernel

DISSOLVE = 0.4
"""The seconds that a dissolve takes."""
UNLOAD, LOAD_NOW, LOAD_LATER = 1, 2, 3
"""The actions that a slot may need: free it; load it now; load it when there is time."""

SLOT = np.dtype(
    [
        ("used", "?"),
        ("loaded", "?"),
        ("row", "i8"),  # of the chunk table; 0 once it is dissolving away
        ("plantings", "i8"),
        ("origin", "f8", 3),
        ("level", "f8"),
        ("box", "f8", 6),
        ("distance", "f8"),
        ("floor", "f8"),
        ("times", "f8", 2),  # when it was hidden, and when it was shown
        ("shows", "f8", 2),  # the range of the dither that it is drawn for
        ("ground", "i8", 5),  # the first index, the ends of plain ground, rock and skirts; the first vertex
        ("water", "i8", 3),  # the first index, the end, and the first vertex
        ("props", "i8", 2),
    ],
    align=True,
)


@brief_kernel
def advance_slots(
    slots: NDArray[Any], chunks: ChunkColumns, eye: Float64Array, now: float, still: bool
) -> tuple[Float32Array, Int64Array]:
    """Advance the dissolves. Return what `ground_vertex.glsl` reads of each slot, and each one's action."""
    transforms = np.zeros((len(slots), 8), np.float32)
    actions, dissolving = np.zeros(len(slots), np.int64), False
    for n in range(len(slots)):
        slot = slots[n]
        for end in range(2 if slot.used else 0):
            if still and slot.times[end] < math.inf:
                slot.times[end] = -math.inf
            slot.shows[end] = min(max((now - slot.times[end]) / DISSOLVE, 0.0), 1.0)
        if slot.used:
            dissolving |= 0 < slot.shows[1] - slot.shows[0] < 1 or (slot.shows[1] == 0)
            actions[n] = UNLOAD if slot.shows[0] == 1 else 0
    for n in range(len(slots)):
        slot = slots[n]
        if slot.row:
            # While old neighbours still show in part, a skirt must hide the gaps to those too.
            slot.floor = min(chunks.skirt_floor[slot.row], slot.floor if dissolving else math.inf)
            slot.distance = chunks.distance[slot.row]
            actions[n] = 0 if slot.loaded else LOAD_NOW if chunks.visible[slot.row] or still else LOAD_LATER
        # The subtraction is in float64, so the GPU only ever sees small numbers near the eye.
        for axis in range(3):
            transforms[n, axis] = slot.origin[axis] - eye[axis]
        transforms[n, 3], transforms[n, 6] = slot.floor - slot.origin[1], slot.level
        transforms[n, 4], transforms[n, 5] = slot.shows[0], slot.shows[1]
    return transforms, actions


@brief_kernel
def cull_slots(slots: NDArray[Any], planes: Float64Array, margin: float, visible: BoolArray) -> Float64Array:
    """Return the distance of each loaded slot that is inside the planes, give or take `margin`; else inf.

    If `visible` is not empty, it decides for the slots that have a row of the chunk table.
    """
    distances = np.full(len(slots), math.inf)
    for n in range(len(slots)):
        slot = slots[n]
        if slot.loaded and (
            visible[slot.row] if slot.row and visible.size else box_in_frustum(slot.box, planes, margin)
        ):
            distances[n] = slot.distance
    return distances
