"""The entities of provinces. They are in the world while a walker or a viewer is near, and sleep otherwise.

That follows from gameplay state alone, and what a game has done to one lasts through its sleep.
"""

import copy
from typing import Any

import numpy as np

from headwater.arrays import MAX_COORDINATE, Float64Array
from headwater.components.crowd import Crowd
from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.components.walker import Walker
from headwater.world.ecs.entities import Entities
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.provinces.layout import Layout
from headwater.world.terrain.provinces.province import Province, key_of
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key

Tile = tuple[int, int]

_NEARBY = 2  # tiles from a watcher's own, within which a province stays awake, or is solved ahead


class Residents:
    """Puts the entities of a province into the world as it wakes, and takes them out as it sleeps."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self.awake: dict[Key, Province] = {}
        self.gone: set[int] = set()  # the sleeping entities that a game has despawned
        self.stripped: set[int] = set()  # and those whose own component it has removed
        self.nearby: list[Key] = []
        """The provinces that are awake or may soon be."""
        self._watched: object = None

    def follow(self, terrain: Terrain) -> None:
        """Wake and put to sleep as the watchers require, and have the provinces under walkers stored."""
        provinces, planners = terrain.provider.provinces, terrain.parts[Blueprint].planners
        assert provinces and planners
        layout = provinces.layout
        walked, seen = (tiles_under(each[:, ::2], layout.tile_size) for each in watchers(self._entities))
        if (walked, seen) == self._watched:
            return
        nearby = {key for tile in walked | seen for key in _keys_round(layout, tile)}
        for key in sorted(self.awake.keys() - nearby):
            self._sleep(self.awake.pop(key))
        for key in sorted({key for tile in walked | seen for key in layout.keys_of_tile(tile)}):
            if key not in self.awake:
                self.wake(terrain, provinces.get(key))
        for key in {key for tile in walked for key in layout.keys_of_tile(tile)}:
            planners.archive.keep(self.awake[key])
        self.nearby, self._watched = sorted(nearby), (walked, seen)

    def wake(self, terrain: Terrain, province: Province) -> None:
        entities, self.awake[province.key] = self._entities, province
        for entity, own in province.components.items():
            if entity in self.gone:
                self.gone.remove(entity)
                entities.innate[entity] = own
                continue
            entities.spawn_terrain_entity(entity, copy.deepcopy(own) if isinstance(own, Crowd) else own)
            if entity in self.stripped:
                self.stripped.remove(entity)
                entities.remove(entity, type(own))
            if entity in terrain.removed_landmarks:
                entities.shelve(entity)

    def despawn(self, entity: int) -> None:
        """Have an entity stay gone, if it is one that sleeps."""
        if isinstance(entity, int | np.integer) and (key := key_of(int(entity))) and key not in self.awake:
            self.gone.add(int(entity))
            self.stripped.discard(entity)
            self._entities.shelved.pop(entity, None)

    def component(self, entity: int) -> Any:
        """Return an entity's own component, or None while it sleeps."""
        province = (key := key_of(entity)) and self.awake.get(key)
        return province and province.components.get(entity)

    def _sleep(self, province: Province) -> None:
        entities = self._entities
        for entity, own in province.components.items():
            del entities.innate[entity]
            if entities.exists(entity):
                if entities.component(entity, type(own)) is None:
                    self.stripped.add(entity)
                entities.shelve(entity)
            if (record := entities.shelved.get(entity)) is None:
                self.gone.add(entity)
                continue
            if _is_unchanged(record.get(type(own)), own):
                del record[type(own)]
            if not record:
                del entities.shelved[entity]


def _is_unchanged(now: object, own: object) -> bool:
    if isinstance(now, Crowd) and vars(now).keys() == vars(own).keys():
        return all(np.array_equal(value, vars(own)[name]) for name, value in vars(now).items())
    return now is own


def watchers(entities: Entities) -> tuple[Float64Array, Float64Array]:
    """Return the positions of the walkers and of the viewers that wake provinces."""
    walkers, viewers = (entities.join(Transform, kind, local=False) for kind in (Walker, Viewer))
    return walkers.read(0, "position"), viewers.read(0, "position")


def tiles_under(places: Float64Array, side: float) -> set[Tile]:
    """Return the tiles that have any of some rows of (x, z)."""
    tiles = (places[(np.abs(places) <= MAX_COORDINATE).all(axis=1)] // side).astype(np.int64)
    if len(tiles) > 16:
        tiles = tiles[np.unique((tiles[:, 0] << 32) + tiles[:, 1], return_index=True)[1]]
    return set(map(tuple, tiles.tolist()))


def _keys_round(layout: Layout, tile: Tile) -> set[Key]:
    steps = range(-_NEARBY, _NEARBY + 1)
    return {key for i in steps for j in steps for key in layout.keys_of_tile((tile[0] + i, tile[1] + j))}
