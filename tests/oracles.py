"""Slow, plain checks of a mesh that share no code with the engine."""

import hashlib

import numpy as np

INSTANCE_ARRAYS = "ids", "positions", "rotations", "scales", "tints", "variants"


def corners(mesh):
    return mesh.positions[mesh.triangles]


def face_normals(mesh):
    a, b, c = corners(mesh).transpose(1, 0, 2)
    return np.cross(b - a, c - a)


def ray_distances(mesh, origins, directions):
    """Each ray against every triangle: its plane first, then the three edges."""
    a, b, c = corners(mesh).transpose(1, 0, 2)
    normal = np.cross(b - a, c - a)
    inward = [(p, np.cross(normal, q - p)) for p, q in ((a, b), (b, c), (c, a))]
    slack = -1e-9 * (normal**2).sum(axis=1)
    found = []
    for origin, direction in zip(origins, directions, strict=True):
        with np.errstate(all="ignore"):
            t = ((a - origin) * normal).sum(axis=1) / (normal @ direction)
            at = origin + t[:, None] * direction
            inside = np.all([((at - p) * side).sum(axis=1) >= slack for p, side in inward], axis=0)
        found.append(t[inside & (t >= 0)].min(initial=np.inf))
    return np.array(found)


def heights(mesh, x, z):
    top = mesh.positions[:, 1].max() + 1
    origins = np.column_stack([x, np.full(len(x), top), z])
    return top - ray_distances(mesh, origins, np.tile([0.0, -1.0, 0.0], (len(x), 1)))


def open_edges(mesh):
    """(n, 2, 3): the directed edges that occur more or less often than their reverse, by exact position."""
    places, welded = np.unique(mesh.positions + 0.0, axis=0, return_inverse=True)
    faces = welded.reshape(-1)[mesh.triangles]
    a, b = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys, which = np.unique(np.minimum(a, b) * len(places) + np.maximum(a, b), return_inverse=True)
    unmatched = keys[np.bincount(which, np.sign(b - a)) != 0]
    return places[np.column_stack(np.divmod(unmatched, len(places)))]


def most_faces_on_an_edge(mesh):
    faces = np.unique(mesh.positions + 0.0, axis=0, return_inverse=True)[1].reshape(-1)[mesh.triangles]
    a, b = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    return np.unique(np.minimum(a, b) * len(mesh.positions) + np.maximum(a, b), return_counts=True)[1].max()


def is_in_rock(terrain, point):
    """Whether the first face above it is seen from behind."""
    return terrain.raycast(point, (0, 1, 0), 2000, include=["ground"]).normal[1] > 0


def open_edges_inside(mesh, region):
    x, z = open_edges(mesh)[:, :, ::2].transpose(2, 0, 1)
    inside = (x > region[0]) & (x < region[2]) & (z > region[1]) & (z < region[3])
    return int(inside.all(axis=1).sum())


def digest(mesh):
    parts = mesh.positions, mesh.triangles, mesh.normals, mesh.colors, mesh.layers
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def instances_digest(props):
    parts = (getattr(each, key) for each in props.values() for key in INSTANCE_ARRAYS)
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def square(x, z, half):
    return x - half, z - half, x + half, z + half


def wall_heights(mesh):
    """At each place in plan that holds several heights, the place and the span of those heights."""
    places, which = np.unique(mesh.positions[:, ::2], axis=0, return_inverse=True)
    low, high = np.full(len(places), np.inf), np.full(len(places), -np.inf)
    np.minimum.at(low, which.ravel(), mesh.positions[:, 1])
    np.maximum.at(high, which.ravel(), mesh.positions[:, 1])
    return places[high > low], (high - low)[high > low]


def volume(mesh):
    """Within a closed mesh; negative if it faces inwards."""
    a, b, c = (corners(mesh) - mesh.positions[0]).transpose(1, 0, 2)
    return (a * np.cross(b, c)).sum() / 6


def crossings_above(mesh, point):
    """How many faces lie straight above a point."""
    flat = corners(mesh) - point
    x, z = flat[..., 0], flat[..., 2]
    weights = np.roll(x, 1, axis=1) * np.roll(z, 2, axis=1) - np.roll(z, 1, axis=1) * np.roll(x, 2, axis=1)
    over = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
    return int(((weights * flat[..., 1])[over].sum(axis=1) / weights[over].sum(axis=1) > 0).sum())
