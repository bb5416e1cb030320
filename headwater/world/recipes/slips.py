"""Catch misspelt names in the tables where any name is allowed."""

import difflib

from headwater.errors import HeadwaterError
from headwater.world.fields.graph import Field
from headwater.world.recipes.settings import Settings

_TYPO = 0.82  # how alike two names must be for an unused one to count as a slip


def refuse_slips(settings: Settings, inherited: Settings, where: str) -> None:
    """A new name that nothing uses, and that is nearly an inherited one, was meant to override that."""
    used = _references([*settings.fields.values(), *(band.cliffs for band in settings.terraces.values())])
    for table, names, known in (
        ("fields", set(settings.fields) - used, list(inherited.fields)),
        ("terraces", set(settings.terraces), list(inherited.terraces)),
    ):
        for name in sorted(names - set(known)):
            for meant in difflib.get_close_matches(name.lower(), known, 1, _TYPO):
                raise HeadwaterError(
                    f"{where}: {table}.{name} is new. Did you mean {meant!r}? If not, rename it."
                )


def _references(fields: list[Field]) -> set[str]:
    seen = set(fields)
    for field in fields:
        fields.extend(set(field.inputs) - seen)
        seen.update(field.inputs)
    return {field.value for field in fields if field.kind == "ref"}
