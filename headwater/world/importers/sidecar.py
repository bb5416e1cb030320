"""The JSON file beside an exported heightmap, which says where it lies and what its values mean."""

import json
import os
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field

from headwater.errors import HeadwaterError
from headwater.world.recipes.settings import Box, Count, Height, Spacing, Table, validating
from headwater.world.runtime.input_files import error_context, read_text

ORIENTATION = "the first row is north (least z), and the first column is west (least x)"
_MAX_BYTES = 2**24


class Sidecar(Table):
    model_config = ConfigDict(extra="ignore")

    heightmap: str = ""
    size: tuple[Count, Count]
    region: Box
    spacing: tuple[Spacing, Spacing]
    range: tuple[Height, Height] | None = None  # None if the values are metres
    byte_order: Literal["little", "big"] | None = None
    masks: dict[str, str] = Field(default_factory=dict)  # the file of each layer
    credit: str = ""
    original: str | None = None  # the file of a copy, to tell an artist's changes by


def sidecar_name(heightmap: str) -> str:
    return f"{heightmap.rpartition('.')[0] or heightmap}.json"


def sidecar_of(heightmap: Path) -> Sidecar | None:
    """Return a heightmap's sidecar, or None if there is none or the file of that name is another tool's."""
    path = heightmap.with_name(sidecar_name(heightmap.name))
    is_ours = os.path.isfile(path) and '"orientation"' in read_text(path, _MAX_BYTES)
    sidecar = read_sidecar(path) if is_ours else None
    # A file that an artist converted shares the sidecar. An earlier export under this stem has lost its own.
    was_exported = os.path.isfile(heightmap.with_suffix(f".original{heightmap.suffix}"))
    is_other = sidecar and Path(sidecar.heightmap).suffix != heightmap.suffix
    return None if was_exported and is_other else sidecar


def sidecar_of_mask(mask: Path) -> Sidecar | None:
    """Return the sidecar that lists a mask such as `a.rock.png`, or else the mask's own."""
    sidecar = sidecar_of(mask.with_suffix("")) if "." in mask.stem else None
    return sidecar if sidecar and mask.name in sidecar.masks.values() else sidecar_of(mask)


def read_sidecar(path: Path) -> Sidecar:
    try:
        document = json.loads(read_text(path, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise HeadwaterError(f"{path} is not valid JSON: {error}") from None
    with error_context(path), validating(Sidecar, "the sidecar"):
        return Sidecar.model_validate(document)
