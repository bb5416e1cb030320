"""`headwater bake`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli import options


def bake(
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to fill.")],
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    region: options.Region = None,
    kind: Annotated[str, typer.Option("--format", help="png, r16, tif, glb or godot.")] = "png",
    tile_size: Annotated[int, typer.Option(help="Sample steps, or cells, along a tile's side.")] = 512,
    spacing: options.Spacing = None,
    span: options.HeightRange = None,
    lod: options.Lod = None,
    props: options.Props = None,
    grass: Annotated[bool, typer.Option("--grass", help="Include grass, flowers and pebbles.")] = False,
    workers: Annotated[int | None, typer.Option(help="Processes. By default, one for each core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace Godot tiles of another world.")] = False,
) -> None:
    """Write a whole world as tiles. Run it again to resume after an interruption."""
    from rich.console import Console
    from rich.filesize import decimal
    from rich.progress import MofNCompleteColumn, Progress

    from headwater.world.export import bake

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))

    def show(done: int, total: int, size: int) -> None:
        if not bar.tasks:
            tiles = f"{total:,} tile{'s' * (total != 1)}"
            print(f"{tiles}, about {decimal(size)}; {done:,} done already.", file=sys.stderr)
            bar.add_task("Baking", total=total, completed=done)
            bar.start()
        bar.update(bar.tasks[0].id, completed=done)

    with options.open_world(options.world_factory(world, seed, plugin, overrides, any_ground)) as opened:
        try:
            manifest = bake.bake(
                opened,
                output,
                region,
                format=kind,
                tile_size=tile_size,
                spacing=spacing,
                range=span,
                lod=lod,
                props=props,
                grass=grass or None,
                workers=workers,
                scheduler=scheduler,
                progress=show,
                force=force,
            )
        finally:
            if bar.tasks:
                bar.stop()
    print(manifest)
