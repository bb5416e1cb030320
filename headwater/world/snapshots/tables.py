"""Instances of one registered class, as a column for each field."""

import enum
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, cause_of
from headwater.world.assembly.saved_type import SavedType
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.snapshots.classes import (
    attribute,
    build,
    fields_of,
    fixed_fields,
    have_only_fields,
    is_private,
    is_record,
    reachable,
)
from headwater.world.snapshots.values import SCALARS, Codec

Table = dict[str, Any]
_WHOLE = "="  # the name of a column of whole values
_ADVICE = "Give it a higher version, and a migration from this one."


def tables_of(
    saved: SavedType, ids: Sequence[int], things: Sequence[Any], others: Mapping[str, type]
) -> Iterator[Table]:
    """One table for each set of attributes that instances have. `others` may be nested in them."""
    if not has_fields(saved.cls):
        raise HeadwaterError(f"{saved.name!r} cannot be saved: make {saved.cls.__name__} a dataclass")
    codec, groups = Codec({**others, **reachable(saved.cls)}), dict[tuple[str, ...], list[int]]()
    if have_only_fields(saved.cls, things):
        groups[fixed_fields(saved.cls) or ()] = list(range(len(things)))
    else:
        for row, thing in enumerate(things):
            names = fields_of(thing)
            private = codec.encode_private(thing, names)
            kept = tuple(name for name in names if name in private or not is_private(name))
            groups.setdefault(kept, []).append(row)
    for fields, rows in groups.items():
        chosen, columns = [things[row] for row in rows], {}
        for field in fields:
            try:
                columns[field] = _packed(
                    list(map(getattr, chosen, itertools.repeat(attribute(field)))), codec
                )
            except (HeadwaterError, AttributeError) as error:
                raise HeadwaterError(f"the field {field!r} of {saved.name!r}: {error}") from None
        yield _table(saved, [ids[row] for row in rows], columns)


def table_of_values(
    saved: SavedType, ids: Sequence[int], things: Sequence[Any], others: Mapping[str, type]
) -> Table:
    """A table with one column of whole values, for things that have no fields, such as enum members."""
    return _table(saved, ids, {_WHOLE: _packed(list(things), Codec({**others, **reachable(saved.cls)}))})


def has_fields(cls: type) -> bool:
    return is_record(cls) and not issubclass(cls, enum.Enum)


def _table(saved: SavedType, ids: Sequence[int], columns: dict[str, Any]) -> Table:
    return {
        "name": saved.name,
        "plugin": saved.plugin,
        "version": saved.version,
        "ids": np.array(ids, "<i8").tobytes(),
        "columns": columns,
    }


def ids_of(table: Table) -> list[int]:
    """It also checks what every table must have."""
    for key, kind in (("name", str), ("plugin", str), ("version", int), ("ids", bytes), ("columns", dict)):
        expect(table[key], kind)
    ids: list[int] = np.frombuffer(table["ids"], "<i8").tolist()
    for form, content in table["columns"].values():
        if form not in ("plain", "coded", "stacked") or len(ids) != (
            content[1][0] if form == "stacked" else len(expect(content, list))
        ):
            raise ValueError(f"a column of {table['name']!r} does not match its ids")
    return ids


def instances_of(table: Table, saved: SavedType, others: Mapping[str, type]) -> list[Any]:
    count, version = len(ids_of(table)), table["version"]
    if version > saved.version:
        raise HeadwaterError(
            f"{saved.name!r} was saved at version {version}, but plugin {saved.plugin!r} has only version "
            f"{saved.version}: use a newer one"
        )
    codec, columns = (
        Codec({**others, **reachable(saved.cls)}, loosely=version < saved.version),
        table["columns"],
    )
    if saved.cls is Transform and all(form == "stacked" for form, _ in columns.values()):
        return Transform.many(*(unpack_array(columns[name][1]) for name in fixed_fields(Transform) or ()))
    try:
        values = [_unpacked(column, codec) for column in columns.values()]
        if _WHOLE in columns:
            if not all(isinstance(value, saved.cls) for value in values[0]):
                raise HeadwaterError(f"it holds what is no longer a {saved.cls.__name__}")
            return values[0]
        if not has_fields(saved.cls):
            raise HeadwaterError(f"{saved.cls.__name__} no longer has fields")
        rows = zip(*values, strict=True) if values else itertools.repeat((), count)
        if version == saved.version:
            return build(saved.cls, columns, rows)
    except HeadwaterError as error:
        raise HeadwaterError(f"{saved.name!r}, saved at version {version}: {error}. {_ADVICE}") from None
    return [_migrated(dict(zip(columns, row, strict=True)), version, saved) for row in rows]


def only_rows(table: Table, rows: list[int]) -> Table:
    """Of a table that is not decoded."""
    columns = {
        field: [
            form,
            pack_array(unpack_array(content)[rows]) if form == "stacked" else [content[n] for n in rows],
        ]
        for field, (form, content) in table["columns"].items()
    }
    return {**table, "ids": np.frombuffer(table["ids"], "<i8")[rows].tobytes(), "columns": columns}


def _packed(values: list[Any], codec: Codec) -> list[Any]:
    kinds = set(map(type, values))
    if kinds <= SCALARS and (int not in kinds or all(abs(v) < 2**63 for v in values if type(v) is int)):
        return ["plain", values]
    if (
        kinds == {np.ndarray}
        and values[0].size
        and values[0].ndim
        and len({(v.dtype, v.shape) for v in values}) == 1
    ):
        return ["stacked", pack_array(np.array(values, values[0].dtype))]
    return ["coded", [codec.encode(value) for value in values]]


def _unpacked(column: list[Any], codec: Codec) -> list[Any]:
    form, content = column
    if form == "stacked":
        return [row.copy() for row in unpack_array(content)]
    if form == "plain" and set(map(type, content)) <= SCALARS:
        return content  # type: ignore[no-any-return]
    return [codec.decode(value) for value in content]


def _migrated(fields: dict[str, Any], version: int, saved: SavedType) -> Any:
    try:
        for older in range(version, saved.version):
            if older not in saved.migrations:
                raise HeadwaterError(f"it has no migration from version {older}")
            fields = saved.migrations[older](fields)
            if not isinstance(fields, dict):
                raise HeadwaterError(
                    f"the migration from version {older} must return a dict, not {fields!r:.60}"
                )
        return build(saved.cls, fields, [fields.values()])[0]
    except Exception as error:
        raise HeadwaterError(
            f"plugin {saved.plugin!r} cannot migrate {saved.name!r} from version {version}: {cause_of(error)}"
        ) from error
