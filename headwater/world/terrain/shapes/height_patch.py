"""A heightmap that was exported and worked on, put back in its place."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.recipes.settings import MAX_HEIGHT, Number, as_text
from headwater.world.terrain.shapes.kinds import Length, Name, Shape


@dataclass(frozen=True, eq=False)
class Patch(Shape):
    """An edited heightmap. Only the artist's changes apply, so untouched cliffs and later edits stay."""

    file: Annotated[Name, BeforeValidator(as_text)]
    _: KW_ONLY
    falloff: Length = 12.0  # within its rim
    sidecar: Annotated[Name, BeforeValidator(as_text)] | None = None  # by default, the .json beside it
    # These are filled in when it is applied, so that a snapshot needs no file.
    region: tuple[Number, Number, Number, Number] | None = None
    samples: Any = None  # [row, column]: the height, and its blend weight

    def plan(self) -> Float64Array:
        return np.reshape(self.region or (0.0, 0.0, 0.0, 0.0), (2, 2))

    def _tidied(self) -> dict[str, Any]:
        if self.samples is None:
            return {}
        samples = np.asarray(self.samples, np.float32)
        valid = samples.ndim == 3 and samples.shape[2] == 2 and min(samples.shape) >= 2 and self.region
        in_range = valid and (np.abs(samples) <= (MAX_HEIGHT, 1)).all()
        if not (in_range and (np.diff(self.plan(), axis=0) > 0).all()):
            raise HeadwaterError(f"{self.error_name}: leave out region and samples, which come from its file")
        return {"samples": samples}
