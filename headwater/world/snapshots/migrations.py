"""Migrations of a snapshot's document from each format to the next."""

from typing import Any


def upgraded(document: dict[str, Any], version: int) -> dict[str, Any]:
    """A document of that format, in the current one."""
    if version < 1:
        raise ValueError(f"there is no format {version}")
    for upgrade in _UPGRADES[version - 1 :]:
        document = upgrade(document)
    return document


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 recorded only heights, and nothing of what a game had done to the land's own entities."""
    return document | {
        "fingerprint": {"heights": document["fingerprint"]},
        "land_entities": {"despawned": b"", "shelved": b"", "stripped": b""},
    }


_UPGRADES = (_from_format_1,)
