"""A world's edits, their history, and the terrain that they make."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.assembly.model_files import ModelFiles
from headwater.world.assembly.registry import Registry
from headwater.world.assembly.shape_factory import ShapeFactory
from headwater.world.ecs.entities import FIRST_EDITED_ID, Entities
from headwater.world.editing.brushes import BRUSHES
from headwater.world.editing.preparation import prepare_edit
from headwater.world.editing.unstick_walkers import free_walkers
from headwater.world.gameplay.residents import Residents
from headwater.world.geometry.aabb import overlap
from headwater.world.importers.patches import load_patch
from headwater.world.runtime.file_watcher import FileStamp, file_stamp
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.edits.revision import Edit
from headwater.world.terrain.provinces.province import key_of
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.components import water_components
from headwater.world.terrain.shapes.height_patch import Patch
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.terrain import Terrain

Step = list[Edit]
_MAX_TOUCHED = 2000  # edits that wait for `revising`; past this, it checks every chunk


class Editor:
    """The resource that applies edits, keeps their history, and holds the current terrain."""

    def __init__(self, terrain: Terrain, entities: Entities, registry: Registry) -> None:
        self.terrain, self._entities, blueprint = terrain, entities, terrain.parts[Blueprint]
        self._factory = ShapeFactory(
            registry, blueprint.catalogue, ModelFiles(registry.assets, blueprint.models)
        )
        self.residents = Residents(entities)
        self.edits: dict[int, Edit] = {}  # those in force
        self.done, self.undone, self.next_id = list[Step](), list[Step](), 1
        self.touched: list[Edit] | None = []  # made or undone since `revising` ran; None for very many
        self.saved_stamp = 0
        self.startup_stamp = 0  # of the edits that a program and its plugins made before play began
        self._snapshots: dict[str, FileStamp] = {}  # those that the world was loaded from or saved in
        self._stroke: Step | None = None
        self._removals: dict[int, int] = {}  # for a landmark's entity, how many edits remove it

    @property
    def unsaved(self) -> bool:
        return self.terrain.provider.edits.stamp != self.saved_stamp

    @property
    def unsaved_in_play(self) -> bool:
        """Whether there are unsaved edits beyond those that starting afresh would make again."""
        return self.unsaved and self.terrain.provider.edits.stamp != self.startup_stamp

    def end_startup(self) -> None:
        """Mark the edits so far as the program's own, and any later ones as the player's."""
        self.startup_stamp = self.terrain.provider.edits.stamp

    def note_snapshot(self, path: Path) -> None:
        """Remember that the world has just been loaded from this file, or saved in it."""
        self._snapshots[os.path.realpath(path)] = file_stamp(path)

    def owns_snapshot(self, path: Path) -> bool:
        """Return whether the world was loaded from this file or saved in it, and the file is unchanged."""
        stamp = file_stamp(path)
        return stamp is not None and stamp == self._snapshots.get(os.path.realpath(path))

    def edit(self, shape: Any, undoable: bool) -> int:
        if not (dataclasses.is_dataclass(type(shape)) or isinstance(shape, Mapping)):
            raise HeadwaterError(f"edit takes one of hw.shapes or hw.brushes, not {shape!r:.80}")
        if type(shape) not in BRUSHES.values():
            shape = self._factory.shape(shape, "edit")
        if isinstance(shape, Patch):
            shape = load_patch(shape, self.terrain)
        edit = prepare_edit(self.next_id, shape, self.terrain)
        if not overlap(edit.box, self.terrain.provider.grid.bounds):
            message = f"this edit lies outside the world's bounds {self.terrain.bounds}"
            warnings.warn(message, HeadwaterWarning, stacklevel=3)
        self.change([edit], [])
        self.next_id += 1
        if undoable:
            step = [] if self._stroke is None else self._stroke
            if not step:
                self.done.append(step)
            step.append(edit)
            self._forget([edit for step in self.undone for edit in step])
            self.undone.clear()
        return edit.id

    @contextlib.contextmanager
    def stroke(self) -> Iterator[None]:
        outermost, self._stroke = self._stroke is None, [] if self._stroke is None else self._stroke
        try:
            yield
        finally:
            self._stroke = None if outermost else self._stroke

    def undo(self) -> bool:
        self._stroke = None if self._stroke is None else []
        if not self.done:
            return False
        self.undone.append(self.done.pop())
        self.change([], self.undone[-1])
        return True

    def redo(self) -> bool:
        self._stroke = None if self._stroke is None else []
        if not self.undone:
            return False
        self.done.append(self.undone.pop())
        self.change(self.done[-1], [])
        return True

    def revert(self, edit_id: int) -> bool:
        if isinstance(edit_id, bool) or not isinstance(edit_id, int) or not 0 < edit_id < self.next_id:
            raise HeadwaterError(
                f"there has been no edit {edit_id!r:.40}: revert takes an id that edit returned"
            )
        found = [self.edits[edit_id]] if edit_id in self.edits else []
        if found:
            self.change([], found)
        for steps in (self.undone, self.done):
            for index in range(len(steps) - 1, -1, -1):
                if own := [edit for edit in steps[index] if edit.id == edit_id]:
                    found = own
                    steps[index].remove(own[0])
                    steps[index : index + 1] = [steps[index]] if steps[index] else []
                    break
        self._forget(found)
        return bool(found)

    def change(self, added: Sequence[Edit], removed: Sequence[Edit]) -> None:
        """Apply some edits and withdraw others, without touching the history."""
        for edits, sign in ((removed, -1), (added, 1)):
            for edit in edits:
                self.edits.pop(edit.id) if sign < 0 else self.edits.setdefault(edit.id, edit)
                if edit.removes >= 0:
                    self._removals[edit.removes] = self._removals.get(edit.removes, 0) + sign
        changed, terrain = [*removed, *added], self.terrain
        landmarks, waters = terrain.landmarks, terrain.provider.waters
        if any(edit.water for edit in changed):
            waters = waters[0], *(edit.water for edit in self.edits.values() if edit.water)
        of_provinces = sorted({edit.removes for edit in changed if key_of(edit.removes)})
        for entity in of_provinces:
            if footprint := self.residents.component(entity):
                self._set_entity(entity, None if self._removals[entity] else footprint)
        missing = terrain.removed_landmarks.difference(of_provinces).union(
            filter(self._removals.get, of_provinces)
        )
        if standing := [
            e for e in changed if e.footprint or (e.removes >= 0 and e.removes not in of_provinces)
        ]:
            landmarks = self._landmarks_after(standing)
        provider = terrain.provider.edited(terrain.provider.edits.changed(added, removed), waters)
        self.terrain = terrain.with_ground(provider, landmarks, missing)
        for edit in changed:
            if edit.water:
                names = iter([edit.thing.name])
                component = water_components(edit.water, provider.parts[Relief], [edit.entity], names)[0]
                self._set_entity(edit.entity, component if edit.id in self.edits else None)
            if edit.mark:
                self._set_entity(edit.entity, edit.mark if edit.id in self.edits else None)
        for edit in added:
            if edit.footprint:
                free_walkers(self._entities, self.terrain, edit.entity, edit.footprint)
        full = self.touched is None or len(self.touched) + len(changed) > _MAX_TOUCHED
        self.touched = None if full else [*(self.touched or ()), *changed]

    def _landmarks_after(self, edits: list[Edit]) -> tuple[Landmarks, Landmarks]:
        """Return the recipe's landmarks and the edits'. An unaffected set is reused, with its index."""
        standing, sets = self.terrain.parts[ShapeEntities].footprints, list(self.terrain.landmarks)
        changes: tuple[dict[int, Any], dict[int, Any]] = {}, {}
        for entity in sorted({edit.entity if edit.footprint else edit.removes for edit in edits}):
            placed = self.edits.get(entity - FIRST_EDITED_ID)
            footprint = placed.footprint if placed else standing.get(entity)
            footprint = None if self._removals.get(entity) else footprint
            changes[entity not in standing][entity] = footprint
            self._set_entity(entity, footprint)
        recipe, edited = (old.changed(new) if new else old for old, new in zip(sets, changes, strict=True))
        return recipe, edited

    def _set_entity(self, entity: int, component: object) -> None:
        """Spawn an edit's entity, or shelve it if `component` is None. It keeps a game's components."""
        if component is None and self._entities.exists(entity):
            self._entities.shelve(entity)
        elif component is not None and not self._entities.exists(entity):
            self._entities.spawn_terrain_entity(entity, component)

    def _forget(self, edits: list[Edit]) -> None:
        for edit in edits:
            self._entities.forget(edit.entity)
