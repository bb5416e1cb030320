"""Keep landmarks, crowds and entities' `Model`s in the prop store, rewriting the models that change."""

from collections.abc import Sequence

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.animation import Animation
from headwater.components.asset import Asset
from headwater.components.model import Model, tint_factors, yaw_of
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.render.extrapolation import leads_of
from headwater.render.palette import Palette
from headwater.render.people import People
from headwater.render.prop_store import AT_REST, PropStore
from headwater.world.ecs.derived import Derived
from headwater.world.ecs.spatial import PoseTracker
from headwater.world.gameplay.animation.playback import Playback
from headwater.world.geometry.quaternions import about_y, product
from headwater.world.recipes.settings import as_color
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.terrain.scatter.catalogue import Catalogue
from headwater.world.world import World

_NO_TINT = 1, 1, 1
_LANDMARKS_WITHIN = 4000.0  # metres from a province
_POSED_WITHIN = 1000.0  # metres, at a scale of 1


class Models:
    def __init__(self, store: PropStore, catalogue: Catalogue) -> None:
        self._store, self._catalogue, self.palette = store, catalogue, Palette()
        self._posed, self._states = np.zeros(0, np.int64), np.zeros((0, 5))
        self._table, self._rows = np.zeros((0, 14)), range(0)  # a row for each model; a kind of −1 hides it
        self._poses, self._looks = PoseTracker(), Derived(self._look, 6, np.float64)
        self._landmarks: dict[Landmarks, range] = {}
        self._store_version, self._people = store.version, People(store, catalogue)
        self.version, self._unseen = 0, list[int]()
        self.runs = self.casters = np.zeros((0, 4))  # a first-person camera's own model only casts a shadow

    def update(self, world: World, viewer: int, eye: Float64Array, reach: float) -> bool:
        """Refresh the store. Return whether a prop came or went, or a model within `reach` changed."""
        changed, self._store_version = self._store_version != self._store.version, self._store.version
        terrain = world.terrain
        of_provinces = map(terrain.landmarks_of, terrain.loaded_provinces(eye, _LANDMARKS_WITHIN))
        changed |= self._sync_landmarks([*terrain.landmarks, *of_provinces])
        self.palette = Palette()
        changed |= self._sync_models(world, eye, reach) | self._sync_poses(world, eye, reach)
        changed |= self._people.update(world, eye, reach, self.palette)
        ranges = self._rows, self._people.rows, *self._landmarks.values()
        self.runs = self.casters = np.array([[rows.start, rows.stop, 0.0, 1.0] for rows in ranges])
        self._unseen = []
        if world.has(viewer, Transform, Model) and not world.get(viewer, Camera).distance:
            self._unseen = [int(self._poses.ids.searchsorted(viewer))]
            own = self._rows.start + self._unseen[0]
            self.runs = np.vstack([[own + 1, self._rows.stop, 0.0, 1.0], self.casters])
            self.runs[1, 1] = own
        return changed

    def gap(self, eye: Float64Array, extents: Float64Array) -> float:
        """Return how near to the eye any entity's model may come, given how far each kind reaches."""
        is_drawn = self._table[:, 13] >= 0
        is_drawn[self._unseen] = False
        rows = self._table[is_drawn]
        reach = extents[rows[:, 13].astype(np.int64)] * np.abs(rows[:, 7:10]).max(axis=1)
        return float((np.abs(rows[:, :3] - eye).max(axis=1) - reach).min(initial=np.inf))

    def _sync_models(self, world: World, eye: Float64Array, reach: float) -> bool:
        """Rewrite the models that have moved or changed. Return whether any of those is within `reach`."""
        join, before = world.state.entities.join(Transform, Model), self._looks.values
        looks, rows = self._looks.update(join), self._poses.update(join)
        (moving, leads), old = leads_of(world, join.ids), self._table
        if rows is not None and not (rows.size or moving.size) and looks is before:
            return False
        if rows is None:
            self._store.remove(self._rows)
            rows, self._table = np.arange(join.ids.size), np.zeros((join.ids.size, 14))
            self._rows, self._posed = self._store.allocate(join.ids.size), self._posed[:0]
        else:
            restyled = np.flatnonzero((looks != before).any(axis=1)) if looks is not before else rows
            rows = np.unique(np.concatenate([rows, restyled, moving]))
            old = old[rows]
        new = np.hstack([each[rows] for each in (*self._poses.poses, looks[:, :4])])
        new[rows.searchsorted(moving), :3] += leads
        if (yaws := looks[rows, 4:]).any():
            walks = np.isin(join.ids[rows], world.state.entities.join(Transform, Model, Walker).ids)
            new[:, 3:7] = product(new[:, 3:7], about_y(np.where(walks, yaws[:, 1], yaws[:, 0])))
        self._table[rows] = new
        self._store.write_models(self._rows.start + rows, new)
        self.version += not np.array_equal(old, new)
        near = (
            each[(np.abs(each[:, :3] - eye).max(axis=1) < reach) & (each[:, 13] >= 0)] for each in (old, new)
        )
        return not np.array_equal(*near)

    def _sync_poses(self, world: World, eye: Float64Array, reach: float) -> bool:
        """Pose the animated models. Return whether the pose of any within `reach` may have changed."""
        self._store.set_poses(self._rows.start + self._posed, AT_REST)
        before, self._posed = self._posed, self._posed[:0]
        if world.state.entities.join(Transform, Model, Animation).ids.size:
            playback, ids = world.resource(Playback), self._poses.ids
            playing = playback.playing()
            rows, states = ids.searchsorted(playing.join.ids).clip(max=ids.size - 1), playing.states()
            gaps = np.abs(self._table[rows, :3] - eye).max(axis=1) / np.abs(self._table[rows, 7:10]).max(
                axis=1
            ).clip(1)
            is_drawn = (ids[rows] == playing.join.ids) & (self._table[rows, 13] >= 0) & (gaps < _POSED_WITHIN)
            for number, rig in enumerate(playback.rigs):
                if (chosen := is_drawn & (playing.rigs == number)).any():
                    self._store.set_poses(
                        self._rows.start + rows[chosen], self.palette.add(rig, states[chosen])
                    )
            self._posed, (self._states, states) = rows[is_drawn], (states, self._states)
            if np.array_equal(states, self._states) and np.array_equal(before, self._posed):
                return False
        if not (rows := np.concatenate([before, self._posed])).size:
            return False
        self.version += 1
        return bool(np.abs(self._table[rows, :3] - eye).max(axis=1).min() < reach)

    def _sync_landmarks(self, sets: Sequence[Landmarks]) -> bool:
        if self._landmarks.keys() == set(sets):
            return False
        for gone in self._landmarks.keys() - set(sets):
            self._store.remove(self._landmarks.pop(gone))
        for new in (each for each in sets if each not in self._landmarks):
            rows = [
                [*f.position, *f.rotation, *f.scales, *_NO_TINT, self._store.kind_of(f.mesh, f.variant)]
                for f in new.footprints.values()
            ]
            self._landmarks[new] = self._store.add_models(np.reshape(rows, (-1, 14)))
        return True

    def _look(self, model: Model) -> tuple[float, ...]:
        """Return a model's tint and its kind; and its yaw if it has no `Walker`, and if it has one."""
        if not model.visible:
            return *_NO_TINT, -1, 0, 0
        given, kind = model.tint, self._store.kind_of(model.mesh, model.variant)
        tint = [part / 255 for part in as_color(given)] if isinstance(given, str) else tint_factors(given)
        self._store.urgent.add(kind)
        is_file = isinstance(self._catalogue.variant_of(model.mesh, model.variant), Asset)
        return *tint, kind, yaw_of(model, is_file, False), yaw_of(model, is_file, True)
