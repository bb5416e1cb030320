"""Keep landmarks, crowds and entities' `Model`s in the prop store, rewriting the models that change."""

from collections.abc import Sequence

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.model import Model, tint_factors
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, unknown
from headwater.render.people import People
from headwater.render.prop_store import PropStore
from headwater.world.ecs.derived import Derived
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.ecs.spatial import PoseTracker
from headwater.world.recipes.settings import as_color
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.world import World

_NO_TINT = 1, 1, 1


class Models:
    def __init__(self, store: PropStore) -> None:
        self._store, self._kinds = store, {kind: index for index, kind in enumerate(store.kinds)}
        self._table, self._rows = np.zeros((0, 14)), range(0)  # a row for each model; a kind of −1 hides it
        self._poses, self._looks = PoseTracker(), Derived(self._look, 4, np.float64)
        self._landmarks: dict[Landmarks, range] = {}
        self._store_version, self._people = store.version, People(store)
        self.version = 0
        self.runs = self.casters = np.zeros((0, 4))  # a first-person camera's own model only casts a shadow

    def update(self, world: World, viewer: int, eye: Float64Array, reach: float) -> bool:
        """Refresh the store. Return whether a prop came or went, or a model within `reach` changed."""
        changed, self._store_version = self._store_version != self._store.version, self._store.version
        changed |= self._sync_landmarks(world.terrain.landmarks)
        changed |= self._sync_models(world, eye, reach) | self._people.update(world, eye, reach)
        ranges = self._rows, self._people.rows, *self._landmarks.values()
        self.runs = self.casters = np.array([[rows.start, rows.stop, 0.0, 1.0] for rows in ranges])
        if world.has(viewer, Transform, Model) and not world.get(viewer, Camera).distance:
            own = self._rows.start + self._poses.ids.searchsorted(viewer)
            self.runs = np.vstack([[own + 1, self._rows.stop, 0.0, 1.0], self.casters])
            self.runs[1, 1] = own
        return changed

    def _sync_models(self, world: World, eye: Float64Array, reach: float) -> bool:
        """Rewrite the models that have moved or changed. Return whether any of those is within `reach`."""
        join, before = world.state.entities.join(Transform, Model), self._looks.values
        looks, rows = self._looks.update(join), self._poses.update(join)
        walking = world.state.entities.join(Transform, Model, Walker)
        walkers, old = join.ids.searchsorted(walking.ids), self._table
        if rows is None:
            self._store.remove(self._rows)
            rows, self._table = np.arange(join.ids.size), np.zeros((join.ids.size, 14))
            self._rows = self._store.allocate(join.ids.size)
        else:
            restyled = np.flatnonzero((looks != before).any(axis=1)) if looks is not before else rows
            rows = np.unique(np.concatenate([rows, restyled, walkers]))
            old = old[rows]
        new = np.hstack([each[rows] for each in (*self._poses.poses, looks)])
        # As for the camera, frames fall between steps.
        new[rows.searchsorted(walkers), :3] += walking.read(2, "velocity") * (
            world.resource(Clock).owed * STEP
        )
        self._table[rows] = new
        self._store.write_models(self._rows.start + rows, new)
        self.version += not np.array_equal(old, new)
        near = (
            each[(np.abs(each[:, :3] - eye).max(axis=1) < reach) & (each[:, 13] >= 0)] for each in (old, new)
        )
        return not np.array_equal(*near)

    def _sync_landmarks(self, sets: Sequence[Landmarks]) -> bool:
        if self._landmarks.keys() == set(sets):
            return False
        for gone in self._landmarks.keys() - set(sets):
            self._store.remove(self._landmarks.pop(gone))
        for new in (each for each in sets if each not in self._landmarks):
            rows = [
                [*f.position, *f.rotation, *[f.scale] * 3, *_NO_TINT, self._kinds[f.mesh, f.variant]]
                for f in new.footprints.values()
            ]
            self._landmarks[new] = self._store.add_models(np.reshape(rows, (-1, 14)))
        return True

    def _look(self, model: Model) -> tuple[float, ...]:
        """Return a model's tint and its kind."""
        if not model.visible:
            return *_NO_TINT, -1
        given = model.tint
        tint = [part / 255 for part in as_color(given)] if isinstance(given, str) else tint_factors(given)
        return *tint, self._kind(model)

    def _kind(self, model: Model) -> int:
        if not isinstance(model.mesh, str):
            raise HeadwaterError(f"its mesh is a name given to app.add_mesh, not {model.mesh!r:.60}")
        if (model.mesh, 0) not in self._kinds:
            raise HeadwaterError(unknown("mesh", model.mesh, {name for name, _ in self._kinds}))
        if (model.mesh, model.variant) not in self._kinds:
            raise HeadwaterError(f"the mesh {model.mesh!r} has no variant {model.variant!r}")
        return self._kinds[model.mesh, model.variant]
