"""People, for crowds. They face north, and their clothes take the instance's tint."""

from typing import Any

import numpy as np

import headwater as hw
from headwater.plugins.plants.parts import icosphere, tube

VARIANTS = 6
_SKINS = "#e0b48f", "#c98f68", "#efc6a4", "#8d5c3e", "#d9a67e", "#b27a54"
_HAIR = "#4a3526", "#2a2320", "#b88a4a", "#1f1b1a", "#8d8a86", "#7a3f22"
_CLOTH, _TROUSERS, _LEATHER, _STRAW = "#9c9c9c", "#4f4a44", "#3b2d22", "#cdb26a"
_HIP, _SHOULDER = 0.9, 1.42
_ARM = (0.265, 0.9, 0.04), (0.25, 1.15, 0.052), (0.205, 1.39, 0.062), (0.16, 1.45, 0.02)  # x, y and radius


def person(variant: int) -> hw.Mesh:
    return hw.Mesh.join(_parts(variant, 10, 2), far=hw.Mesh.join(_parts(variant, 4, 0)))


def _parts(variant: int, sides: int, splits: int) -> list[hw.Mesh]:
    def limb(rings: Any, color: str, depth: float = 1.0, pivot: float = 0.0, swing: float = 0.0) -> hw.Mesh:
        """Return a tube through rings, each of which is x, y and a radius."""
        x, y, radii = np.transpose(rings)
        positions, triangles, _ = tube(np.column_stack([0 * x, y, 0 * x]), radii, sides)
        positions = positions * (1, 1, depth) + np.outer(x.repeat(sides), (1, 0, 0))
        gait = swing * np.maximum(pivot - positions[:, 1], 0)
        return hw.Mesh(positions, triangles, color, tinted=float(color == _CLOTH), gait=gait)

    def oval(at: Any, radii: Any, color: str, gait: float = 0.0) -> hw.Mesh:
        points, faces = icosphere(splits if max(radii) > 0.1 else min(splits, 1))
        return hw.Mesh(points * radii + at, faces, color, tinted=0.0, gait=gait)

    skin, hair, dress = _SKINS[variant % VARIANTS], _HAIR[variant % VARIANTS], variant % 2
    hem = [(0, 0.3, 0.01), (0, 0.31, 0.29), (0, 0.8, 0.22)] if dress else [(0, 0.76, 0.01), (0, 0.77, 0.205)]
    body = [*hem, (0, 1.04, 0.165), (0, 1.3, 0.2), (0, _SHOULDER, 0.19), (0, 1.48, 0.07)]
    parts = [
        limb(body, _CLOTH, 0.8 if dress else 0.68),
        limb([(0, 1.0, 0.178), (0, 1.06, 0.174)], "#e8e0cc" if dress else _LEATHER, 0.82 if dress else 0.7),
        limb([(0, 1.44, 0.055), (0, 1.56, 0.05)], skin),
        oval((0, 1.63, -0.01), (0.1, 0.122, 0.108), skin),
        oval((0, 1.665 - 0.03 * dress, 0.028), (0.11, 0.11 + 0.035 * dress, 0.105), hair),
    ]
    if variant % 3 == 0:
        hat = [(0, 1.705, 0.01), (0, 1.71, 0.23), (0, 1.735, 0.115), (0, 1.81, 0.095), (0, 1.82, 0.01)]
        parts.append(limb(hat, _STRAW))
    for side in (-1, 1):
        swing = side * (0.24 if dress else 0.38)
        leg = [(side * 0.09, 0.06, 0.048), (side * 0.09, 0.48, 0.066), (side * 0.085, _HIP, 0.095)]
        arm = [(side * x, y, radius) for x, y, radius in _ARM]
        parts += [limb(leg, _TROUSERS, 1.0, _HIP, swing), limb(arm, _CLOTH, 1.0, _SHOULDER, -side * 0.36)]
        if splits:
            foot_gait, hand_gait = swing * (_HIP - 0.05), -side * 0.36 * (_SHOULDER - 0.86)
            parts.append(oval((side * 0.09, 0.045, -0.04), (0.056, 0.055, 0.125), _LEATHER, foot_gait))
            parts.append(oval((side * 0.268, 0.86, 0), (0.036, 0.058, 0.042), skin, hand_gait))
            parts.append(oval((side * 0.038, 1.645, -0.106), (0.011, 0.013, 0.008), "#2a2320"))
    return parts
