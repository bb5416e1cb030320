"""Entities and their components, stored in an esper world.

esper's functions cannot choose an id, and any change rebuilds all of its cached queries. So this module,
and no other, works on esper's tables directly. Plain `esper` calls in `Entities.active` see the same data.
"""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper

from headwater.errors import HeadwaterError

FIRST_DERIVED_ID = 2**48
"""Game entities come before it. Then come the recipe's water and landmarks, those of edits, and last of all
chunks and the like, so that streaming changes no other id."""
MOST_EDITS = 2**32
FIRST_EDITED_ID = FIRST_DERIVED_ID + 2**32
FIRST_STREAMED_ID = FIRST_EDITED_ID + MOST_EDITS

_SWITCH = threading.RLock()  # the current esper world is a module global
_NAMES = itertools.count()


class _Untouched:
    """Kept in esper's query cache. If it is gone, plain esper calls have changed something."""


class Entities:
    def __init__(self) -> None:
        self._name = f"headwater-{next(_NAMES)}"
        with _switched_to(self._name):
            self._records: dict[int, dict[type, Any]] = esper._entities
            self._holders: dict[type, set[int]] = esper._components
            self._game_ids = esper._entity_count
            self._esper_caches: tuple[Any, Any] = esper._get_component_cache, esper._get_components_cache
        self._derived_ids = itertools.count(FIRST_STREAMED_ID)
        self._queries: dict[tuple[type, ...], list[tuple[Any, ...]]] = {}
        self._changed(())

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the world that plain `esper` calls see."""
        with _switched_to(self._name):
            try:
                yield
            finally:
                self._notice_esper()

    def close(self) -> None:
        """Take this world out of esper. Its entities can still be read."""
        with _SWITCH:
            if esper.current_world != self._name and self._name in esper.list_worlds():
                esper.delete_world(self._name)

    def spawn(self, components: tuple[object, ...], derived: bool = False) -> int:
        for component in components:
            _check_instance(component)
        return self.spawn_as(next(self._derived_ids if derived else self._game_ids), components)

    def spawn_as(self, entity: int, components: tuple[object, ...]) -> int:
        self._records[entity] = {}
        self.add(entity, components)
        return entity

    @property
    def next_id(self) -> int:
        """A count shows where it stands only in its repr."""
        return int(repr(self._game_ids).removeprefix("count(").removesuffix(")"))

    def game_ids(self) -> list[int]:
        return sorted(entity for entity in self._records if entity < FIRST_DERIVED_ID)

    def holders(self, below: int) -> Iterator[tuple[type, list[int]]]:
        """Each class of component, with the entities under an id that have one."""
        for kind, holders in self._holders.items():
            if chosen := sorted(entity for entity in holders if entity < below):
                yield kind, chosen

    def revive(self, entities: list[int], next_id: int) -> None:
        """Make the entities of a snapshot, in a world that has none of its own."""
        self._records.update((entity, {}) for entity in entities)
        with _switched_to(self._name):
            self._game_ids = esper._entity_count = itertools.count(next_id)

    def add_each(self, entities: list[int], components: list[Any]) -> None:
        """Give each entity its component. They are all of one class."""
        if components:
            kind = type(components[0])
            for entity, component in zip(entities, components, strict=True):
                self._records[entity][kind] = component
            self._holders.setdefault(kind, set()).update(entities)
            self._changed((kind,))

    def despawn(self, entity: int) -> None:
        record = self._records.pop(entity, {})
        for kind in record:
            self._holders[kind].discard(entity)
        self._changed(tuple(record))

    def record(self, entity: int) -> dict[type, Any]:
        """An entity's components by type; empty if it does not exist."""
        return self._records.get(entity, {})

    def exists(self, entity: int) -> bool:
        return entity in self._records

    def add(self, entity: int, components: tuple[object, ...]) -> None:
        if entity not in self._records:
            raise HeadwaterError(f"cannot add to entity {entity}: it was despawned, or never existed")
        for component in components:
            _check_instance(component)
        for component in components:
            self._records[entity][type(component)] = component
            self._holders.setdefault(type(component), set()).add(entity)
        self._changed(tuple(map(type, components)))

    def remove(self, entity: int, kind: type) -> Any:
        component = self.record(entity).pop(kind, None)
        if component is not None:
            self._holders[kind].discard(entity)
            self._changed((kind,))
        return component

    def query(self, kinds: tuple[type, ...]) -> Iterator[tuple[Any, ...]]:
        """(entity, components...) in id order. Entities that stop matching meanwhile are skipped."""
        self._notice_esper()
        rows = self._queries.get(kinds)
        if rows is None:
            if not kinds or not all(isinstance(kind, type) for kind in kinds):
                raise HeadwaterError(f"query takes one or more component classes, not {kinds!r:.80}")
            fewest, *others = sorted((self._holders.get(kind, set()) for kind in kinds), key=len)
            matching = sorted(fewest.intersection(*others))
            rows = self._queries[kinds] = [(e, *map(self._records[e].__getitem__, kinds)) for e in matching]
        return self._current(rows, kinds)

    def _current(self, rows: list[tuple[Any, ...]], kinds: tuple[type, ...]) -> Iterator[tuple[Any, ...]]:
        for row in rows:
            if self._queries.get(kinds) is rows:
                yield row
            elif all(kind in self.record(row[0]) for kind in kinds):
                yield (row[0], *map(self._records[row[0]].__getitem__, kinds))

    def _changed(self, kinds: tuple[type, ...]) -> None:
        self._notice_esper()
        for query in [query for query in self._queries if any(kind in query for kind in kinds)]:
            del self._queries[query]
        self._reset_esper_caches()

    def _notice_esper(self) -> None:
        if esper.current_world == self._name and esper._cache_dirty:
            esper._clear_cache_now()
        if _Untouched not in self._esper_caches[0]:
            self._queries.clear()
            self._reset_esper_caches()

    def _reset_esper_caches(self) -> None:
        for cache in self._esper_caches:
            cache.clear()
        self._esper_caches[0][_Untouched] = []

    def sweep(self) -> None:
        """Finish plain `esper.delete_entity` calls. Call it while `active`."""
        if esper._dead_entities:
            esper._dead_entities.intersection_update(self._records)
            esper.clear_dead_entities()


@contextmanager
def _switched_to(name: str) -> Iterator[None]:
    with _SWITCH:
        previous = esper.current_world
        esper.switch_world(name)
        try:
            yield
        finally:
            esper.switch_world(previous)


def _check_instance(component: object) -> None:
    if type(component) in (list, tuple):
        raise HeadwaterError("pass components one by one, not in a list: spawn(a, b), or spawn(*components)")
    if isinstance(component, type):
        raise HeadwaterError(
            f"{component.__name__} is a class: pass a component, such as {component.__name__}()"
        )
