"""Pack and unpack shapes, as a table for each kind."""

from collections.abc import Mapping
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.assembly.saved_type import SavedType
from headwater.world.runtime.array_codec import expect
from headwater.world.snapshots.tables import Table, ids_of, instances_of, tables_of


def pack_shapes(shapes: Mapping[int, Any], classes: Mapping[str, SavedType]) -> list[Table]:
    tables = list[Table]()
    for saved in classes.values():
        if ids := [n for n, shape in shapes.items() if type(shape) is saved.cls]:
            tables.extend(tables_of(saved, ids, [shapes[n] for n in ids], {}))
    return tables


def unpack_shapes(tables: Any, classes: Mapping[str, SavedType]) -> dict[int, Any]:
    """Return the shapes by id, in order."""
    shapes: dict[int, Any] = {}
    for table in expect(tables, list):
        require_plugin("shape", table["name"], table["plugin"], classes)
        shapes.update(zip(ids_of(table), instances_of(table, classes[table["name"]], {}), strict=True))
    return dict(sorted(shapes.items()))


def require_plugin(kind: str, name: str, plugin: str, registered: Mapping[str, Any]) -> None:
    if name not in registered:
        raise HeadwaterError(
            f"its ground is shaped by the {kind} {name!r} of plugin {plugin!r}, which is absent. "
            "Install that plugin, or pass it with plugins= or --plugin."
        )
