"""Carry the walkers that stand on a collider along with it."""

import math
from dataclasses import dataclass, field

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.ecs.joins import Join
from headwater.world.geometry.triangle_soup import rotated
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.queries.colliders import ColliderSet


@dataclass(eq=False)
class Riders:
    """The resource that holds which walkers stood on a collider after the last step."""

    pairs: Int64Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))  # a walker, and its support
    poses: Float64Array = field(default_factory=lambda: np.zeros((0, 10)))  # the support's, as it was then
    feet: Float64Array = field(default_factory=lambda: np.zeros((0, 3)))  # the walker's position

    def note(self, walkers: Join, colliders: ColliderSet, supports: Int64Array) -> None:
        """Remember the collider that each walker stands on, given as its row or −1."""
        riding = np.flatnonzero(supports >= 0)
        if riding.size or len(self.pairs):
            under = supports[riding]
            self.pairs = np.column_stack([walkers.ids[riding], colliders.ids[under]])
            self.poses = np.hstack([each[under] for each in colliders.poses])
            self.feet = walkers.tables[0].columns["position"].data[walkers.rows[0].numbers[riding]]

    def carry(self, walkers: Join, colliders: ColliderSet) -> None:
        """Move and turn each rider as its support has since. One that a game has moved itself is left."""
        if not (len(self.pairs) and walkers.ids.size and colliders.ids.size):
            return
        riders, under = (
            ids.searchsorted(wanted).clip(max=ids.size - 1)
            for ids, wanted in zip((walkers.ids, colliders.ids), self.pairs.T, strict=True)
        )
        poses, rows = np.hstack([each[under] for each in colliders.poses]), walkers.rows[0].numbers[riders]
        is_there = (walkers.ids[riders] == self.pairs[:, 0]) & (colliders.ids[under] == self.pairs[:, 1])
        if (moved := is_there & (poses != self.poses).any(axis=1)).any():
            with walkers.in_place("position", "rotation"):
                positions, rotations = (walkers.tables[0].columns[n].data for n in ("position", "rotation"))
                moved &= (positions[rows] == self.feet).all(axis=1) & np.isfinite(poses).all(axis=1)
                _carry(
                    positions, rotations, rows[moved], self.poses.reshape(poses.shape)[moved], poses[moved]
                )


@brief_kernel
def _carry(
    positions: Float64Array, rotations: Float64Array, rows: Int64Array, olds: Float64Array, news: Float64Array
) -> None:
    for n, row in enumerate(rows):
        old, new, at = olds[n], news[n], positions[row]
        x, y, z = rotated(
            (at[0] - old[0], at[1] - old[1], at[2] - old[2]), (-old[3], -old[4], -old[5]), old[6]
        )
        x, z = x * (new[7] / old[7] if old[7] else 1.0), z * (new[9] / old[9] if old[9] else 1.0)
        x, y, z = rotated((x, y * (new[8] / old[8] if old[8] else 1.0), z), (new[3], new[4], new[5]), new[6])
        at[0], at[1], at[2] = x + new[0], y + new[1], z + new[2]
        # The part of the support's turn that is about the vertical.
        sine = new[4] * old[6] - new[6] * old[4] + new[3] * old[5] - new[5] * old[3]
        cosine = new[3] * old[3] + new[4] * old[4] + new[5] * old[5] + new[6] * old[6]
        if sine:
            length, own = math.sqrt(sine * sine + cosine * cosine), rotations[row]
            sine, cosine, (x, y, z, w) = sine / length, cosine / length, (own[0], own[1], own[2], own[3])
            own[0], own[1] = cosine * x + sine * z, cosine * y + sine * w
            own[2], own[3] = cosine * z - sine * x, cosine * w - sine * y
