"""`headwater export`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli import options

_FORMAT_HELP = "glb, gltf, godot, godot-project, png, r16, tif or geojson. By default, the extension's."


def export(
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write; for Godot, the folder.")],
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    region: options.Region = None,
    kind: Annotated[str | None, typer.Option("--format", help=_FORMAT_HELP)] = None,
    engine: Annotated[str | None, typer.Option(help="Fit a heightmap to unity, unreal or terrain3d.")] = None,
    lod: options.Lod = None,
    props: options.Props = None,
    grass: Annotated[
        bool | None, typer.Option(help="Include grass, flowers and pebbles. By default, only for Godot.")
    ] = None,
    instancing: Annotated[bool, typer.Option("--instancing", help="Use EXT_mesh_gpu_instancing.")] = False,
    spacing: options.Spacing = None,
    span: options.HeightRange = None,
    lonlat: Annotated[bool, typer.Option("--lonlat", help="Write GeoJSON in degrees.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Export a region as a scene, a heightmap or GeoJSON."""
    from headwater.world.export.region import export as export_region

    with options.open_world(options.world_factory(world, seed, plugin, overrides, any_ground)) as opened:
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
            lonlat=lonlat,
            force=force,
        )
    print(*done.files, sep="\n")
    if done.settings:
        print(f"\nImport it into {engine} with:")
        for key, value in done.settings.items():
            print(f"  {key}: {value}")
