"""The land on a coarse grid, and what is found on it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import headwater as hw

_PITCH, _MOST_POINTS = 32.0, 512  # metres; along a side


class Spot(NamedTuple):
    """A place that has no name yet."""

    kind: str
    position: tuple[float, float, float]
    radius: float = 30.0
    river: str = ""  # the name of the one that it is on
    landmark: Any = None


class Survey:
    """A planner's estimate of its whole region, as grids."""

    def __init__(self, planning: hw.Planning) -> None:
        self.planning, self.terrain, self.sea = planning, planning.terrain, planning.terrain.sea_level
        x0, z0, x1, z1 = planning.region
        self.pitch = max(min(_PITCH, min(x1 - x0, z1 - z0) / 4), max(x1 - x0, z1 - z0) / _MOST_POINTS)
        axes = (np.arange(low + self.pitch / 2, high, self.pitch) for low, high in ((x0, x1), (z0, z1)))
        self.xz = np.stack(np.meshgrid(*axes), axis=-1)
        self.estimate = self.at(self.xz)
        self.height = self.grid(self.estimate.height)
        self.own = planning.contains(self.xz[..., 0], self.xz[..., 1], 100.0)
        self.rivers = self.terrain.marks(hw.River)

    def at(self, points: np.ndarray) -> hw.Estimate:
        """Return the estimate at points (..., 2), as flat arrays."""
        return self.planning.estimate(*points.reshape(-1, 2).T)

    def grid(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.xz.shape[:2])

    def ground(self, points: np.ndarray) -> np.ndarray:
        """Return the final mesh's height at points (..., 2), or that of the sea outside the world."""
        return np.nan_to_num(self.terrain.sample(points[..., 0], points[..., 1]).height, nan=self.sea)

    def on_ground(self, xz: np.ndarray) -> tuple[float, float, float]:
        return float(xz[0]), float(self.ground(xz)), float(xz[1])

    def around(self, values: np.ndarray, metres: float, reduce: Any) -> np.ndarray:
        """Return a reduction, such as `np.max`, of a grid within `metres` of each point along x and z."""
        radius = max(round(metres / self.pitch), 1)
        for _ in range(2):
            padded = np.pad(values, ((radius, radius), (0, 0)), "edge")
            values = reduce(np.moveaxis(sliding_window_view(padded, 2 * radius + 1, axis=0), -1, 0), axis=0)
            values = np.ascontiguousarray(values.T)
        return values

    @cached_property
    def gradient(self) -> np.ndarray:
        return self.grid(self.estimate.gradient)


def spread(points: np.ndarray, scores: np.ndarray, spacing: float, most: int) -> list[int]:
    """Return the indices of the best of some rows (x, z), of which no two are within `spacing`."""
    chosen, left = list[int](), np.argsort(-scores, kind="stable")
    while left.size and len(chosen) < most:
        chosen.append(int(left[0]))
        left = left[hw.geometry.lengths(points[left] - points[left[0]]) > spacing]
    return chosen


def square(reach: float, step: float) -> np.ndarray:
    """Return a grid of offsets (x, z), as [row, column, axis]."""
    return np.stack(np.meshgrid(*[np.arange(-reach, reach + step / 2, step)] * 2), axis=-1)


RING = np.array([hw.geometry.sin_cos(22.5 * n) for n in range(16)])
"""Sixteen directions, as unit vectors."""
