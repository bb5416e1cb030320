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
from headwater.world.formats.sidecar import read_sidecar, sidecar_name
from headwater.world.planning.polylines import eased, smoothed
from headwater.world.recipes.settings import MAX_HEIGHT, HeightmapFile, Number, as_text
from headwater.world.shapes.kinds import Length, Name, Shape

if TYPE_CHECKING:
    from headwater.world.terrain import Terrain

_MOST_SAMPLES = 4097 * 4097
_NOISE = 2.5  # levels by which a sample may differ, and still count as untouched
_FEATHER = 2  # cells


@dataclass(frozen=True, eq=False)
class Patch(Shape):
    """Only what differs from the ground beneath it is applied, so untouched cliffs stay as they are."""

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
    """Read its file, and compare that with the ground."""
    from headwater.world.formats.heights import load_heightmap

    if patch.samples is not None:
        return patch
    path = Path(patch.file)
    beside = Path(patch.sidecar) if patch.sidecar else path.with_name(sidecar_name(path.name))
    if path.is_file() and not beside.is_file():
        raise HeadwaterError(
            f"{path} has no sidecar {beside}, which says where it goes: copy the export's, or give sidecar"
        )
    said = read_sidecar(beside) if path.is_file() else None
    given = HeightmapFile(file=patch.file, missing=-MAX_HEIGHT)
    heights = load_heightmap(given, said)[0].heights
    if said is None or heights.size > _MOST_SAMPLES:
        raise HeadwaterError(f"{path} has {heights.size:,} samples, and a patch may have {_MOST_SAMPLES:,}")
    (x0, z0, x1, z1), (rows, columns) = said.region, heights.shape
    if abs((columns - 1) * (said.size[1] - 1) / ((rows - 1) * max(said.size[0] - 1, 1)) - 1) > 0.02:
        raise HeadwaterError(
            f"{path} is {columns} × {rows}, but was {said.size[0]} × {said.size[1]}: do not crop it"
        )
    x, z = np.linspace(x0, x1, columns), np.linspace(z0, z1, rows)
    before = np.vstack(
        [terrain.sample(x[None], part[:, None]).height for part in np.array_split(z, rows // 256 + 1)]
    )
    if np.isnan(before).all():
        raise HeadwaterError(f"{path} lies outside this world, at {said.region}")
    heights = np.where(heights > -MAX_HEIGHT, heights, np.nan_to_num(before))
    level = abs(said.range[1] - said.range[0]) / 65535 if said.range else 1e-3
    changed = np.abs(heights - before) > _NOISE * level
    if not changed.any():
        warnings.warn(
            f"{path} does not differ from the ground, so it changes nothing", HeadwaterWarning, stacklevel=4
        )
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
