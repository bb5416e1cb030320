"""Catch misspelt names in the tables where any name is allowed."""

import difflib
from collections.abc import Collection

from headwater.errors import HeadwaterError, unknown
from headwater.world.fields.graph import Field, walk
from headwater.world.fields.masks import IMAGE
from headwater.world.fields.nodes import KINDS
from headwater.world.recipes.settings import Density, Settings

_MIN_SIMILARITY = 0.82  # how alike two names must be for an unused one to count as a typo


def refuse_typos(settings: Settings, inherited: Settings, where: str) -> None:
    """Raise an error for a new, unused name that is nearly an inherited one: it was meant to override it."""
    used = _references(
        [*formulas_of(settings).values(), *(band.cliffs for band in settings.terraces.values())]
    )
    density, inherited_density = settings.density or Density(), inherited.density or Density()
    for table, names, old_names in (
        ("fields", set(settings.fields) - used, list(inherited.fields)),
        ("terraces", set(settings.terraces), list(inherited.terraces)),
        ("density.terms", set(density.terms), list(inherited_density.terms)),
    ):
        for name in sorted(names - set(old_names)):
            for meant in difflib.get_close_matches(name.lower(), old_names, 1, _MIN_SIMILARITY):
                hint = f"Did you mean {meant!r}? If not, rename it."
                raise HeadwaterError(f"{where}: {table}.{name} is new. {hint}")


def refuse_unknown_nodes(settings: Settings, nodes: Collection[str], where: str) -> None:
    for name, field in formulas_of(settings).items():
        for node in walk([field]):
            if node.kind == "call" and node.value[0] not in (*nodes, IMAGE):
                fault = unknown("kind of node", node.value[0], [*KINDS, *nodes])
                raise HeadwaterError(f"{where}: {name}: {fault}")


def formulas_of(settings: Settings) -> dict[str, Field]:
    density = settings.density or Density()
    tables = {"fields": settings.fields, "density.terms": density.terms, "density.hollows": density.hollows}
    named = {f"{table}.{name}": field for table, fields in tables.items() for name, field in fields.items()}
    named |= {f"erosion.{key}": value for key, value in settings.erosion or () if isinstance(value, Field)}
    return named | {f"stamps.{name}.at": stamp.at for name, stamp in settings.stamps.items()}


def _references(fields: list[Field]) -> set[str]:
    return {field.value for field in walk(fields) if field.kind == "ref"}
