"""`headwater pack`."""

import collections
import sys
from pathlib import Path
from typing import Annotated

import typer

_MOST_SHOWN = 40


def pack(
    script: Annotated[Path, typer.Argument(metavar="GAME.PY", help="The script that starts the game.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="Where to make its folder.")] = Path("dist"),
    name: Annotated[
        str | None, typer.Option(help="The name of the program and of its saves' folder.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Leave out these files. Repeatable.")
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Pack files that would be left out. Repeatable."),
    ] = None,
    module: Annotated[
        list[str] | None, typer.Option(help="Bundle a module that the game imports by name. Repeatable.")
    ] = None,
) -> None:
    """Make a game into a folder that runs with no Python."""
    from headwater.cli.progress import compile_progress
    from headwater.packing.pack import pack_game

    with compile_progress():
        packed = pack_game(script, output, name, exclude or (), include or (), module or ())
    tops = collections.Counter(file.parts[0] + "/" * (len(file.parts) > 1) for file in packed.game.files)
    print(f"From {script.absolute().parent}, players get:")
    for top, count in list(tops.items())[:_MOST_SHOWN]:
        print(f"  {top}" + f" ({count} files)" * (count > 1))
    if len(tops) > _MOST_SHOWN:
        print(f"  and {len(tops) - _MOST_SHOWN} more")
    for file in packed.game.saves:
        print(f"{file} is left out, since the game saves there. To pack it, use --include.")
    for each in packed.unnoticed:
        print(f"headwater: no licence notice was found for {each}: add one to licenses/", file=sys.stderr)
    size = sum(path.lstat().st_size for path in packed.program.parent.rglob("*"))
    print(f"Wrote {packed.program}, in a folder of {size / 1e6:.0f} MB.")
    print(f"Saves go in the player's data folder, under {packed.name!r}.")
