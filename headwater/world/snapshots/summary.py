"""Describe a snapshot without running any plugin or building any ground."""

import collections
import json
from pathlib import Path
from typing import Any

from headwater.world.ecs.schedule import STEPS_PER_SECOND
from headwater.world.snapshots import container
from headwater.world.snapshots.loading import load_errors
from headwater.world.snapshots.tables import ids_of
from headwater.world.snapshots.values import Codec


def summarise(path: Path) -> dict[str, Any]:
    with load_errors(path):
        document = container.read(path)
        blueprint, counts = document["land"], collections.Counter[tuple[str, str, int]]()
        for table in document["components"]:
            counts[table["name"], table["plugin"], table["version"]] += len(ids_of(table))
        waters = collections.Counter(water["kind"] for water in blueprint["plan"]["waters"])
        edits, planners = document["edits"], (blueprint.get("provinces") or {}).get("planners", {})
        shapes = *blueprint["shapes"], *edits["things"]
        summary = {
            "format": document["format"],
            "written_by": document["written_by"],
            "bytes": path.stat().st_size,
            "seed": Codec().decode(blueprint["seed"]),
            "cells": blueprint["settings"]["cells"],
            "cell_size": blueprint["settings"]["cell_size"],
            "rivers": waters["stream"],
            "lakes": waters["pond"],
            **({"provinces": len(document["records"])} if "records" in document else {}),
            "shapes": sum(len(ids_of(table)) for table in blueprint["shapes"]),
            "edits": len(edits["readings"]) - sum(map(len, edits["undone"])),
            "biomes": [biome["name"] for biome in blueprint["biomes"]],
            "time": document["steps"] / STEPS_PER_SECOND,
            "plugins": document["plugins"],
            "ground_needs": sorted(
                {*blueprint["calls"].values(), *planners.values(), *(table["plugin"] for table in shapes)}
            ),
            "entities": len(document["entities"]) // 8,
            "removed_props": len(document["removed_props"]) // 8,
            "streams": list(document["streams"]),
            "resources": [table["name"] for table in document["resources"]],
            "components": [
                {"name": name, "plugin": plugin, "version": version, "count": count}
                for (name, plugin, version), count in counts.items()
            ],
        }
        json.dumps(summary, allow_nan=False)  # only a malformed document holds anything else
        return summary
