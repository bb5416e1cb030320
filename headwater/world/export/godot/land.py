"""A region's ground and water, in batches with collision and levels of detail, and its navigation mesh."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array, Int32Array, Region
from headwater.components.places import Settlement
from headwater.components.surface import LAYERS, Surface
from headwater.world.export.godot.library import Library
from headwater.world.export.godot.meshes import MeshSurface, array_mesh, concave_shape
from headwater.world.export.godot.resources import Resource, SceneNode, transform
from headwater.world.export.ground import touching
from headwater.world.export.navmesh import navmesh_of
from headwater.world.export.scene import ExportScene
from headwater.world.geometry.aabb import extent_of
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.queries.surround import Scenery
from headwater.world.terrain.terrain import Terrain

_BATCH = 128.0  # metres, about, along a side
_MERGED_CELLS, _ERROR = (2.5, 5, 10), 0.16  # across a cluster at each level; its error, as a share of that
_PATH, _SEA_REACH = LAYERS.index("path"), 60_000.0


class _Ground(NamedTuple):
    """Vertices in world space, with the rows of `Surface`."""

    positions: Float64Array
    normals: Any
    layers: Any
    tints: Any
    wash: Any
    depths: Any


def terrain_node(scene: ExportScene, library: Library) -> SceneNode:
    terrain, ground, water = scene.terrain, list[SceneNode](), list[SceneNode]()
    spacing = terrain.provider.grid.spacing(scene.lod)
    side, batches = max(round(_BATCH / 32 / terrain.cell_size), 1), dict[tuple[int, int], list[Any]]()
    for block in scene.blocks():
        batches.setdefault((block.i // side, block.j // side), []).append(block)
    for (i, j), blocks in sorted(batches.items()):
        built = dict(terrain.provider.surfaces(blocks))
        washes = [terrain.planter.plants(block, built[block], 0, None).wash for block in blocks]
        surfaces = [built[block] for block in blocks]
        middle = np.array([each.origin for each in surfaces]).mean(axis=0).round() * (1, 0, 1)
        place = {"transform": transform(middle - scene.origin)}
        vertices, triangles = _joined(map(_ground_of, surfaces, washes), scene.clip)
        if len(triangles):
            surface = ground_surface(terrain, _Ground(*vertices), triangles, middle, library, 0.0)
            surface = surface._replace(lods=list(_levels(vertices[0], triangles, spacing)))
            shape = SceneNode(
                "shape", "CollisionShape3D", {"shape": concave_shape(surface.positions[triangles])}
            )
            body = SceneNode("body", "StaticBody3D", {}, [shape])
            ground.append(
                SceneNode(f"{i} {j}", "MeshInstance3D", place | {"mesh": array_mesh([surface])}, [body])
            )
        if wet := [_water_of(each) for each in surfaces if each.water]:
            (positions, motion), triangles = _joined(wet, scene.clip)
            if len(triangles):
                water.append(_water_node(f"{i} {j}", positions - middle, triangles, motion, library, place))
    groups = [SceneNode("ground", children=ground), SceneNode("water", children=water)]
    return SceneNode("terrain", children=groups + ([] if scene.lod else _navigation(scene)))


def scenery_node(
    name: str, terrain: Terrain, scenery: Scenery, origin: Float64Array, library: Library
) -> SceneNode:
    """Return coarse land that is only to be looked at."""
    ground, depths = scenery.positions, np.full(len(scenery.positions), -1.0)
    vertices = _Ground(ground, scenery.normals, scenery.layers, scenery.tints, scenery.wash, depths)
    mesh = array_mesh([ground_surface(terrain, vertices, scenery.triangles, origin, library, 1.0)])
    return SceneNode(name, "MeshInstance3D", {"mesh": mesh, "cast_shadow": 0})


def sea_node(terrain: Terrain, region: Region, origin: Float64Array, library: Library) -> SceneNode:
    """Return the sea out to the horizon, in rings, since one huge triangle would lose its depth."""
    x0, z0, x1, z1 = region
    reaches = _SEA_REACH / 3.0 ** np.arange(7)
    across, down = (
        np.unique([*(a - reaches), *np.linspace(a, b, 9), *(b + reaches)]) for a, b in ((x0, x1), (z0, z1))
    )
    x, z = (each.ravel() for each in np.meshgrid(across, down))
    corners = np.arange(x.size).reshape(len(down), -1)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, len(across), len(across) + 1, 0, len(across) + 1, 1])).reshape(-1, 3)
    positions = np.column_stack([x, np.full(x.size, terrain.sea_level), z]) - origin
    return _water_node("sea", positions, triangles, np.tile([9.0, 0, 0, 0, 0], (x.size, 1)), library, {})


def ground_surface(
    terrain: Terrain,
    ground: _Ground,
    triangles: Int32Array,
    middle: Float64Array,
    library: Library,
    far: float,
) -> MeshSurface:
    """Return ground as `ground.gdshader` reads it. `far` is 1 where there are no trees but the wash."""
    (x, _, z), paved = ground.positions.T, np.ones(len(ground.positions))
    if terrain.parts[Blueprint].settings.ground.paving != "everywhere":
        near = extent_of(np.array([x, z]), 10.0) if terrain.provider.provinces else None
        towns = [] if far and near else terrain.marks(Settlement, near)
        gaps = [np.hypot(x - t.position[0], z - t.position[2]) - t.radius for t in towns]
        paved = np.clip((6 - np.min([*gaps, 9 * paved], axis=0)) / 14, 0, 1)
    attributes = {
        "colors": ground.tints,
        "uv": np.column_stack([ground.depths, ground.layers[:, _PATH] / 255]),
        "uv2": np.column_stack([paved, np.full(len(x), far)]),
        "custom0": ground.layers[:, 1:_PATH] / 255,
        "custom1": ground.wash / 255,
    }
    local = (ground.positions - middle).astype(np.float32)
    return MeshSurface(library.material("ground"), local, ground.normals, triangles, attributes)


def _ground_of(surface: Surface, wash: Any) -> tuple[Any, Int32Array]:
    arrays = surface.normals, surface.layers, surface.tints, wash, surface.depths
    return (surface.positions + np.array(surface.origin), *arrays), surface.triangles[: surface.own]


def _water_of(surface: Surface) -> tuple[Any, Int32Array]:
    assert surface.water
    vertices, triangles, own = surface.water
    return (vertices[:, :3] + np.array(surface.origin), vertices[:, 3:]), triangles[:own]


def _joined(parts: Any, clip: Region) -> tuple[list[Any], Int32Array]:
    """Join meshes, each a tuple of vertex arrays and its triangles. Keep only what touches `clip`."""
    arrays, faces = zip(*parts, strict=True)
    firsts, columns = (
        itertools.accumulate((len(each[0]) for each in arrays), initial=0),
        zip(*arrays, strict=True),
    )
    triangles = np.concatenate([each + first for each, first in zip(faces, firsts, strict=False)])
    vertices = list(map(np.concatenate, columns))
    used, kept = np.unique(triangles[touching(vertices[0], triangles, clip)], return_inverse=True)
    return [each[used] for each in vertices], kept.reshape(-1, 3).astype(np.int32)


def _water_node(
    name: str, positions: Any, triangles: Any, motion: Any, library: Library, place: Any
) -> SceneNode:
    """`motion` has the last five columns of a `WaterSurface`."""
    attributes = {
        "uv": motion[:, 1:3],
        "uv2": np.column_stack([motion[:, 3] + 4 * motion[:, 4].clip(0), motion[:, 0]]),
    }
    up = np.tile(np.float32([0, 1, 0]), (len(positions), 1))  # type: ignore[arg-type]
    mesh = array_mesh([MeshSurface(library.material("water"), positions, up, triangles, attributes)])
    return SceneNode(name, "MeshInstance3D", place | {"mesh": mesh, "cast_shadow": 0})


def _levels(
    positions: Float64Array, triangles: Int32Array, spacing: float
) -> Iterator[tuple[float, Int32Array]]:
    """Yield coarser triangles, by merging vertices into the middlemost of each cluster.

    The border keeps every vertex, so a batch meets its neighbour whatever the level of either.
    """
    rows = np.ascontiguousarray(positions + 0.0).view("V24").ravel()
    _, firsts, welded = np.unique(rows, return_index=True, return_inverse=True)
    points, free = positions[firsts], np.flatnonzero(~_on_border(welded[triangles], len(firsts)))
    for cells in _MERGED_CELLS if free.size else ():
        scaled = points[free] / (cells * spacing * np.array([1, 3, 1]))
        cubes = np.floor(scaled).astype(np.int64)
        keys = np.ravel_multi_index(tuple((cubes - cubes.min(axis=0)).T), np.ptp(cubes, axis=0) + 1)
        order = np.lexsort((np.abs(scaled - cubes - 0.5)[:, ::2].sum(axis=1), keys))
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        target = np.arange(len(points))
        target[free[order]] = free[order[starts]].repeat(counts)
        a, b, c = (merged := target[welded[triangles]]).T
        yield _ERROR * cells * spacing, firsts[merged[(a != b) & (b != c) & (c != a)]]


def _on_border(triangles: Any, count: int) -> BoolArray:
    a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges, uses = np.unique(np.minimum(a, b) * count + np.maximum(a, b), return_counts=True)
    return np.isin(np.arange(count), np.divmod(edges[uses == 1], count))


def _navigation(scene: ExportScene) -> list[SceneNode]:
    vertices, polygons = navmesh_of(scene.terrain, scene.region, scene.origin)
    if not polygons:
        return []
    properties = {"vertices": vertices, "polygons": [np.array(each[::-1], np.int32) for each in polygons]}
    return [
        SceneNode(
            "navigation", "NavigationRegion3D", {"navigation_mesh": Resource("NavigationMesh", properties)}
        )
    ]
