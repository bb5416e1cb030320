"""The passes that draw the sky, and the sea plane that follows the camera."""

import numpy as np

from headwater.render.buffers import DrawStats, MeshPool
from headwater.render.program import Program
from headwater.render.quality import Quality

_SECTORS = 8
_RADII = 4.0 ** np.arange(1, 11)  # rings out to the horizon; one huge triangle would lose its depth


class FlatPass:
    """A pass that draws one 2D mesh with one shader program."""

    def __init__(self, program: Program, points: np.ndarray, triangles: np.ndarray, tally: DrawStats) -> None:
        self._program = program
        vertices = np.ascontiguousarray(points, np.float32).view(np.uint8)
        self._pool = MeshPool((("f4", 2),), tally)
        self._mesh = self._pool.add(vertices, np.ascontiguousarray(triangles, np.int32))

    def draw(self) -> None:
        self._program.use()
        self._pool.draw(self._mesh)

    def close(self) -> None:
        self._program.close()
        self._pool.close()


def sky_pass(fine: bool, tally: DrawStats) -> FlatPass:
    screen_triangle = np.array([[-1, -1], [3, -1], [-1, 3]])
    return FlatPass(Program("sky", FINE=int(fine)), screen_triangle, np.arange(3), tally)


def sea_pass(quality: Quality, tally: DrawStats) -> FlatPass:
    angles = np.arange(_SECTORS) * 2 * np.pi / _SECTORS
    points = np.append(0, _RADII)[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    here = np.arange(len(_RADII) * _SECTORS).reshape(-1, _SECTORS)
    beside = np.roll(here, 1, axis=1)
    quads = np.stack([here, beside, beside + _SECTORS, here, beside + _SECTORS, here + _SECTORS], axis=-1)
    return FlatPass(Program("sea", **quality.defines), points.reshape(-1, 2), quads, tally)
