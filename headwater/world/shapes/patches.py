"""A heightmap that was exported and worked on, put back in its place."""

import dataclasses
import warnings
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.formats.sidecar import sidecar_name
from headwater.world.planning.polylines import eased, smoothed
from headwater.world.recipes.settings import MAX_HEIGHT, Number, as_text
from headwater.world.shapes.kinds import Length, Name, Shape

if TYPE_CHECKING:
    from headwater.world.terrain import Terrain

_FEATHER = 2  # cells


@dataclass(frozen=True, eq=False)
class Patch(Shape):
    """Only what the artist changed is applied, so untouched cliffs and later edits stay as they are."""

    file: Annotated[Name, BeforeValidator(as_text)]
    _: KW_ONLY
    falloff: Length = 12.0  # within its rim
    sidecar: Annotated[Name, BeforeValidator(as_text)] | None = None  # by default, the .json beside it
    # These are filled in when it is applied, so that a snapshot needs no file.
    region: tuple[Number, Number, Number, Number] | None = None
    samples: Any = None  # [row, column]: the height, and how much of the say that has

    def plan(self) -> Float64Array:
        return np.reshape(self.region or (0.0, 0.0, 0.0, 0.0), (2, 2))

    def _tidied(self) -> dict[str, Any]:
        if self.samples is None:
            return {}
        samples = np.asarray(self.samples, np.float32)
        sound = samples.ndim == 3 and samples.shape[2] == 2 and min(samples.shape) >= 2 and self.region
        if not (
            sound and (np.abs(samples) <= (MAX_HEIGHT, 1)).all() and (np.diff(self.plan(), axis=0) > 0).all()
        ):
            raise HeadwaterError(f"{self.called}: leave out region and samples, which come from its file")
        return {"samples": samples}


def patch_on(patch: Patch, terrain: "Terrain") -> Patch:
    """With its file read."""
    from headwater.world.shapes.retouching import retouched

    if patch.samples is not None:
        return patch
    path = Path(patch.file)
    beside = Path(patch.sidecar) if patch.sidecar else path.with_name(sidecar_name(path.name))
    (x0, z0, x1, z1), heights, changed = retouched(path, beside, terrain)
    x, z = np.linspace(x0, x1, heights.shape[1]), np.linspace(z0, z1, len(heights))
    if not changed.any():
        warnings.warn(f"{path} is as it was exported, so it changes nothing", HeadwaterWarning, stacklevel=4)
    reach = max(round(_FEATHER * terrain.cell_size / (x[1] - x[0])), 1)
    says = eased(_blurred(_blurred(changed * 1.0, reach) > 0, reach), 0.5, 1.0)
    inward = np.minimum.outer(np.minimum(z - z0, z1 - z), np.minimum(x - x0, x1 - x))
    says *= eased(inward, 0.0, max(patch.falloff, 1e-3))
    north, south, west, east = (*_ends(says.any(axis=1)), *_ends(says.any(axis=0)))
    samples = np.dstack([heights, says])[north : south + 1, west : east + 1]
    return dataclasses.replace(
        patch, file=path.name, sidecar=None, region=(x[west], z[north], x[east], z[south]), samples=samples
    )


def _blurred(plane: np.ndarray, reach: int) -> Float64Array:
    padded = np.pad(plane * 1.0, 2 * reach, "edge")
    return smoothed(smoothed(padded, reach).T, reach).T[2 * reach : -2 * reach, 2 * reach : -2 * reach]


def _ends(used: Any) -> tuple[int, int]:
    """With one to spare on each side."""
    found = np.flatnonzero(used)
    return (max(int(found[0]) - 1, 0), min(int(found[-1]) + 1, used.size - 1)) if found.size else (0, 1)
