"""`headwater pack`."""

import collections
import sys
from pathlib import Path
from typing import Annotated

import typer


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
    print(f"From {script.absolute().parent}, players get:")
    kinds = collections.defaultdict[str, list[str]](list)
    for file in packed.game.files:
        kinds[f"{file.parts[0]}/**/*{file.suffix}" if file.parts[1:] else file.name].append(file.as_posix())
    for kind, names in kinds.items():
        print(f"  {kind} ({len(names)} files)" if names[1:] else f"  {names[0]}")
    for file in packed.game.links:
        print(f"{file} is left out, since it links to outside the folder. To pack it, use --include.")
    for each in packed.missing:
        print(
            f"headwater: the game imports {each}, which is not installed, and so not packed", file=sys.stderr
        )
    for file in packed.game.saves:
        print(f"{file} is left out, since the game saves there. To pack it, use --include.")
    for each in packed.unnoticed:
        print(f"headwater: no licence notice was found for {each}: add one to licenses/", file=sys.stderr)
    size = sum(path.lstat().st_size for path in packed.program.parent.rglob("*"))
    print(f"Wrote {packed.program}, in a folder of {size / 1e6:.0f} MB.")
    print(f"Saves go in the player's data folder, under {packed.name!r}.")
