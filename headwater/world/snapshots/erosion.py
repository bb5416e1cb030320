"""Pack and unpack the grids of eroded land."""

from typing import Any

import numpy as np

from headwater.errors import number, whole_number
from headwater.world.recipes.settings import MAX_HEIGHT
from headwater.world.runtime.array_codec import expect
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.erosion.sampling import MAX_CELLS

_GRIDS = {"height": (-2 * MAX_HEIGHT, 2 * MAX_HEIGHT), "flow": (0.0, 1e30), "sediment": (0.0, 4 * MAX_HEIGHT)}


def pack_eroded(land: ErodedLand) -> dict[str, Any]:
    """Return the grids as byte planes of the differences between neighbours' bits, which compress well."""
    packed: dict[str, Any] = {"spacing": land.spacing, "shape": list(land.height.shape)}
    packed |= {"centre": list(land.centre)} if any(land.centre) else {}
    for name in _GRIDS:
        steps = np.diff(getattr(land, name).astype("<f4").view("<i4").ravel(), prepend=np.int32(0))
        packed[name] = steps.astype("<i4").view(np.uint8).reshape(-1, 4).T.tobytes()
    return packed


def unpack_eroded(packed: Any) -> ErodedLand:
    rows, columns = (
        whole_number("a side of the erosion's grid", side, 4, MAX_CELLS) for side in packed["shape"]
    )
    grids = []
    for name, (low, high) in _GRIDS.items():
        planes = np.frombuffer(expect(packed[name], bytes), np.uint8).reshape(4, rows * columns)
        grids.append(
            np.cumsum(planes.T.copy().view("<i4"), dtype=np.int32).view(np.float32).reshape(rows, columns)
        )
        if not ((grids[-1] >= low) & (grids[-1] <= high)).all():
            raise ValueError(f"the erosion's {name} is out of range")
    x, z = (number("the erosion's centre", each) for each in packed.get("centre", (0, 0)))
    return ErodedLand(number("the erosion's spacing", packed["spacing"], 1e-3), *grids, centre=(x, z))
