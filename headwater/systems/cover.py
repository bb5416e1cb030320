"""The `cover` system. It reads viewers, chunks and colliders, and streams `Cover` and `GrassBatch`."""

import dataclasses
import math
from functools import partial
from typing import NamedTuple

import numpy as np

from headwater.arrays import Int64Array
from headwater.components.chunk import Block, ChunkTable
from headwater.components.plants import Cover, GrassBatch, GrassColumns, GrassTable, no_grass
from headwater.world.runtime.workers import Job, Workers
from headwater.world.streaming.trampling import covered
from headwater.world.streaming.viewers import PlantViewer, plant_viewers
from headwater.world.terrain.scatter.blades import without_removed
from headwater.world.world import World

_LOAD_MARGIN, _UNLOAD_MARGIN = 6.0, 16.0  # metres out of reach at which a tile loads, and unloads
_SURVEY_DISTANCE, _SURVEY_INTERVAL = 2.0, 0.1  # the least metres and seconds between surveys
_MAX_JOBS = 4


class _Resident(NamedTuple):
    planted: Cover
    shown: Cover  # without the blades that a game has removed, or that are under a collider
    entities: list[int]
    colliders: bytes  # the signature of those


class CoverSystem:
    def __init__(self) -> None:
        self._jobs: dict[Block, Job[Cover]] = {}
        self._resident: dict[Block, _Resident | None] = {}  # None if it failed
        self._wanted: dict[Block, float] = {}  # with its distance beyond reach, nearest first
        self._surveyed: object = None
        self._stale: set[Block] = set()  # resident tiles whose ground has been edited
        self._cooldown, self._revised = 0.0, 0
        self._colliders, self._colliders_wait = (
            0,
            0.0,
        )  # their version when it last looked, and when it may again
        self._removed: Int64Array = np.zeros(0, np.int64)

    def __call__(self, world: World, dt: float) -> None:
        if not world.terrain.planter.scatterer.near:
            return
        viewers, chunks = plant_viewers(world.state.entities), world.resource(ChunkTable)
        cells = [(viewer.plants, *(at // _SURVEY_DISTANCE for at in viewer.eye)) for viewer in viewers]
        state, changed = (cells, chunks.showing), False
        self._cooldown -= dt
        if state != self._surveyed and (self._cooldown <= 0 or not dt):
            self._surveyed, self._wanted, self._cooldown = state, _survey(world, viewers), _SURVEY_INTERVAL
            changed = self._drop_unwanted(world)
        if self._revised != chunks.revised:
            self._revised = chunks.revised
            covers = (each.planted for each in self._resident.values() if each)
            self._stale = {cover.tile for cover in covers if _is_stale(world, cover)}
        changed |= self._apply_removals(world) | self._follow_colliders(world, dt)
        try:
            changed |= self._receive(world)
        finally:
            if changed:
                shown = [each.shown for each in self._resident.values() if each]
                _fill_table(world.resource(GrassTable), shown)
                chunks.version += 1
        for tile, beyond in self._wanted.items():
            if len(self._jobs) >= _MAX_JOBS or (beyond > _LOAD_MARGIN and not self._stale):
                break
            if beyond > _LOAD_MARGIN and tile not in self._stale:
                continue
            if (tile not in self._resident or tile in self._stale) and tile not in self._jobs:
                self._stale.discard(tile)
                old = resident.planted if (resident := self._resident.get(tile)) else None
                work = partial(world.terrain.planter.cover, tile, old)
                self._jobs[tile] = world.resource(Workers).submit(work)

    def _drop_unwanted(self, world: World) -> bool:
        for tile in [tile for tile in self._jobs if tile not in self._wanted]:
            self._jobs.pop(tile).cancel()
        gone = [self._resident.pop(tile) for tile in list(self._resident) if tile not in self._wanted]
        for resident in gone:
            _despawn(world, resident)
        self._stale &= self._resident.keys()
        return bool(gone)

    def _receive(self, world: World) -> bool:
        """Spawn one finished tile, and return whether there was one. One a tick keeps ticks short."""
        tile = next((tile for tile, job in self._jobs.items() if job.done()), None)
        if tile is None:
            return False
        job, resident = self._jobs.pop(tile), self._resident.setdefault(tile, None)
        if world.resource(Workers).failed(job, partial(self._plant_again, tile)):
            return False
        _despawn(world, resident)
        cover = job.result()
        if _is_stale(world, cover):
            self._stale.add(tile)
        self._resident[tile] = _spawn(world, cover)
        return True

    def _plant_again(self, tile: Block) -> None:
        if self._resident.get(tile):
            self._stale.add(tile)
        else:
            self._resident.pop(tile, None)

    def _apply_removals(self, world: World) -> bool:
        """Respawn each tile in which a blade has been removed or restored. Return whether there was any."""
        before, self._removed = self._removed, world.terrain.planter.removed.ids
        if before is self._removed:
            return False
        ids = np.setxor1d(before, self._removed, assume_unique=True)
        residents = filter(None, self._resident.values())
        touched = [each for each in residents if np.isin(each.planted.blade_ids, ids).any()]
        return self._respawn(world, touched)

    def _follow_colliders(self, world: World, dt: float) -> bool:
        """Respawn each tile on which a collider has come, gone or moved. Return whether there was any."""
        self._colliders_wait -= dt
        if not self._resident or (dt and self._colliders_wait > 0):
            return False
        colliders = world.terrain.colliders()
        if self._colliders == (version := world.terrain.colliders.version):
            return False
        self._colliders, self._colliders_wait, grid = version, _SURVEY_INTERVAL, world.terrain.provider.grid
        touched = [
            each
            for tile, each in self._resident.items()
            if each and each.colliders != colliders.signature(colliders.fixtures(grid.square(tile)))
        ]
        return self._respawn(world, touched)

    def _respawn(self, world: World, residents: list[_Resident]) -> bool:
        for resident in residents:
            _despawn(world, resident)
            self._resident[resident.planted.tile] = _spawn(world, resident.planted)
        return bool(residents)


def _spawn(world: World, planted: Cover) -> _Resident:
    colliders, gone, shown = world.terrain.colliders(), world.terrain.planter.removed.ids, planted
    if (rows := colliders.fixtures(world.terrain.provider.grid.square(planted.tile))).size:
        blades, props = covered(planted, colliders, rows)
        gone = np.union1d(gone, planted.blade_ids[blades])
        shown = dataclasses.replace(planted, props=planted.props.take(~props))
    shown, table = without_removed(shown, gone), world.resource(GrassTable)
    parts = [shown, *(GrassBatch(table, shown, index) for index in range(len(shown.count)))]
    entities = [world.spawn(part, local=True) for part in parts]
    return _Resident(planted, shown, entities, colliders.signature(rows))


def _despawn(world: World, resident: _Resident | None) -> None:
    if resident:
        world.state.entities.despawn(*resident.entities)


def _is_stale(world: World, cover: Cover) -> bool:
    return (edits := world.terrain.planter.edits_on(cover.tile)) is not cover.edits and edits != cover.edits


def _survey(world: World, viewers: list[PlantViewer]) -> dict[Block, float]:
    """Return each tile of a shown, full-detail chunk in or near reach, with its distance beyond reach."""
    table, planter = world.resource(ChunkTable), world.terrain.planter
    found: dict[Block, float] = {}
    for viewer in viewers:
        (x, y, z), grass = viewer.eye, viewer.thinning(planter.grass_reach)
        reach = max(planter.scatterer.near[0].reach * viewer.plants, grass.reach)
        far = reach + _UNLOAD_MARGIN
        for tile in planter.scatterer.tiles((x - far, z - far, x + far, z + far)):
            row = table.rows.get(tile.chunk(), 0)
            if table.columns.shown[row]:
                x0, z0, x1, z1 = planter.provider.grid.square(tile)
                _, low, _, _, high, _ = table.columns.box[row].tolist()
                gaps = max(x0 - x, x - x1, 0), max(low - y, y - high, 0), max(z0 - z, z - z1, 0)
                if (beyond := math.hypot(*gaps) - reach) < found.get(tile, _UNLOAD_MARGIN):
                    found[tile] = beyond
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _fill_table(table: GrassTable, covers: list[Cover]) -> None:
    row = 0
    table.covers, table.first_rows = covers, {}
    for cover in covers:
        table.first_rows[cover], row = row, row + len(cover.count)
    empty = no_grass()
    tile = np.repeat(np.arange(len(covers), dtype=np.int32), [len(cover.count) for cover in covers])
    first = np.concatenate([empty.first, *(cover.first for cover in covers)])
    blades = np.concatenate([empty.blades, *(cover.count for cover in covers)])
    box = np.concatenate([empty.box, *(cover.box for cover in covers)])
    table.columns = GrassColumns(tile, first, blades, box, blades.copy(), np.ones(row, np.bool_))
