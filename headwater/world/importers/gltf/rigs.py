"""A glTF's tree of nodes, its skins and its clips."""

from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.asset import CUBIC, LINEAR, ROTATION, SCALE, STEP, TRANSLATION, Rig, Skeleton
from headwater.errors import HeadwaterError
from headwater.world.importers.features import MAX_DEPTH
from headwater.world.importers.gltf.document import Document
from headwater.world.importers.gltf.limits import MAX_JOINTS, MAX_KEYS, MAX_NODES, Budget

_PARTS = {"translation": (TRANSLATION, 3), "rotation": (ROTATION, 4), "scale": (SCALE, 3)}
_INTERPOLATIONS = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBIC}
_UNMOVED = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_STILL = 1e-6  # exporters bake a channel for every joint, though most vary only by rounding
_IDENTITY = np.eye(4)[:3]


class RigBuilder:
    """Lists the scene's nodes, parents first, and gives out bones as meshes ask for them."""

    def __init__(self, document: Document) -> None:
        self._document, self._place_of = document, dict[int, int]()
        self.nodes, self.parents = list[Any](), list[int]()
        self._bones, self._inverse_binds = list[int](), list[Float64Array]()
        self._first_bones: dict[tuple[str, int], int] = {}
        self._joints = Budget(MAX_JOINTS, "joints and moving parts")
        self.is_animated = bool(document.all("animations"))
        pending = [(root, -1, 0) for root in reversed(document.roots())]
        while pending:
            index, parent, depth = pending.pop()
            if depth > MAX_DEPTH or len(self.nodes) >= MAX_NODES:
                raise HeadwaterError(f"it is over the limit of {MAX_NODES:,} nodes, nested {MAX_DEPTH} deep")
            place = len(self.nodes)
            self._place_of.setdefault(index, place)
            self.nodes.append(node := document.item("nodes", index))
            self.parents.append(parent)
            pending += [(child, place, depth + 1) for child in reversed(node.get("children", ()))]

    def lineage(self, place: int) -> list[Any]:
        """Return a node and its ancestors, from it upwards."""
        return [] if place < 0 else [self.nodes[place], *self.lineage(self.parents[place])]

    def rigid_bone(self, place: int) -> int:
        """Return the bone that moves an unskinned mesh with its node."""
        if self.is_animated and ("node", place) not in self._first_bones:
            self._joints.spend(1)
            self._add_bones(("node", place), [place], _IDENTITY[None])
        return self._first_bones.get(("node", place), 0)

    def skin_bones(self, index: int) -> range:
        """Return the bones of a skin's joints."""
        skin = self._document.item("skins", index)
        if ("skin", index) not in self._first_bones:
            self._joints.spend(count := len(skin["joints"]))
            binds = np.broadcast_to(_IDENTITY, (count, 3, 4))
            if "inverseBindMatrices" in skin:
                columns = self._document.accessor(skin["inverseBindMatrices"])[:count]
                binds = columns.reshape(count, 4, 4).transpose(0, 2, 1)[:, :3]
            if missing := set(skin["joints"]) - self._place_of.keys():
                raise ValueError(f"node {min(missing)} is a joint, but is not in the scene")
            self._add_bones(("skin", index), [self._place_of[joint] for joint in skin["joints"]], binds)
        return range(first := self._first_bones["skin", index], first + len(skin["joints"]))

    def skeleton(self) -> Skeleton:
        """Return the nodes, and the bones so far, with no clips."""
        count = len(self.nodes)
        rest = [
            [n for part, unmoved in _UNMOVED.items() for n in node.get(part, unmoved)] for node in self.nodes
        ]
        has_matrix, fixed = (
            np.array([bool(n.get("matrix")) for n in self.nodes], np.int64),
            np.zeros((count, 3, 4)),
        )
        for place in np.flatnonzero(has_matrix):
            fixed[place] = np.reshape(self.nodes[place]["matrix"], (4, 4)).T[:3]
        nodes = np.array(self.parents, np.int64), np.array(rest, float).reshape(count, 10), fixed, has_matrix
        if not (np.isfinite(nodes[1]).all() and np.isfinite(fixed).all()):
            raise ValueError("a node's transform is not finite")
        bones = np.array(self._bones, np.int64), np.array(self._inverse_binds).reshape(-1, 3, 4)
        keys: Any = np.zeros((0, 5), np.int64), np.zeros(0), np.zeros((0, 3, 4))
        return Skeleton(*nodes, *bones, np.zeros(1, np.int64), *keys)

    def rig(self) -> Rig:
        clips, durations, ends, rows = dict[str, int](), list[float](), [0], list[tuple[int, ...]]()
        times, values, budget = [np.zeros(0)], [np.zeros((0, 3, 4))], Budget(MAX_KEYS, "keys in its clips")
        total, rest = 0, (still := self.skeleton()).rest
        for number, animation in enumerate(self._document.all("animations")):
            name = str(animation.get("name") or number)
            clips[f"{name}#{number}" if name in clips else name], duration = number, 0.0
            for channel in animation["channels"]:
                target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
                if target["path"] not in _PARTS:
                    self._document.skipped.add("the animation of shapes or materials")
                elif target.get("node") in self._place_of:
                    budget.spend(self._document.item("accessors", sampler["input"])["count"])
                    (part, width), kind = (
                        _PARTS[target["path"]],
                        _INTERPOLATIONS[sampler.get("interpolation", "LINEAR")],
                    )
                    at, keys = self._keys(sampler, width, kind)
                    duration, place = max(duration, at[-1]), self._place_of[target["node"]]
                    count = 1 if kind != CUBIC and np.ptp(keys, axis=0).max() < _STILL else len(at)
                    if count == 1 and np.abs(keys[0, 1, :width] - rest[place, part:][:width]).max() < _STILL:
                        continue
                    rows.append((place, part, kind, total, total := total + count))
                    times.append(at[:count])
                    values.append(keys[:count])
            durations.append(duration)
            ends.append(len(rows))
        skeleton = still._replace(
            clips=np.array(ends, np.int64),
            channels=np.array(rows, np.int64).reshape(-1, 5),
            times=np.concatenate(times),
            values=np.concatenate(values),
        )
        joints = {str(node["name"]): n for n, node in reversed(list(enumerate(self.nodes))) if "name" in node}
        return Rig(skeleton, joints, clips, np.array(durations, float))

    def _keys(self, sampler: Any, width: int, interpolation: int) -> tuple[Float64Array, Float64Array]:
        times, given = (
            self._document.accessor(sampler["input"])[:, 0],
            self._document.accessor(sampler["output"]),
        )
        if not len(times) or (times[1:] < times[:-1]).any():
            raise ValueError("the times of a clip's keys do not rise")
        keys = np.zeros((len(times), 3, 4))
        rows = slice(None) if interpolation == CUBIC else slice(1, 2)
        keys[:, rows, :width] = given.reshape(keys[:, rows, :width].shape)
        return times, keys

    def _add_bones(self, key: tuple[str, int], places: list[int], inverse_binds: Float64Array) -> None:
        self._first_bones[key] = len(self._bones)
        self._bones += places
        self._inverse_binds += list(inverse_binds)
