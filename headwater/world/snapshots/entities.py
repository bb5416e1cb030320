"""Pack and unpack the entities of a snapshot, and their components."""

import collections
import contextlib
import functools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from headwater.components.crowd import Crowd
from headwater.errors import HeadwaterError, HeadwaterWarning, cause_of, whole_number
from headwater.world.assembly.registry import Registry
from headwater.world.assembly.saved_type import SavedType
from headwater.world.ecs.entities import FIRST_DERIVED_ID, FIRST_STREAMED_ID, Entities
from headwater.world.runtime.array_codec import expect
from headwater.world.snapshots.classes import qualified_names
from headwater.world.snapshots.tables import (
    Table,
    has_fields,
    ids_of,
    instances_of,
    only_rows,
    table_of_values,
    tables_of,
)
from headwater.world.snapshots.values import check_depth
from headwater.world.state import UnclaimedData


def nested_classes(components: Mapping[str, SavedType]) -> dict[str, type]:
    """Return the classes that any saved value may hold: the registered components, by their saved names."""
    return {f"@{name}": saved.cls for name, saved in components.items()}


def pack_entities(
    entities: Entities, registry: Registry, unclaimed: UnclaimedData, cautions: list[str]
) -> dict[str, Any]:
    """Return the document's keys for entities. What has to be left out is added to `cautions`."""
    innate = entities.innate.items()
    stripped = [e for e, own in innate if entities.exists(e) and type(own) not in entities.record(e)]
    components = entities.by_class()
    for entity, own in innate:  # the blueprint makes these again, and only a crowd can have changed
        if components.get(type(own), {}).get(entity) is own and type(own) is not Crowd:
            del components[type(own)][entity]
    components = {kind: held for kind, held in components.items() if held and kind not in registry.unsaved}
    tables = _tables(components, registry, cautions)
    return {
        "entities": _packed_ids(entities.game_ids()),
        "next_entity": entities.next_id,
        "land_entities": {
            "despawned": _packed_ids([e for e, _ in innate if not entities.exists(e)]),
            "shelved": _packed_ids(list(entities.shelved)),
            "stripped": _packed_ids(stripped),
        },
        "components": [*tables, *_unclaimed_tables(unclaimed, entities, components)],
    }


def unpack_entities(
    document: dict[str, Any], entities: Entities, registry: Registry, unclaimed: UnclaimedData
) -> None:
    """Add a document's entities to a world that has only the terrain's own."""
    ids, next_id = _unpacked_ids(document["entities"]), document["next_entity"]
    whole_number("next_entity", next_id, 1, FIRST_DERIVED_ID)
    despawned = _unpacked_ids(document["land_entities"]["despawned"])
    shelved = _unpacked_ids(document["land_entities"]["shelved"])
    stripped = _unpacked_ids(document["land_entities"]["stripped"])
    for group, first, stop in ((ids, 1, next_id), (despawned + shelved, FIRST_DERIVED_ID, FIRST_STREAMED_ID)):
        if group and not (min(group) >= first and max(group) < stop):
            raise ValueError("an entity's id is out of range")
    entities.restore_ids(ids, next_id)
    for entity in despawned + shelved:
        entities.despawn(entity)
    entities.shelved = {entity: {} for entity in shelved}
    for entity in stripped:
        entities.remove(entity, type(entities.innate[entity]))
    components = registry.components
    by_class_name = {name: saved for saved in components.values() for name in qualified_names(saved.cls)}
    for table in expect(document["components"], list):
        owners, names = ids_of(table), [expect(name, str) for name in expect(table.get("class", []), list)]
        candidates = [by_class_name.get(name) for name in names] or [components.get(table["name"])]
        if saved := next(filter(None, candidates), None):
            entities.add_each(saved.cls, owners, instances_of(table, saved, nested_classes(components)))
        elif not any(_is_of(table, kind) for kind in registry.unsaved):
            check_depth(table)
            unclaimed.components.append(table)
    if unclaimed.components:
        deferred = {entity for table in unclaimed.components for entity in ids_of(table)}
        entities.defer(deferred, functools.partial(_claim, unclaimed.components, entities, components))


def _tables(
    components: dict[type, dict[int, Any]], registry: Registry, cautions: list[str]
) -> Iterator[Table]:
    nested, unregistered = nested_classes(registry.components), dict(components)
    for saved in registry.components.values():
        if held := unregistered.pop(saved.cls, None):
            yield from _tables_of_class(saved, held, nested, by_field=True)
    uses = collections.Counter(qualified_names(kind)[0] for kind in unregistered)
    for kind, held in sorted(unregistered.items(), key=lambda item: qualified_names(item[0])):
        names = qualified_names(kind)
        if uses[names[0]] > 1:
            tables, fault = list[Table](), "two classes have that name. Register them with app.add_component"
        else:
            tables, fault = _encodable(SavedType(kind, names[0], "", 1, {}), held, nested)
        yield from (table | {"class": names} for table in tables)
        if fault:
            lost = len(held) - sum(len(ids_of(table)) for table in tables)
            cautions.append(
                f"without {lost:,} of its components of {names[0]}: {fault.rstrip('.')}. "
                "To leave a class out on purpose, use app.add_component(cls, save=False)."
            )


def _tables_of_class(
    saved: SavedType, held: dict[int, Any], nested: Mapping[str, type], by_field: bool
) -> list[Table]:
    """Return one class's tables. What esper filed under a base class is saved whole, to keep its type."""
    exact = {entity: each for entity, each in held.items() if by_field and type(each) is saved.cls}
    whole = {entity: each for entity, each in held.items() if entity not in exact}
    return [
        *(tables_of(saved, list(exact), list(exact.values()), nested) if exact else ()),
        *([table_of_values(saved, list(whole), list(whole.values()), nested)] if whole else ()),
    ]


def _encodable(saved: SavedType, held: dict[int, Any], nested: Mapping[str, type]) -> tuple[list[Table], str]:
    """Return the tables of the components that can be encoded, and the error of the first that cannot."""
    by_field, faults = has_fields(saved.cls), dict[int, str]()
    with contextlib.suppress(HeadwaterError):
        return _tables_of_class(saved, held, nested, by_field), ""
    for entity, component in held.items():
        try:
            _tables_of_class(saved, {entity: component}, nested, by_field)
        except HeadwaterError as error:
            faults[entity] = str(error)
    rest = {entity: component for entity, component in held.items() if entity not in faults}
    return _tables_of_class(saved, rest, nested, by_field), next(iter(faults.values()))


def _unclaimed_tables(
    data: UnclaimedData, entities: Entities, live: dict[type, dict[int, Any]]
) -> Iterator[Table]:
    """Yield the unclaimed tables, less the rows of entities that were despawned or given that class anew."""
    for table in data.components:
        ids, replaced = ids_of(table), {e for kind in live if _is_of(table, kind) for e in live[kind]}
        rows = [n for n, entity in enumerate(ids) if entities.is_deferred(entity) and entity not in replaced]
        if rows:
            yield table if len(rows) == len(ids) else only_rows(table, rows)


def _claim(tables: list[Table], entities: Entities, components: Mapping[str, SavedType], kind: type) -> None:
    """Decode the unclaimed components of a class that the game has just named."""
    if not isinstance(kind, type):
        return
    for table in [table for table in tables if _is_of(table, kind)]:
        unregistered = SavedType(kind, table["name"], "", 1, {})
        saved = next((each for each in components.values() if each.cls is kind), unregistered)
        ids = ids_of(table)
        rows = [row for row, entity in enumerate(ids) if entities.is_deferred(entity)]
        try:
            instances = (
                instances_of(only_rows(table, rows), saved, nested_classes(components)) if rows else []
            )
        except Exception as error:
            message = (
                f"the saved components of {table['name']} do not fit that class: {cause_of(error)} "
                "They are kept, and will be saved again. Register the class to migrate them."
            )
            warnings.warn(message, HeadwaterWarning, stacklevel=2)
            continue
        tables[:] = [other for other in tables if other is not table]
        entities.add_each(kind, [ids[row] for row in rows], instances)


def _is_of(table: Table, kind: type) -> bool:
    """Return whether a table was saved from this class while it was not registered."""
    return not set(table.get("class", ())).isdisjoint(qualified_names(kind))


def _packed_ids(ids: list[int]) -> bytes:
    return np.array(sorted(ids), "<i8").tobytes()


def _unpacked_ids(packed: Any) -> list[int]:
    return np.frombuffer(expect(packed, bytes), "<i8").tolist()  # type: ignore[no-any-return]
