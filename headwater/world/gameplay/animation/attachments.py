"""Put each entity that has a `Parent` where that has it."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.components.animation import Parent
from headwater.components.asset import Rig
from headwater.components.model import Model, yaw_of
from headwater.components.packing import numbers
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, unknown, whole_number
from headwater.world.ecs.derived import Derived
from headwater.world.ecs.entities import Entities
from headwater.world.gameplay.animation.playback import Playback
from headwater.world.geometry.posing import joint_poses, rest_states
from headwater.world.geometry.quaternions import about_y, compose
from headwater.world.geometry.triangle_soup import rotated
from headwater.world.runtime.kernels import brief_kernel

_FIELDS = "position", "rotation", "scale"
_NO_JOINT = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0


class _Links(NamedTuple):
    """The attached entities, each after its parent."""

    children: Int64Array
    parents: Int64Array
    roots: Int64Array
    offsets: Float64Array  # (n, 10)
    turns: Float64Array  # of the parent's model, for those on a joint
    joints: dict[Rig, tuple[Int64Array, Int64Array]]  # which of them are on that rig, and on which nodes


class Attachments:
    """The resource that orders attached entities, again only when a `Parent` or a `Model` changes."""

    def __init__(self, entities: Entities, playback: Playback) -> None:
        self._entities, self._playback = entities, playback
        self._given, self._models = (
            Derived(self._describe, 2, np.int64),
            Derived(self._describe_model, 2, np.int64),
        )
        self._links: _Links | None = None
        self._sources: tuple[object, ...] = ()

    def roots_of(self, entities: Int64Array) -> Int64Array:
        """Return the topmost parent of each entity as of the last step, or itself if it has none."""
        if not self._links:
            return entities
        order = np.argsort(self._links.children)
        at = order[self._links.children.searchsorted(entities, sorter=order).clip(max=order.size - 1)]
        return np.where(self._links.children[at] == entities, self._links.roots[at], entities)

    def update(self) -> None:
        entities = self._entities
        if not (attached := entities.join(Parent).ids).size:
            self._links, self._sources = None, ()
            return
        if (join := entities.join(Transform, Parent)).ids.size < attached.size:
            for entity in np.setdiff1d(attached, join.ids).tolist():
                entities.add(entity, (Transform(),))
            join = entities.join(Transform, Parent)
        everyone, models, walkers = entities.join(Transform), entities.join(Model), entities.join(Walker)
        sources = self._given.update(join), self._models.update(models), walkers
        is_whole = self._links and np.isin(self._links.parents, everyone.ids).all()
        if not is_whole or any(a is not b for a, b in zip(self._sources, sources, strict=True)):
            self._links, self._sources = self._link(), sources
        if links := self._links:
            rows = (everyone.rows[0].numbers[everyone.ids.searchsorted(each)] for each in links[:2])
            with everyone.in_place(*_FIELDS):
                columns = (everyone.tables[0].columns[name].data for name in _FIELDS)
                _place(*columns, *rows, links.offsets, links.turns, self._joint_poses(links))  # type: ignore[call-arg]

    def _joint_poses(self, links: _Links) -> Float64Array:
        poses = np.tile(_NO_JOINT, (links.children.size, 1))
        if links.joints:
            playing = self._playback.playing()
            states, ids = np.vstack([playing.states(), rest_states(1)]), np.append(playing.join.ids, -1)
            for rig, (rows, nodes) in links.joints.items():
                at = playing.join.ids.searchsorted(links.parents[rows])
                poses[rows] = joint_poses(
                    rig.skeleton, states[np.where(ids[at] == links.parents[rows], at, -1)], nodes
                )
        return poses

    def _link(self) -> _Links | None:
        entities, parents = self._entities, dict[int, Parent]()
        for entity, transform, parent in list(entities.query((Transform, Parent))):
            if entities.component(int(parent.entity), Transform) is None:
                entities.remove(entity, Parent)
                continue
            for name in _FIELDS:
                if getattr(parent, name) is None:
                    setattr(parent, name, getattr(transform, name).tolist())
            parents[entity] = parent
        lines = sorted((_ancestry(entity, parents) for entity in parents), key=len)
        offsets, yaws, joints = [], np.zeros(len(lines)), dict[Rig, list[tuple[int, int]]]()
        for row, (entity, holder, *_) in enumerate(lines):
            try:
                offsets.append(_offset_of(parent := parents[entity]))
                if parent.joint is not None and (found := self._joint(holder, parent.joint)):
                    rig, node, yaws[row] = found
                    joints.setdefault(rig, []).append((row, node))
            except HeadwaterError as error:
                raise HeadwaterError(f"the Parent of entity {entity}: {error}") from None
        if not lines:
            return None
        children, holders, roots = np.array([(*line[:2], line[-1]) for line in lines]).T.copy()
        grouped = {rig: tuple(np.array(pairs).T.copy()) for rig, pairs in joints.items()}
        return _Links(children, holders, roots, np.array(offsets), about_y(yaws), grouped)

    def _joint(self, holder: int, name: str) -> tuple[Rig, int, float] | None:
        if (model := self._entities.component(holder, Model)) is None:
            raise HeadwaterError(f"it names the joint {name!r:.80}, but entity {holder} has no Model")
        if not (rig := self._playback.rig_of(model)):
            return None
        if not isinstance(name, str) or name not in rig.joints:
            raise HeadwaterError(unknown("joint", name, rig.joints))
        return (
            rig,
            rig.joints[name],
            yaw_of(model, True, self._entities.component(holder, Walker) is not None),
        )

    def _describe(self, parent: Parent) -> tuple[int, int]:
        return whole_number("entity", parent.entity, 0, 2**62), hash(repr(parent))

    def _describe_model(self, model: Model) -> tuple[int, int]:
        return hash(repr(model.mesh)), hash(repr(model.yaw))


def _offset_of(parent: Parent) -> list[float]:
    position, rotation, scale = (
        numbers(name, getattr(parent, name), 4 if name == "rotation" else 3) for name in _FIELDS
    )
    return [*position, *Transform(rotation=rotation).rotation, *scale]


def _ancestry(entity: int, parents: dict[int, Parent]) -> list[int]:
    line = [entity]
    while line[-1] in parents:
        line.append(int(parents[line[-1]].entity))
        if len(line) > len(parents) + 1:
            raise HeadwaterError(f"entity {line[-1]} is its own Parent, directly or through others")
    return line


@brief_kernel
def _place(
    positions: Float64Array,
    rotations: Float64Array,
    scales: Float64Array,
    children: Int64Array,
    parents: Int64Array,
    offsets: Float64Array,
    turns: Float64Array,
    joints: Float64Array,
) -> None:
    for n in range(children.size):
        child, parent, own, joint = children[n], parents[n], offsets[n], joints[n]
        at, size, (a, b, c, d) = positions[parent], scales[parent], rotations[parent]
        base = compose((a, b, c, d), turns[n])
        x, y, z = rotated((own[0], own[1], own[2]), (joint[3], joint[4], joint[5]), joint[6])
        local = (x + joint[0]) * size[0], (y + joint[1]) * size[1], (z + joint[2]) * size[2]
        x, y, z = rotated(local, base[:3], base[3])
        positions[child, 0], positions[child, 1], positions[child, 2] = at[0] + x, at[1] + y, at[2] + z
        turn = compose(compose(base, joint[3:]), own[3:7])
        rotations[child, 0], rotations[child, 1], rotations[child, 2], rotations[child, 3] = turn
        for axis in range(3):
            scales[child, axis] = size[axis] * own[7 + axis]
