"""A hash of a world's gameplay state, for peers in lockstep to compare."""

import hashlib
from typing import Any

import msgpack

from headwater.world.recipes.settings import Settings
from headwater.world.snapshots.saving import pack_gameplay
from headwater.world.snapshots.tables import Table
from headwater.world.state import WorldState

_OF_THE_MACHINE = {
    "headwater.camera": {"viewport", "pixel_ratio", "head", "eye", "fov"},
    "headwater.viewer": {"distance", "cell_pixels", "plants"},
}
"""The fields that follow the window, the quality and the frame rate, and that gameplay never reads."""


def checksum_of(state: WorldState) -> str:
    document = pack_gameplay(state, [])
    for key in ("components", "resources"):
        document[key] = sorted(map(_canonical_table, document[key]))
    document["streams"] = sorted(document["streams"].items())
    return hashlib.sha256(_packed([repr(state.terrain.parts[Settings].seed), document])).hexdigest()


def _canonical_table(table: Table) -> bytes:
    left_out = _OF_THE_MACHINE.get(table["name"], ())
    columns = [
        [name, [_canonical(value) for value in data] if form == "coded" else data]
        for name, (form, data) in sorted(table["columns"].items())
        if name not in left_out
    ]
    return _packed([table.get("class", [table["name"]])[-1], table["ids"], columns])


def _canonical(value: Any) -> Any:
    """Sort an encoded value's sets, whose order differs from one process to the next."""
    if type(value) is dict:
        return {name: _canonical(part) for name, part in value.items()}
    if type(value) is not list:
        return value
    parts = [_canonical(part) for part in value]
    return sorted(map(_packed, parts)) if value[:1] in (["set"], ["frozenset"]) else parts


def _packed(value: Any) -> bytes:
    return msgpack.packb(value, unicode_errors="surrogatepass")  # type: ignore[no-any-return]
