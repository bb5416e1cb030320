"""Which clip of which rig each animated entity plays, as arrays."""

from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.animation import Animation
from headwater.components.asset import Asset, Rig
from headwater.components.model import Model
from headwater.errors import HeadwaterError, unknown
from headwater.world.ecs.derived import Derived
from headwater.world.ecs.entities import Entities
from headwater.world.ecs.joins import Join
from headwater.world.geometry.posing import rest_states
from headwater.world.terrain.scatter.catalogue import Catalogue


class Playing(NamedTuple):
    """The entities that have a `Model` and an `Animation`, a row each."""

    join: Join
    rigs: Int64Array  # of `Playback.rigs`; −1 where a box stands in for the model
    clips: Int64Array  # (n, 2): its clip and the previous one, or −1
    durations: Float64Array  # of those

    def states(self) -> Float64Array:
        """Return each one's state, as `posing` takes it."""
        states = rest_states(len(self.rigs))
        states[:, 0:3:2] = self.clips
        for column, name in ((1, "time"), (3, "previous_time"), (4, "previous_share")):
            states[:, column] = self.join.read(1, name)
        share = states[:, 4].clip(0, 1) * (self.clips[:, 1] >= 0)
        states[:, 4] = share * share * (3 - 2 * share)
        return states


class Playback:
    """The resource that looks up rigs and clips, again only for the entities that change."""

    def __init__(self, entities: Entities, catalogue: Catalogue) -> None:
        self._entities, self._catalogue = entities, catalogue
        self.rigs: list[Rig] = []
        self._names: dict[Any, int] = {None: 0}
        self._models, self._clips = (
            Derived(self._rig_number, 1, np.int64),
            Derived(self._numbers, 2, np.int64),
        )
        self._sources: tuple[object, ...] = ()
        self._playing: Playing | None = None

    def playing(self) -> Playing:
        join = self._entities.join(Model, Animation)
        rigs, names = self._models.update(self._entities.join(Animation, Model)), self._clips.update(join)
        if self._playing is None or any(
            a is not b for a, b in zip(self._sources, (join, rigs, names), strict=True)
        ):
            rows, firsts, which = np.unique(
                np.hstack([rigs, names]), axis=0, return_index=True, return_inverse=True
            )
            found = [self._find(int(join.ids[n]), *row) for n, row in zip(firsts, rows.tolist(), strict=True)]
            table = np.reshape(found, (-1, 4))[which.ravel()]
            self._playing = Playing(
                join, rigs[:, 0].copy(), table[:, :2].astype(np.int64), table[:, 2:].copy()
            )
            self._sources = join, rigs, names
        return self._playing

    def rig_of(self, model: Model) -> Rig | None:
        """Return a model's rig, or None if a box stands in for it."""
        mesh = self._catalogue.variant_of(model.mesh, model.variant)
        if not (isinstance(mesh, Asset) or self._catalogue.makers[model.mesh].is_stand_in):
            raise HeadwaterError(f"the mesh {model.mesh!r} has no clips or joints: only a glTF file has them")
        return mesh.rig if isinstance(mesh, Asset) else None

    def _rig_number(self, model: Model) -> tuple[int]:
        if (rig := self.rig_of(model)) and rig not in self.rigs:
            self.rigs.append(rig)
        return (self.rigs.index(rig) if rig else -1,)

    def _numbers(self, animation: Animation) -> list[int]:
        if not isinstance(animation.clip, str):
            raise HeadwaterError(f"a clip is given by its name, not {animation.clip!r:.80}")
        return [
            self._names.setdefault(name, len(self._names)) for name in (animation.clip, animation.previous)
        ]

    def _find(self, entity: int, number: int, clip: int, previous: int) -> list[float]:
        if number < 0:
            return [-1, -1, 0, 0]
        rig, names = self.rigs[number], list(self._names)
        if names[clip] not in rig.clips:
            raise HeadwaterError(
                f"the Animation of entity {entity}: {unknown('clip', names[clip], rig.clips)}"
            )
        clips = [rig.clips.get(names[n], -1) for n in (clip, previous)]
        return [*clips, *rig.durations[clips]]
