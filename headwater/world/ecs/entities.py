"""Entities and their components, stored in an esper world.

esper's functions cannot choose an id, and any change rebuilds all of its cached queries. So this module,
and no other, works on esper's tables directly. Plain `esper` calls in `Entities.active` see the same data.
"""

import copy
import itertools
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import esper

from headwater.errors import HeadwaterError
from headwater.world.ecs.joins import Join
from headwater.world.ecs.tables import Table

FIRST_DERIVED_ID = 2**48
"""The first id after the game's entities. The recipe's water and landmarks come next, then those of edits
and of provinces, and last of all chunks and other local entities, so that those change no other id."""
MOST_EDITS = 2**32
FIRST_EDITED_ID = FIRST_DERIVED_ID + 2**32
FIRST_PROVINCE_ID = FIRST_EDITED_ID + MOST_EDITS
FIRST_STREAMED_ID = FIRST_PROVINCE_ID + 2**52  # every id is exact as a float

_SWITCH_LOCK = threading.RLock()  # the current esper world is a module global
_NAMES = itertools.count()
_NO_RECORD: dict[type, Any] = {}

T = TypeVar("T")


class _Sentinel:
    """A sentinel in esper's query cache. If it is gone, plain esper calls have changed something."""


class _LazyTable(dict[type, Any]):
    """A dict keyed by component class, which calls `on_use` with each class before looking it up."""

    __slots__ = ("_on_use",)

    def __init__(self, items: dict[type, Any], on_use: Callable[[type], None]) -> None:
        super().__init__(items)
        self._on_use = on_use

    def __bool__(self) -> bool:
        return True  # esper does not look in an empty one

    def __contains__(self, kind: Any) -> bool:
        self._on_use(kind)
        return super().__contains__(kind)

    def __getitem__(self, kind: type) -> Any:
        self._on_use(kind)
        return super().__getitem__(kind)

    def __setitem__(self, kind: type, value: Any) -> None:
        self._on_use(kind)
        super().__setitem__(kind, value)

    def get(self, kind: type, default: Any = None) -> Any:
        return self[kind] if kind in self else default  # noqa: SIM401 (this is `get`)

    def pop(self, kind: type, *default: Any) -> Any:
        self._on_use(kind)
        return super().pop(kind, *default)


class Observer(NamedTuple):
    """A callback for when components of some classes are added or removed."""

    kinds: frozenset[type] = frozenset()
    streamed: type = _Sentinel  # an entity that is spawned with one of these takes a streamed id
    # It is given the entity; or None after plain esper calls, which may have changed any.
    notify: Callable[["Entities", int | None], None] = lambda entities, entity: None


class Entities:
    """One world's entities and components, with cached queries."""

    def __init__(self, observer: Observer | None = None, detached: bool = False) -> None:
        """`detached` ones are no part of esper, so a worker can make them while a tick holds that."""
        self._observer = Observer()
        self._name = f"headwater-{next(_NAMES)}"
        self._records: dict[int, dict[type, Any]] = {}
        self._holders: dict[type, set[int]] = {}
        self._game_ids = itertools.count(1)
        self._esper_caches: tuple[Any, Any] = {}, {}
        if not detached:
            with _switched_to(self._name):
                self._records, self._holders = esper._entities, esper._components
                self._game_ids = esper._entity_count
                self._esper_caches = esper._get_component_cache, esper._get_components_cache
        self._streamed_ids = itertools.count(FIRST_STREAMED_ID)
        self._queries: dict[tuple[type, ...], list[tuple[Any, ...]]] = {}
        self.thread = threading.get_ident()  # the last that used them
        self._tables: dict[type, Table] = {}
        self._joins: dict[tuple[tuple[type, ...], bool], Join] = {}
        self.innate: dict[int, object] = {}  # the component that defines each terrain entity, such as a lake
        self.shelved: dict[int, dict[type, Any]] = {}  # terrain entities that are edited away, but may return
        self._invalidate(())
        self._observer = observer or self._observer

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the world that plain `esper` calls see."""
        self.thread = threading.get_ident()
        with _switched_to(self._name):
            try:
                yield
            finally:
                self.sync_with_esper()

    def close(self) -> None:
        """Take this world out of esper. Its entities can still be read."""
        with _SWITCH_LOCK:
            if esper.current_world != self._name and self._name in esper.list_worlds():
                esper.delete_world(self._name)

    def spawn(self, components: tuple[object, ...], local: bool = False) -> int:
        for component in components:
            _check_instance(component)
        local = local or self._observer.streamed in map(type, components)
        entity = next(self._streamed_ids if local else self._game_ids)
        self._records[entity] = {}
        self.add(entity, components)
        return entity

    def spawn_many(self, count: int, components: tuple[object, ...], local: bool = False) -> list[int]:
        """Spawn `count` entities, each with its own copies of the components."""
        for component in components:
            _check_instance(component)
        copies = {type(each): _copies_of(each, count) for each in components}
        entities = list(itertools.islice(self._streamed_ids if local else self._game_ids, count))
        self._records.update((entity, {}) for entity in entities)
        for kind, each in copies.items():
            self.add_each(kind, entities, each)
        return entities

    def spawn_terrain_entity(self, entity: int, component: object) -> None:
        """Spawn a terrain entity. One that was shelved gets back the components that a game gave it."""
        record = self._records[entity] = self.shelved.pop(entity, {})
        if type(component) not in record or record[type(component)] is self.innate.get(entity):
            record[type(component)] = component
        self.innate[entity] = component
        for kind in record:
            self._holders.setdefault(kind, set()).add(entity)
        self._invalidate(tuple(record))
        self._mark_dirty(record, (entity,))

    def shelve(self, entity: int) -> None:
        """Despawn a terrain entity, but keep its components."""
        self.shelved[entity] = self._records[entity]
        self.despawn(entity)

    def forget(self, entity: int) -> None:
        """Drop what is kept of a terrain entity that cannot come back."""
        self.shelved.pop(entity, None)
        self.innate.pop(entity, None)

    @property
    def next_id(self) -> int:
        """The id of the next game entity. An `itertools.count` shows its state only in its repr."""
        return int(repr(self._game_ids).removeprefix("count(").removesuffix(")"))

    def game_ids(self) -> list[int]:
        return sorted(entity for entity in self._records if entity < FIRST_DERIVED_ID)

    def by_class(self) -> dict[type, dict[int, Any]]:
        """Return the components of game and terrain entities, shelved ones too, by class and entity."""
        found: dict[type, dict[int, Any]] = {}
        for entity in sorted(records := self._records | self.shelved):
            if entity < FIRST_STREAMED_ID:
                for kind, component in records[entity].items():
                    found.setdefault(kind, {})[entity] = component
        return found

    def restore_ids(self, entities: list[int], next_id: int) -> None:
        """Create a snapshot's entities, with no components, in a world that has no game entities."""
        self._records.update((entity, {}) for entity in entities)
        with _switched_to(self._name):
            self._game_ids = esper._entity_count = itertools.count(next_id)

    def add_each(self, kind: type, entities: list[int], components: list[Any]) -> None:
        """Give each entity its component, even one that is shelved."""
        for entity, component in zip(entities, components, strict=True):
            (self.shelved if entity in self.shelved else self._records)[entity][kind] = component
        self._holders.setdefault(kind, set()).update(e for e in entities if e not in self.shelved)
        self._invalidate((kind,))
        self._mark_dirty((kind,), entities)

    def defer(self, entities: Iterable[int], on_first_use: Callable[[type], None]) -> None:
        """Let these entities have components that are not made until their class is used.

        `on_first_use` is called before each class is first looked up, here or through esper.
        """
        used = set[type]()

        def on_use(kind: type) -> None:
            if kind not in used:
                used.add(kind)
                on_first_use(kind)

        for entity in entities:
            records = self.shelved if entity in self.shelved else self._records
            records[entity] = _LazyTable(records[entity], on_use)
        with _switched_to(self._name):
            self._holders = esper._components = _LazyTable(self._holders, on_use)
        self._invalidate(tuple(kind for query in self._queries for kind in query))

    def is_deferred(self, entity: int) -> bool:
        """Return whether an entity was given to `defer`, and has not been despawned since."""
        return isinstance(self.shelved.get(entity, self._records.get(entity)), _LazyTable)

    def despawn(self, *entities: int) -> None:
        kinds = set[type]()
        for entity in entities:
            record = self.record(entity)
            self._records.pop(entity, None)
            for kind in record:
                self._holders[kind].discard(entity)
            kinds.update(record)
        self._invalidate(kinds, *entities)

    def record(self, entity: int) -> dict[type, Any]:
        """Return an entity's components by class, which is empty if it does not exist."""
        try:
            return self._records.get(entity, _NO_RECORD)
        except TypeError:
            raise HeadwaterError(f"an entity is the id that spawn returned, not {entity!r:.80}") from None

    def component(self, entity: int, kind: type[T]) -> T | None:
        return self.record(entity).get(kind if isinstance(kind, type) else require_class(kind))

    def exists(self, entity: int) -> bool:
        return self.record(entity) is not _NO_RECORD

    def add(self, entity: int, components: tuple[object, ...]) -> None:
        if not self.exists(entity):
            raise HeadwaterError(f"cannot add to entity {entity}: it {absence_of(entity)}")
        for component in components:
            _check_instance(component)
        for component in components:
            self._records[entity][type(component)] = component
            self._holders.setdefault(type(component), set()).add(entity)
        self._invalidate(tuple(map(type, components)), entity)

    def remove(self, entity: int, kind: type) -> Any:
        component = self.record(entity).pop(require_class(kind), None)
        if component is not None:
            self._holders[kind].discard(entity)
            self._invalidate((kind,), entity)
        return component

    def query(self, kinds: tuple[type, ...]) -> Iterator[tuple[Any, ...]]:
        """Yield (entity, components...) in id order, skipping entities that stop matching meanwhile."""
        self.sync_with_esper()
        try:
            rows = self._queries[kinds]
        except (KeyError, TypeError):
            if not kinds or not all(isinstance(kind, type) for kind in kinds):
                message = f"query takes one or more component classes, not {kinds!r:.80}"
                raise HeadwaterError(message) from None
            fewest, *others = sorted((self._holders.get(kind, set()) for kind in kinds), key=len)
            matching = sorted(fewest.intersection(*others))
            rows = self._queries[kinds] = [(e, *map(self._records[e].__getitem__, kinds)) for e in matching]
        return self._live_rows(rows, kinds)

    def join(self, *kinds: type, local: bool = True) -> Join:
        """Return the entities that have all of `kinds`, as arrays. Gameplay leaves out the `local` ones."""
        self.sync_with_esper()
        tables = [self._table(kind) for kind in kinds]
        join = self._joins.get((kinds, local))
        if join is None or not join.is_current:
            join = self._joins[kinds, local] = Join.of(tables, 2**62 if local else FIRST_STREAMED_ID)
        return join

    def shared(self, *kinds: type) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of a query, less those of local entities."""
        return itertools.takewhile(lambda row: row[0] < FIRST_STREAMED_ID, self.query(kinds))

    def _table(self, kind: type) -> Table:
        if (table := self._tables.get(kind)) is None:
            holders = self._holders.get(kind, ())  # a snapshot's components of this class are made now
            table = self._tables[kind] = Table(kind, self._records, lambda e, new: self.add(e, (new,)))
            table.dirty.update(holders)
        table.update()
        return table

    def _mark_dirty(self, kinds: Iterable[type], entities: Collection[int]) -> None:
        for kind in kinds:
            if kind in self._tables:
                self._tables[kind].dirty.update(entities)

    def _live_rows(self, rows: list[tuple[Any, ...]], kinds: tuple[type, ...]) -> Iterator[tuple[Any, ...]]:
        for row in rows:
            if self._queries.get(kinds) is rows:
                yield row
            elif all(kind in self.record(row[0]) for kind in kinds):
                yield (row[0], *map(self._records[row[0]].__getitem__, kinds))

    def _invalidate(self, kinds: Iterable[type], *entities: int) -> None:
        self.thread, kinds = threading.get_ident(), set(kinds)
        self.sync_with_esper()
        for query in [*itertools.filterfalse(kinds.isdisjoint, self._queries)]:
            del self._queries[query]
        self._reset_esper_caches()
        self._mark_dirty(kinds, entities)
        for entity in () if kinds.isdisjoint(self._observer.kinds) else entities:
            self._observer.notify(self, entity)

    def sync_with_esper(self) -> None:
        """Catch up with any changes that plain esper calls have made."""
        if esper.current_world == self._name and esper._cache_dirty:
            esper._clear_cache_now()
        if _Sentinel not in self._esper_caches[0]:
            self._queries.clear()
            self._reset_esper_caches()
            for kind, table in self._tables.items():
                table.dirty.update(table.components, dict.get(self._holders, kind, ()))
            self._observer.notify(self, None)

    def _reset_esper_caches(self) -> None:
        for cache in self._esper_caches:
            cache.clear()
        self._esper_caches[0][_Sentinel] = []

    def sweep(self) -> None:
        """Finish plain `esper.delete_entity` calls. Call it while `active`."""
        if esper._dead_entities:
            esper._dead_entities.intersection_update(self._records)
            esper.clear_dead_entities()
            self.sync_with_esper()


@contextmanager
def _switched_to(name: str) -> Iterator[None]:
    with _SWITCH_LOCK:
        previous = esper.current_world
        esper.switch_world(name)
        try:
            yield
        finally:
            esper.switch_world(previous)


def absence_of(entity: int) -> str:
    """Return why there may be no such entity."""
    if isinstance(entity, int) and FIRST_PROVINCE_ID <= entity < FIRST_STREAMED_ID:
        return "is in a province that no walker or viewer is near, or was despawned"
    return "was despawned, or never existed"


def require_class(kind: type[T]) -> type[T]:
    if not isinstance(kind, type):
        raise HeadwaterError(f"a class is wanted here, such as hw.Transform, not {kind!r:.80}")
    return kind


def _copies_of(component: object, count: int) -> list[Any]:
    """Return deep copies. If it holds nothing that can change, shallow ones are the same, and quicker."""
    try:
        state = component.__getstate__()
        tables = state if isinstance(state, tuple) else (state,)
        is_flat = all(
            isinstance(table, dict) and all(copy.deepcopy(value) is value for value in table.values())
            for table in filter(None, tables)
        )
        duplicate = copy.copy if is_flat and not isinstance(component, Collection) else copy.deepcopy
        return [duplicate(component) for _ in range(count)]
    except (TypeError, copy.Error) as error:
        raise HeadwaterError(f"a {type(component).__name__} cannot be copied: {error}") from None


def _check_instance(component: object) -> None:
    if type(component) in (list, tuple):
        raise HeadwaterError("pass components one by one, not in a list: spawn(a, b), or spawn(*components)")
    if isinstance(component, type):
        name = component.__name__
        raise HeadwaterError(f"{name} is a class: pass a component, such as {name}()")
