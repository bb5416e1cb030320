"""`headwater export`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import (
    AnyGround,
    HeightRange,
    Lod,
    Overrides,
    Plugins,
    Props,
    Region,
    Seed,
    Spacing,
    WorldName,
    maker,
    open_world,
)


def export(
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write; for Godot, the folder.")],
    world: WorldName = "continent",
    seed: Seed = None,
    plugin: Plugins = None,
    overrides: Overrides = None,
    any_ground: AnyGround = False,
    region: Region = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", help="glb, gltf, godot, png, r16, tif or geojson. By default, the extension."
        ),
    ] = None,
    engine: Annotated[str | None, typer.Option(help="Fit a heightmap to unity, unreal or terrain3d.")] = None,
    lod: Lod = None,
    props: Props = None,
    grass: Annotated[
        bool | None, typer.Option(help="Grass, flowers and pebbles. By default, only for Godot.")
    ] = None,
    instancing: Annotated[bool, typer.Option("--instancing", help="Use EXT_mesh_gpu_instancing.")] = False,
    spacing: Spacing = None,
    span: HeightRange = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write a region for another tool."""
    from headwater.world.export.region import export as export_region

    with open_world(maker(world, seed, plugin, overrides, any_ground)) as opened:
        done = export_region(
            opened,
            output,
            region,
            format=kind,
            engine=engine,
            lod=lod,
            props=props,
            grass=grass,
            instancing=instancing or None,
            spacing=spacing,
            range=span,
            force=force,
        )
    print(*done.files, sep="\n")
    if done.settings:
        print(
            f"\nImport it into {engine} with:",
            *(f"  {key}: {value}" for key, value in done.settings.items()),
            sep="\n",
        )
