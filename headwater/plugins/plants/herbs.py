"""Grass, reeds and flowers."""

from typing import NamedTuple

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import UP, blend, leaf_quads, radial, rgb, sway_of, tube, unit


class Bloom(NamedTuple):
    """The colours and proportions of a kind of flower."""

    heart: str
    rim: str
    radius: float
    cupped: float  # how far the rim rises, in radii
    height: float
    heads: int
    petals: int
    notch: float  # how deep the gaps between them are


BLOOMS = {
    "poppy": Bloom("#5c1210", "#f2402a", 0.056, 0.6, 0.56, 3, 6, 0.1),
    "daisy": Bloom("#f3cd3f", "#fdfbf2", 0.046, 0.1, 0.42, 5, 10, 0.5),
    "buttercup": Bloom("#e8a812", "#ffdf3a", 0.034, 0.45, 0.45, 6, 5, 0.22),
}
_STEM = "#3f6a33", "#7ba04b"


def grass(_: int) -> hw.Mesh:
    """Return three leaves from one root. They are white, since each blade takes the ground's colour."""
    dirs, heights = radial([0.75, 0.1, 0.42]), hw.GrassBatch.BLADE_HEIGHT * np.array([1.0, 0.8, 0.66])
    roots, leans = 0.045 * dirs, np.array([0.36, 0.52, 0.66])

    def form(count: int, width: float, jointed: bool, far: hw.Mesh | None) -> hw.Mesh:
        feet = roots[:count] * (count > 1)
        positions, triangles = _blades(feet, dirs[:count], heights[:count], leans[:count], width, jointed)
        sway = sway_of(positions, hw.GrassBatch.BLADE_HEIGHT, 0.17)
        return hw.Mesh(positions, triangles, (1, 1, 1), normals=UP, sway=sway, leafy=1.0, far=far)

    return form(3, 0.03, True, form(3, 0.045, False, form(1, 0.075, False, None)))


def reeds(variant: int) -> hw.Mesh:
    random = np.random.default_rng([7, variant])
    dirs = radial(random.random(14))
    roots, heights = dirs * random.uniform(0.03, 0.26, (14, 1)), random.uniform(0.75, 1.45, 14)
    roots[:, 1] = -0.1
    leans = random.uniform(0.06, 0.42, 14)

    def leaves(count: int, width: float, jointed: bool) -> hw.Mesh:
        shape = _blades(roots[:count], dirs[:count], heights[:count], leans[:count], width, jointed)
        return _herb(*shape, blend("#3b6336", "#a9b962", shape[0][:, 1] / 1.4), 1.5)

    spikes = []
    for root, direction in zip(roots[: 2 + variant], dirs, strict=False):
        along = np.array([0, 0.84, 0.85, 0.97, 1.0])[:, None]
        path = root + along * random.uniform(1.3, 1.6) * UP + 0.14 * along**2 * direction
        positions, triangles, _ = tube(path, [0.009, 0.006, 0.023, 0.023, 0.002], 3)
        spikes.append(_herb(positions, triangles, blend("#86a052", "#5e3d26", np.arange(15) >= 6), 1.5))
    return hw.Mesh.join(
        [leaves(14, 0.04, True), *spikes], far=hw.Mesh.join([leaves(8, 0.075, False), spikes[0]])
    )


def flowers(bloom: Bloom, _: int) -> hw.Mesh:
    random = np.random.default_rng(8)
    dirs = radial(0.382 * np.arange(bloom.heads))
    tops = dirs * random.uniform(0.08, 0.26, (bloom.heads, 1))
    tops[:, 1] = bloom.height * random.uniform(0.7, 1.1, bloom.heads)
    facings = unit(UP + 0.75 * dirs)

    def heads(points: int, notch: float, size: float, heart: float) -> list[hw.Mesh]:
        """Return a triangle fan for each head, in which every other corner is drawn in by `notch`."""
        fans, corners = [], np.arange(points)
        ring = radial(corners / points) * (1 - notch * (corners % 2))[:, None]
        fan = np.column_stack([np.full(points, points), corners, np.roll(corners, 1)])
        for top, facing in zip(tops, facings, strict=True):
            across = unit(np.cross(facing, UP))
            rim = ring[:, :1] * across + ring[:, 2:] * np.cross(facing, across)
            rim += bloom.cupped * facing * (ring**2).sum(axis=1, keepdims=True)
            positions = top + size * bloom.radius * np.vstack([rim, (0, 0, 0)])
            colors = blend(bloom.rim, bloom.heart, np.append(0 * corners, heart))
            fans.append(_herb(positions, fan, colors, bloom.height))
        return fans

    stems = _stems(tops, bloom.height)
    middle = hw.Mesh.join([stems, *heads(5, 0.0, 1.0, 0.6)], far=hw.Mesh.join(heads(3, 0.0, 1.45, 0.3)))
    discs = heads(6, 0.0, 0.3, 1.0)
    eyes = [_herb(e.positions + 0.008 * UP, e.triangles, rgb(bloom.heart), bloom.height) for e in discs]
    return hw.Mesh.join([stems, *heads(2 * bloom.petals, bloom.notch, 1.15, 0.6), *eyes], far=middle)


def lupins(_: int) -> hw.Mesh:
    random = np.random.default_rng(9)
    tops = radial([0.0, 0.36, 0.7]) * 0.15 + UP * np.array([[0.8], [0.66], [0.56]])
    near, far = [_stems(tops - 0.05 * UP, 0.8)], []
    for top in tops:
        down = np.linspace(0.05, 1, 16)
        dirs = radial(0.382 * np.arange(16) + random.random())
        sizes = (0.035 + 0.04 * down)[:, None]
        lengths, widths = (dirs + 0.7 * UP) * sizes * 0.8, np.cross(dirs, UP) * sizes * 0.8
        positions, triangles = leaf_quads(top - 0.3 * down[:, None] * UP, lengths, widths)
        near.append(_herb(positions, triangles, blend("#c9b2f0", "#6a55c4", np.repeat(down, 4)), 0.8))
        positions, triangles, _normals = tube([top - 0.3 * UP, top], [0.06, 0.008], 3)
        far.append(_herb(positions, triangles[::2], np.tile(rgb("#917cd8"), (6, 1)), 0.8))
    return hw.Mesh.join(near, far=hw.Mesh.join(far))


def _herb(positions: np.ndarray, triangles: np.ndarray, colors: np.ndarray, height: float) -> hw.Mesh:
    """Return a swaying mesh that is lit much as the ground is, so that a meadow does not sparkle."""
    normals = UP + 0.8 * positions * (1, 0, 1)
    sway = sway_of(positions, height, 0.1 + 0.08 * height)
    return hw.Mesh(positions, triangles, colors, normals=normals, sway=sway, leafy=0.7)


def _stems(tops: np.ndarray, height: float) -> hw.Mesh:
    feet, across = 0.3 * tops * (1, 0, 1), 0.011 * unit(np.cross(tops, UP) + 0.7 * tops * (1, 0, 1))
    positions = np.stack([feet - across, feet + across, tops], axis=1).reshape(-1, 3)
    colors = blend(*_STEM, positions[:, 1] / height)
    return _herb(positions, np.arange(len(positions)).reshape(-1, 3), colors, height)


def _blades(
    roots: np.ndarray, dirs: np.ndarray, heights: np.ndarray, leans: np.ndarray, width: float, jointed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return long leaves that bend along `dirs`: of three triangles each if `jointed`, or else of one."""
    joint = [(0.58, -0.42), (0.58, 0.42)] if jointed else []
    rows = [(0, -0.5), (0, 0.5), *joint, (1, 0)]
    along, side = np.array(rows).T[:, None, :, None]
    rise = along * (1.12 - 0.12 * along) * UP + along**2.2 * (leans[:, None] * dirs)[:, None]
    positions = roots[:, None] + heights[:, None, None] * rise + side * width * np.cross(dirs, UP)[:, None]
    faces = np.array([[0, 1, 2], [2, 1, 3], [2, 3, 4]] if jointed else [[0, 1, 2]])
    return positions.reshape(-1, 3), (faces + len(rows) * np.arange(len(roots))[:, None, None]).reshape(-1, 3)
