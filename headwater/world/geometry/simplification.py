"""Make a far form of any mesh, by vertex clustering (Rossignac and Borrel 1993)."""

import numpy as np

from headwater.components.mesh import Mesh


def simplified(mesh: Mesh, cell: float) -> Mesh | None:
    """Return the mesh with the vertices in each cube of `cell` metres merged, or None if nothing is left.

    Each triangle that survives is flat, with its own colour, so a roof does not bleed into its wall.
    """
    cubes = np.floor(mesh.positions / cell).astype(np.int64)
    cubes -= cubes.min(axis=0)
    cluster = np.unique(np.ravel_multi_index(tuple(cubes.T), cubes.max(axis=0) + 1), return_inverse=True)[1]
    sums = np.column_stack([np.bincount(cluster, axis) for axis in mesh.positions.T])
    centres = sums / np.bincount(cluster)[:, None]
    a, b, c = mesh.positions[mesh.triangles.T]
    largest_first = mesh.triangles[np.argsort(-np.linalg.norm(np.cross(b - a, c - a), axis=1), kind="stable")]
    corners = np.sort(cluster[largest_first], axis=1)
    distinct = np.unique(np.ravel_multi_index(tuple(corners.T), (len(centres),) * 3), return_index=True)[1]
    kept = largest_first[distinct[(np.diff(corners[distinct]) > 0).all(axis=1)]].ravel()
    if not kept.size:
        return None
    carried = {name: getattr(mesh, name)[kept] for name in ("colors", "normals", "tinted", "leafy", "glow")}
    return Mesh(centres[cluster[kept]], np.arange(kept.size).reshape(-1, 3), **carried)
