"""Keep landmarks, crowds and entities' `Model`s in the prop store, rewriting the models when any changes."""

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
from headwater.world.ecs.schedule import STEP, Clock
from headwater.world.recipes.settings import as_color
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.world import World

_NO_TINT = 1, 1, 1


class Models:
    def __init__(self, store: PropStore) -> None:
        self._store, self._kinds = store, {kind: index for index, kind in enumerate(store.kinds)}
        self._table, self._rows = np.zeros((0, 14)), range(0)
        self._landmarks: dict[Landmarks, range] = {}
        self._store_version, self._people = store.version, People(store)
        self.version = 0
        self.runs = self.casters = np.zeros((0, 4))  # a first-person camera's own model only casts a shadow

    def update(self, world: World, viewer: int, eye: Float64Array, reach: float) -> bool:
        """Refresh the store. Return whether a prop came or went, or a model within `reach` changed."""
        shown = [row for row in world.query(Transform, Model) if row[2].visible]
        shown.sort(key=lambda row: row[0] == viewer)
        table = np.array([self._row(world, *row) for row in shown], np.float64).reshape(-1, 14)
        changed, self._store_version = self._store_version != self._store.version, self._store.version
        changed |= self._sync_landmarks(world.terrain.landmarks)
        if changed or not np.array_equal(table, self._table):
            near = [rows[np.abs(rows[:, :3] - eye).max(axis=1) < reach] for rows in (self._table, table)]
            changed |= not np.array_equal(*near)
            self._store.remove(self._rows)
            self._table, self._rows, self.version = table, self._store.add_models(table), self.version + 1
        changed |= self._people.update(world, eye, reach)
        first_person = bool(shown) and shown[-1][0] == viewer and not world.get(viewer, Camera).distance
        ranges = self._rows, self._people.rows, *self._landmarks.values()
        self.casters = np.array([[rows.start, rows.stop, 0.0, 1.0] for rows in ranges])
        self.runs = self.casters.copy()
        self.runs[0, 1] -= first_person
        return changed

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

    def _row(self, world: World, entity: int, transform: Transform, model: Model) -> list[float]:
        position = transform.position
        if walker := world.try_get(entity, Walker):  # as for the camera, frames fall between steps
            position = position + np.multiply(walker.velocity, world.resource(Clock).owed * STEP)
        try:
            kind = self._kind(model)
            given = model.tint
            tint = [part / 255 for part in as_color(given)] if isinstance(given, str) else tint_factors(given)
        except ValueError as error:
            raise HeadwaterError(f"the Model of entity {entity}: {error}") from None
        return [*position.tolist(), *transform.rotation.tolist(), *transform.scale.tolist(), *tint, kind]

    def _kind(self, model: Model) -> int:
        if not isinstance(model.mesh, str):
            raise HeadwaterError(f"its mesh is a name given to app.add_mesh, not {model.mesh!r:.60}")
        if (model.mesh, 0) not in self._kinds:
            raise HeadwaterError(unknown("mesh", model.mesh, {name for name, _ in self._kinds}))
        if (model.mesh, model.variant) not in self._kinds:
            raise HeadwaterError(f"the mesh {model.mesh!r} has no variant {model.variant!r}")
        return self._kinds[model.mesh, model.variant]
