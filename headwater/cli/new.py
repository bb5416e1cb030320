"""`headwater new`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from headwater.errors import HeadwaterError


def new(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The recipe to write.")] = Path("world.toml"),
) -> None:
    """Write a commented recipe to start from."""
    from headwater.world.runtime.files import replacing

    file = file if file.suffix else file.with_name(f"{file.name}.toml")
    if os.path.exists(file):
        raise HeadwaterError(f"{file} exists already: choose another name")
    with replacing(file) as out:
        out.write((Path(__file__).parent / "new_recipe.txt").read_bytes())
    print(file)
