"""What a player has chosen in the pause menu. It lasts between runs, in a file for each game's title."""

import contextlib
import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import BaseModel, Field, ValidationError

from headwater.errors import HeadwaterError
from headwater.render.console import print_error
from headwater.render.numbered_files import numbered_file
from headwater.world.runtime.files import replacing
from headwater.world.runtime.input_files import read_text


class Preferences(BaseModel):
    """None stands for the game's own choice."""

    quality: Literal["low", "medium", "high"] | None = None
    fov: Annotated[float, Field(ge=1, le=170)] | None = None
    mouse_speed: Annotated[float, Field(gt=0, le=100)] = 1.0
    volume: Annotated[float, Field(ge=0, le=1)] = 0.8
    keys: dict[str, list[str]] = {}  # of the actions that have been rebound


def file_for(title: str) -> Path:
    stem = re.sub(r"\W+", "-", title.lower()).strip("-")[:60]
    return platformdirs.user_config_path("headwater") / f"settings-{stem}.json"


def read_preferences(path: Path) -> Preferences:
    """Read the file, if there is one. One that cannot be used is set aside, and the defaults stand."""
    if not os.path.exists(path):
        return Preferences()
    try:
        return Preferences.model_validate_json(read_text(path, 2**20))
    except (HeadwaterError, ValidationError) as error:
        faults: Any = error.errors() if isinstance(error, ValidationError) else ()
        cause = (
            "; ".join(f"{'.'.join(map(str, each['loc']))} {each['msg']}".strip() for each in faults) or error
        )
        print_error(f"headwater: {path} is not used: {cause}")
    with contextlib.suppress(HeadwaterError, OSError), numbered_file(path) as aside:
        path.replace(aside)
        print_error(f"It is kept as {aside.name}.")
    return Preferences()


def write_preferences(preferences: Preferences, path: Path) -> None:
    with replacing(path) as file:
        file.write(json.dumps(preferences.model_dump(), indent=2).encode() + b"\n")
