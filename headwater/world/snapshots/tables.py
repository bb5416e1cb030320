"""Instances of one registered class, as a column for each field."""

import enum
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from headwater.components.packing import read
from headwater.components.transform import Transform
from headwater.errors import HeadwaterError, cause_of
from headwater.world.assembly.saved_type import SavedType
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.snapshots.classes import (
    attribute,
    build_instances,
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
    saved: SavedType, ids: Sequence[int], instances: Sequence[Any], nested: Mapping[str, type]
) -> Iterator[Table]:
    """Yield a table for each set of attributes that the instances have. `nested` classes may be in them."""
    if not has_fields(saved.cls):
        raise HeadwaterError(f"{saved.name!r} cannot be saved: make {saved.cls.__name__} a dataclass")
    codec, groups = Codec({**nested, **reachable(saved.cls)}), dict[tuple[str, ...], list[int]]()
    if have_only_fields(saved.cls, instances):
        groups[fixed_fields(saved.cls) or ()] = list(range(len(instances)))
    else:
        for row, instance in enumerate(instances):
            names = fields_of(instance)
            private = codec.encode_private(instance, names)
            kept = tuple(name for name in names if name in private or not is_private(name))
            groups.setdefault(kept, []).append(row)
    for fields, rows in groups.items():
        chosen, columns = [instances[row] for row in rows], {}
        for field in fields:
            try:
                if saved.cls is Transform:  # its attributes would lend an array each
                    columns[field] = ["stacked", pack_array(np.array([read(t, field) for t in chosen]))]
                else:
                    values = list(map(getattr, chosen, itertools.repeat(attribute(field))))
                    columns[field] = _pack_column(values, codec)
            except (HeadwaterError, AttributeError) as error:
                raise HeadwaterError(f"the field {field!r} of {saved.name!r}: {error}") from None
        yield _table(saved, [ids[row] for row in rows], columns)


def table_of_values(
    saved: SavedType, ids: Sequence[int], instances: Sequence[Any], nested: Mapping[str, type]
) -> Table:
    """Return a table with one column of whole values, for instances with no fields, such as enum members."""
    return _table(
        saved, ids, {_WHOLE: _pack_column(list(instances), Codec({**nested, **reachable(saved.cls)}))}
    )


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
    """Return a table's ids, after checking the keys and the column lengths that every table must have."""
    for key, kind in (("name", str), ("plugin", str), ("version", int), ("ids", bytes), ("columns", dict)):
        expect(table[key], kind)
    ids: list[int] = np.frombuffer(table["ids"], "<i8").tolist()
    for form, content in table["columns"].values():
        if form not in ("plain", "coded", "stacked") or len(ids) != (
            content[1][0] if form == "stacked" else len(expect(content, list))
        ):
            raise ValueError(f"a column of {table['name']!r} does not match its ids")
    return ids


def instances_of(table: Table, saved: SavedType, nested: Mapping[str, type]) -> list[Any]:
    count, version = len(ids_of(table)), table["version"]
    if version > saved.version:
        raise HeadwaterError(
            f"{saved.name!r} was saved at version {version}, but plugin {saved.plugin!r} has only version "
            f"{saved.version}: use a newer one"
        )
    codec = Codec({**nested, **reachable(saved.cls)}, loosely=version < saved.version)
    columns = table["columns"]
    if saved.cls is Transform and all(form == "stacked" for form, _ in columns.values()):
        return Transform.many(*(unpack_array(columns[name][1]) for name in fixed_fields(Transform) or ()))
    try:
        values = [_unpack_column(column, codec) for column in columns.values()]
        if _WHOLE in columns:
            if not all(isinstance(value, saved.cls) for value in values[0]):
                raise HeadwaterError(f"it holds what is no longer a {saved.cls.__name__}")
            return values[0]
        if not has_fields(saved.cls):
            raise HeadwaterError(f"{saved.cls.__name__} no longer has fields")
        rows = zip(*values, strict=True) if values else itertools.repeat((), count)
        if version == saved.version:
            return build_instances(saved.cls, columns, rows)
    except HeadwaterError as error:
        raise HeadwaterError(f"{saved.name!r}, saved at version {version}: {error}. {_ADVICE}") from None
    return [_migrated(dict(zip(columns, row, strict=True)), version, saved) for row in rows]


def only_rows(table: Table, rows: list[int]) -> Table:
    """Return a table with only the given rows, without decoding it."""
    columns = {}
    for field, (form, data) in table["columns"].items():
        chosen = pack_array(unpack_array(data)[rows]) if form == "stacked" else [data[n] for n in rows]
        columns[field] = [form, chosen]
    return {**table, "ids": np.frombuffer(table["ids"], "<i8")[rows].tobytes(), "columns": columns}


def _pack_column(values: list[Any], codec: Codec) -> list[Any]:
    kinds = set(map(type, values))
    if kinds <= SCALARS and (int not in kinds or all(abs(v) < 2**63 for v in values if type(v) is int)):
        return ["plain", values]
    are_arrays = kinds == {np.ndarray} and values[0].size and values[0].ndim
    if are_arrays and len({(v.dtype, v.shape) for v in values}) == 1:
        return ["stacked", pack_array(np.array(values, values[0].dtype))]
    return ["coded", [codec.encode(value) for value in values]]


def _unpack_column(column: list[Any], codec: Codec) -> list[Any]:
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
        return build_instances(saved.cls, fields, [fields.values()])[0]
    except Exception as error:
        raise HeadwaterError(
            f"plugin {saved.plugin!r} cannot migrate {saved.name!r} from version {version}: {cause_of(error)}"
        ) from error
