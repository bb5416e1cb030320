"""`headwater map`."""

from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import AnyGround, Picture, Plugins, Seed, WorldName, open_world


def map_command(
    world: WorldName = "continent",
    seed: Seed = None,
    plugin: Plugins = None,
    any_ground: AnyGround = False,
    output: Picture = Path("map.png"),
    region: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X0 Z0 X1 Z1", help="The part to draw. By default, all of it."),
    ] = None,
    size: Annotated[int, typer.Option(min=64, max=8192, help="Pixels along the longer side.")] = 1400,
    layer: Annotated[
        str, typer.Option(help="What to colour by: height, biome, moisture or temperature.")
    ] = "height",
) -> None:
    """Draw a hill-shaded map. It needs no GL."""
    from headwater.arrays import as_region
    from headwater.world.files import picture_format, write_picture
    from headwater.world.maps.chart import draw_chart, map_region
    from headwater.world.maps.layers import check_layer
    from headwater.world.maps.legend import annotate

    picture_format(output)
    layer = check_layer(layer)
    with open_world(world, seed, plugin, any_ground=any_ground) as opened:
        terrain = opened.terrain
        drawn = map_region(terrain, as_region(region) if region else None)
        write_picture(output, annotate(*draw_chart(terrain, drawn, size, layer), drawn, terrain.start))
    print(output)
