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
    from headwater.world.assembly.builder import load_plugins
    from headwater.world.assembly.schema import recipe_schema
    from headwater.world.recipes.source_files import SourceFiles
    from headwater.world.runtime.files import replacing

    with (sources := SourceFiles()).recording():
        registry = load_plugins(plugin or ())
    text = json.dumps(recipe_schema(registry), indent=2, allow_nan=False)
    if output:
        sources.add_plugins(registry.plugins.values())
        sources.protect(output)
        with replacing(output) as file:
            file.write(f"{text}\n".encode())
    print(output or text)
