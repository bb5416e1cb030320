"""The marching cubes table: the triangles for each case, derived from the cube's faces.

Corner c is at (x, z, y) = its bits 0, 1 and 2. A face whose rock is at two opposite corners is *ambiguous*:
the rock may join across it or not. Both cubes that share a face cut it the same way, so no hole can open.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Int32Array

EDGES = tuple((corner, axis) for axis in range(3) for corner in range(8) if not corner >> axis & 1)
"""A cube's edges, each as the corner that it starts from and the bit that it sets."""
CENTRE = len(EDGES)
"""The edge index that stands for a vertex in the middle of a loop."""
FACES = ((0, 2, 6, 4), (1, 5, 7, 3), (0, 4, 5, 1), (2, 3, 7, 6), (0, 1, 3, 2), (4, 6, 7, 5))
"""The corners of each face of a cube, counter-clockwise from outside."""

Loop = tuple[int, ...]


class Cases(NamedTuple):
    """The table of tilings. One's index is `first[rock corners]`, plus a bit per joined ambiguous face."""

    first: Int32Array
    ambiguous: ByteArray  # a bit for each of FACES
    starts: Int32Array  # tiling t has the rows starts[t] : starts[t + 1] of `triangles`
    triangles: ByteArray  # rows of three edges, counter-clockwise from the air
    centred: Int32Array  # for each tiling, a bit for each edge round its CENTRE


@functools.cache
def cases() -> Cases:
    first, ambiguous, tilings = [], [], list[list[Loop]]()
    for rock in range(256):
        faces = [n for n, face in enumerate(FACES) if len(_cuts(rock, face, False)) == 2]
        first.append(len(tilings))
        ambiguous.append(sum(1 << face for face in faces))
        for choice in range(1 << len(faces)):
            joined = {face for bit, face in enumerate(faces) if choice >> bit & 1}
            tilings.append([triangle for loop in _loops(rock, joined) for triangle in _triangulate(loop)])
    return Cases(
        np.array(first, np.int32),
        np.array(ambiguous, np.uint8),
        np.cumsum([0, *map(len, tilings)], dtype=np.int32),
        np.array([triangle for tiling in tilings for triangle in tiling], np.uint8),
        np.array([sum(1 << a for a, _, c in tiling if c == CENTRE) for tiling in tilings], np.int32),
    )


def _edge(a: int, b: int) -> int:
    return EDGES.index((a & b, (a ^ b).bit_length() - 1))


@functools.cache
def _cuts(rock: int, face: Loop, joined: bool) -> list[tuple[int, int]]:
    """Return the lines across a face, each from an edge where rock begins to one where it ends."""
    sides = [(a, b) for a, b in itertools.pairwise(face + face[:1]) if rock >> a & 1 != rock >> b & 1]
    return [
        (_edge(*side), _edge(*sides[(n + (-1 if joined else 1)) % len(sides)]))
        for n, side in enumerate(sides)
        if rock >> side[1] & 1
    ]


def _loops(rock: int, joined: set[int]) -> list[Loop]:
    next_edge = {b: a for n, face in enumerate(FACES) for a, b in _cuts(rock, face, n in joined)}
    loops = []
    while next_edge:
        loop = [min(next_edge)]
        while (edge := next_edge.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        loops.append(tuple(loop[::-1]))
    return loops


def _triangulate(loop: Loop) -> list[Loop]:
    length, triangles = _shortest(loop)
    fan: list[Loop] = [(*pair, CENTRE) for pair in itertools.pairwise(loop + loop[:1])]
    return triangles if length < math.inf else fan


@functools.cache
def _shortest(loop: Loop) -> tuple[float, list[Loop]]:
    """Return the least sum of squared diagonals that triangulates a loop, and those triangles."""
    options: list[tuple[float, list[Loop]]] = []
    for apex in range(1, len(loop) - 1):
        parts = [part for part in (loop[: apex + 1], loop[apex:]) if len(part) > 2]
        length = sum(_diagonal(part[0], part[-1]) + _shortest(part)[0] for part in parts)
        inner = [triangle for part in parts for triangle in _shortest(part)[1]]
        options.append((length, [(loop[0], loop[apex], loop[-1]), *inner]))
    return min(options, key=lambda option: option[0])


@functools.cache
def _diagonal(a: int, b: int) -> float:
    """Return a diagonal's squared length in half cells; inf in a face, where the next cube might use it."""
    ends = EDGES[a], EDGES[b]
    here, there = ([2 * (corner >> n & 1) + (n == axis) for n in range(3)] for corner, axis in ends)
    if any(p == q != 1 for p, q in zip(here, there, strict=True)):
        return math.inf
    return sum((p - q) ** 2 for p, q in zip(here, there, strict=True))
