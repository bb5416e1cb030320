"""The JSON Schema of a recipe, with the shapes and settings of some plugins."""

import contextlib
import inspect
import json
import re
import warnings
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from headwater.world.assembly.registry import Registry
from headwater.world.importers.features import ShapeFile
from headwater.world.recipes import ranges, settings

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum"}
_COMMENTED = re.compile(r"^    (\w+): (?:.*\n(?:        .*\n)*?    [)\]])?.*?  # (.+)$", re.MULTILINE)


def recipe_schema(registry: Registry) -> dict[str, Any]:
    definitions: dict[str, Any] = {}

    def table(cls: type) -> dict[str, Any]:
        try:
            with warnings.catch_warnings(action="ignore"):  # of defaults that JSON cannot hold
                schema = TypeAdapter(cls).json_schema()
        except PydanticUserError:
            return {"type": "object", "properties": {}}
        definitions.update(schema.pop("$defs", {}))
        return _with_descriptions({"additionalProperties": False, **schema}, cls)

    def shape(kind: str, cls: type) -> dict[str, Any]:
        schema = table(cls)
        schema["properties"]["kind"] = {"const": kind}
        return {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": schema}

    root, names = table(settings.Settings), {"type": "array", "items": {"type": "string"}}
    for name in [
        "Density",
        "Erosion",
        "Graph",
        "GroundSettings",
        "HeightmapFile",
        "Rivers",
        "Stamp",
        "Terraces",
    ]:
        _with_descriptions(definitions[name], getattr(settings, name))
    del definitions["HeightmapFile"]["required"]  # a base may name the file
    del definitions["Stamp"]["required"]
    definitions["Stamp"]["properties"]["shapes"] |= {"items": {"$ref": "#/properties/shapes/items"}}
    kinds = [shape(kind, saved.cls) for kind, saved in registry.shapes.items()]
    drawn = {"required": ["kind"], "properties": {"kind": {"enum": list(registry.shapes)}}, "allOf": kinds}
    item = {"type": "object", "if": {"required": ["file"]}, "then": table(ShapeFile), "else": drawn}
    root["properties"] |= {
        "base": {"type": "string", "examples": list(registry.presets), "description": "A preset or a file."},
        "plugins": {"anyOf": [names, {"type": "string"}]},
        "shapes": {"type": "array", "items": item},
        "variants": {"type": "object", "description": "Tables of keys, of which a setting picks one."},
        "more_shapes": {"$ref": "#/properties/shapes"},
        "settings": {"type": "object", "properties": {n: table(cls) for n, cls in registry.settings.items()}},
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Headwater recipe"}
    whole = json.dumps({**root, **head, "$defs": definitions})
    return json.loads(whole, parse_constant=lambda _: None, object_hook=_with_bounds)  # type: ignore[no-any-return]


def _with_bounds(table: dict[str, Any]) -> dict[str, Any]:
    """Let a number be a range, and rename the bounds that pydantic misnames after a validator."""
    if table.get("type") not in ("number", "integer"):
        return table
    ends = {"type": "array", "items": {"type": table["type"]}, "minItems": 2, "maxItems": 2}
    ranged = {"type": [table["type"], "object"], "required": [ranges.KEY], "properties": {ranges.KEY: ends}}
    return {_BOUNDS.get(key, key): value for key, value in table.items()} | ranged


def _with_descriptions(schema: dict[str, Any], cls: type) -> dict[str, Any]:
    """Give each key of a schema the comment beside it in the source as its description."""
    for base in reversed(cls.__mro__):
        with contextlib.suppress(OSError, TypeError):
            for key, comment in _COMMENTED.findall(inspect.getsource(base)):
                schema.get("properties", {}).get(key, {})["description"] = comment
    return schema
