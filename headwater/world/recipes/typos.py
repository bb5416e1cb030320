"""Catch misspelt names in the tables where any name is allowed."""

import difflib
from collections.abc import Collection

from headwater.errors import HeadwaterError, unknown
from headwater.world.fields.graph import Field, walk
from headwater.world.fields.nodes import KINDS
from headwater.world.recipes.settings import Density, Settings

_TYPO = 0.82  # how alike two names must be for an unused one to count as a slip


def refuse_slips(settings: Settings, inherited: Settings, where: str) -> None:
    """A new name that nothing uses, and that is nearly an inherited one, was meant to override that."""
    used = _references([*_formulas(settings).values(), *(band.cliffs for band in settings.terraces.values())])
    for table, names, known in (
        ("fields", set(settings.fields) - used, list(inherited.fields)),
        ("terraces", set(settings.terraces), list(inherited.terraces)),
        (
            "density.terms",
            set((settings.density or Density()).terms),
            list((inherited.density or Density()).terms),
        ),
    ):
        for name in sorted(names - set(known)):
            for meant in difflib.get_close_matches(name.lower(), known, 1, _TYPO):
                raise HeadwaterError(
                    f"{where}: {table}.{name} is new. Did you mean {meant!r}? If not, rename it."
                )


def refuse_unknown_nodes(settings: Settings, nodes: Collection[str], where: str) -> None:
    for name, field in _formulas(settings).items():
        for node in walk([field]):
            if node.kind == "call" and node.value[0] not in nodes:
                fault = unknown("kind of node", node.value[0], [*KINDS, *nodes])
                raise HeadwaterError(f"{where}: {name}: {fault}")


def _formulas(settings: Settings) -> dict[str, Field]:
    density = settings.density or Density()
    tables = {"fields": settings.fields, "density.terms": density.terms, "density.hollows": density.hollows}
    named = {f"{table}.{name}": field for table, fields in tables.items() for name, field in fields.items()}
    return named | {f"stamps.{name}.at": stamp.at for name, stamp in settings.stamps.items()}


def _references(fields: list[Field]) -> set[str]:
    return {field.value for field in walk(fields) if field.kind == "ref"}
