"""`headwater map`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli import options
from headwater.errors import HeadwaterError


def map_command(
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The picture to write: .png, .jpg, .webp or .svg.")
    ] = None,
    region: options.Region = None,
    size: Annotated[int, typer.Option(min=64, max=8192, help="Pixels along the longer side.")] = 1400,
    layer: Annotated[
        str,
        typer.Option(help="Colour by height, biome, moisture, temperature, sites, flow or sediment."),
    ] = "height",
    svg: Annotated[
        bool, typer.Option("--svg", help="Write an SVG sheet with empty layers to draw shapes on.")
    ] = False,
    underlay: Annotated[
        Path | None, typer.Option(help="A picture to put on the sheet instead of the map.")
    ] = None,
    watch: options.Watching = False,
) -> None:
    """Draw a hill-shaded map. It needs no GL."""
    from PIL import Image

    from headwater.arrays import as_region
    from headwater.world.maps.chart import draw_chart, map_region
    from headwater.world.maps.layers import check_layer
    from headwater.world.maps.legend import annotate
    from headwater.world.maps.sheet import read_underlay, sheet
    from headwater.world.planners.sites.search import Screening
    from headwater.world.recipes.source_files import SourceFiles
    from headwater.world.runtime.files import picture_format, replacing, write_picture
    from headwater.world.terrain.shapes.height_patch import Patch
    from headwater.world.terrain.shapes.volumes import Volume

    path = output or Path("map.svg" if svg or underlay else "map.png")
    is_sheet, layer = path.suffix.lower() == ".svg", check_layer(layer)
    if is_sheet:
        _check_sheet(path, watch)
    elif svg or underlay:
        raise HeadwaterError(f"--svg and --underlay write an .svg file, but -o is {path}")
    else:
        picture_format(path)

    def draw() -> None:
        picture = underlay and read_underlay(underlay)
        with options.open_world(options.world_factory(world, seed, plugin, overrides, any_ground)) as opened:
            opened.resource(SourceFiles).protect(path)
            terrain = opened.terrain
            shapes = opened.registry.shapes
            kinds = [kind for kind, saved in shapes.items() if not issubclass(saved.cls, Volume | Patch)]
            drawn = map_region(terrain, as_region(region) if region else None)
            if not picture:
                scores = Screening(opened, drawn, 12.0, 6.0, None).chart if layer == "sites" else None
                pixels = annotate(*draw_chart(terrain, drawn, size, layer, scores), drawn, terrain)
        if is_sheet:
            with replacing(path) as file:
                file.write(sheet(picture or Image.fromarray(pixels), drawn, kinds, stretch=bool(region)))
        else:
            write_picture(path, pixels)
        print(path, flush=True)

    _keep_drawing(draw) if watch else draw()


def _check_sheet(path: Path, watch: bool) -> None:
    if watch:
        raise HeadwaterError("--watch would write over what is drawn on the sheet: watch a .png")
    if os.path.exists(path):
        raise HeadwaterError(
            f"{path} exists, and may have been drawn on: delete it, or choose another name with -o"
        )


def _keep_drawing(draw: Callable[[], None]) -> None:
    from headwater.world.runtime.file_watcher import Watch

    with Watch(draw) as watch:
        watch()
        print("Watching for saves. Ctrl+C stops.", file=sys.stderr, flush=True)
        while True:
            if watch.is_stale(timeout=0.5):  # on Windows, Ctrl+C cannot end a wait
                try:
                    watch()
                except HeadwaterError as error:
                    print(f"headwater: {error}\nThe last good map is kept.", file=sys.stderr, flush=True)
