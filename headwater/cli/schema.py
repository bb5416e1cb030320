"""`headwater schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import Plugins


def schema(
    plugin: Plugins = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="The file to write.")] = None,
) -> None:
    """Print the JSON Schema of recipes, for editors."""
    from headwater.world.files import replacing
    from headwater.world.plugging.assembly import load_plugins
    from headwater.world.plugging.schema import recipe_schema
    from headwater.world.sources import SourceFiles

    with (sources := SourceFiles()).recording():
        registry = load_plugins(plugin or ())
    text = json.dumps(recipe_schema(registry), indent=2, allow_nan=False)
    if output:
        sources.add_plugins(registry.plugins.values())
        sources.protect(output)
        with replacing(output) as file:
            file.write(f"{text}\n".encode())
    print(output or text)
