"""What a recipe's heightmap, pictures and maps add to its blueprint."""

from typing import Any

from headwater.arrays import Region
from headwater.world.assembly.assets import Assets
from headwater.world.fields.graph import Field, walk
from headwater.world.fields.masks import IMAGE, Mask, key_of
from headwater.world.recipes.typos import formulas_of
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.blueprint import Blueprint


def masks_of(blueprint: Blueprint, assets: Assets, bounds: Region | None, placement: Any) -> dict[str, Mask]:
    """Read the picture of each `image` field in a world's recipe, biomes, layers and rules."""
    settings, masks = blueprint.settings, dict[str, Mask]()
    tables = *blueprint.biomes, *blueprint.layers, *blueprint.catalogue.rules, *settings.terraces.values()
    formulas = [value for table in tables for _, value in table if isinstance(value, Field)]
    for node in walk([*formulas_of(settings).values(), *formulas]):
        if node.kind == "call" and node.value[0] == IMAGE and (key := key_of(node.value[1])) not in masks:
            from headwater.world.importers.images import load_mask

            file, channel, region = (node.value[1][name] for name in ("file", "channel", "region"))
            with error_context("an image field"):
                masks[key] = load_mask(str(assets.path_of(file)), channel, region, bounds, placement)
    return masks


def joined_credits(*credits: str) -> str:
    parts = (" ".join(part.split()) for each in credits for part in each.split(";"))
    return "; ".join(dict.fromkeys(filter(None, parts)))[:2000]
