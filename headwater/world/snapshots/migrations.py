"""Migrations of a snapshot's document from each format to the next."""

from typing import Any


def upgraded(document: dict[str, Any], version: int) -> dict[str, Any]:
    """Return a document of format `version` in the current format."""
    if version < 1:
        raise ValueError(f"there is no format {version}")
    for upgrade in _UPGRADES[version - 1 :]:
        document = upgrade(document)
    return document


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Upgrade format 1, which recorded only heights, and no changes to the terrain's own entities."""
    return document | {
        "fingerprint": {"heights": document["fingerprint"]},
        "land_entities": {"despawned": b"", "shelved": b"", "stripped": b""},
    }


_UPGRADES = (_from_format_1,)
