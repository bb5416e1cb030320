"""`headwater sites`."""

import json
import math
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from headwater.cli import options
from headwater.errors import HeadwaterError


def sites(
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    count: Annotated[int, typer.Option(help="The most sites to list.")] = 10,
    radius: Annotated[float, typer.Option(help="Metres of flat ground round each site.")] = 12.0,
    spacing: Annotated[
        float | None, typer.Option(help="The least distance between sites, in metres. By default, 8 radii.")
    ] = None,
    max_slope: Annotated[float, typer.Option(help="The steepest slope across a site, in degrees.")] = 6.0,
    region: options.Region = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="NAME=NUMBER", help="A criterion's weight. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the best places to build."""
    from headwater.world.planners.sites.search import find_sites

    weights = dict(map(_parse_weight, weight or ()))
    with options.open_world(options.world_factory(world, seed, plugin, overrides, any_ground)) as opened:
        found = find_sites(
            opened, count, radius, spacing=spacing, region=region, weights=weights, max_slope=max_slope
        )
    if as_json:
        rows = [asdict(site) for site in found]
        for row in rows:  # JSON has no NaN, which a criterion of no weight may give
            row["parts"] = {name: None if math.isnan(part) else part for name, part in row["parts"].items()}
        print(json.dumps(rows))
    elif found:
        names = ["x", "y", "z", "score", *found[0].parts]
        table = [
            [*(f"{n:.1f}" for n in s.position), *(f"{n:.2f}" for n in (s.score, *s.parts.values()))]
            for s in found
        ]
        widths = [max(map(len, column)) for column in zip(names, *table, strict=True)]
        for line in (names, *table):
            print("  ".join(map(str.rjust, line, widths)))
    else:
        advice = "try a smaller --radius, or a larger --max-slope or --region"
        print(f"There is no site: {advice}.", file=sys.stderr)


def _parse_weight(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise HeadwaterError(f"--weight takes NAME=NUMBER, such as water=2, not {text!r}") from None
