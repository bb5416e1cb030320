"""`headwater new`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headwater.errors import HeadwaterError


def new(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The recipe to write.")] = Path("world.toml"),
    base: Annotated[str, typer.Option(help="The preset that it starts from.")] = "wilds",
) -> None:
    """Write a commented recipe to start from."""
    from headwater.errors import unknown
    from headwater.world.files import replacing
    from headwater.world.plugging.assembly import load_plugins

    file, presets = file if file.suffix else file.with_name(f"{file.name}.toml"), load_plugins(()).presets
    if base.lower() not in presets:
        raise HeadwaterError(unknown("preset", base, presets))
    if file.exists():
        raise HeadwaterError(f"{file} exists already: choose another name")
    text = (Path(__file__).parent / "new_recipe.txt").read_text(encoding="utf-8")
    with replacing(file) as out:
        out.write(text.replace("BASE", json.dumps(base.lower())).encode())
    print(file)
