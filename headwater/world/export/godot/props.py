"""A region's plants and rocks, as batches of instances that are drawn only within their reach.

The Compatibility renderer keeps an instance's colour and custom data in 16-bit floats. So those hold only
small multiples of 1/256, which are exact there. Ids and trunks are in each batch's metadata.
That renderer also misreads custom data that comes with no colours.
"""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.components.mesh import Mesh
from headwater.components.plants import Placements, concat_placements
from headwater.errors import HeadwaterWarning
from headwater.world.export.godot.library import Library, surface_of
from headwater.world.export.godot.meshes import array_mesh
from headwater.world.export.godot.resources import External, Resource, SceneNode, bases_of, transform
from headwater.world.export.scene import ExportScene
from headwater.world.recipes.scatter_rule import BLADES
from headwater.world.terrain.scatter.placement import new_placements

_FAR_BATCH, _COVER_BATCH, _GRASS_BATCH = 128.0, 64.0, 32.0  # metres along a side
_DENSEST, _MOST_COVER = 0.5, 2_000_000  # of one rule's cover: for each square metre; and of all, in one scene
_TUFTS, _CLUMP_RADIUS, _EDGE_CLUMP = 30, 1.1, 0.4  # in a clump of grass; metres; its size beside bare ground
_GOLDEN_ANGLE = 137.5


def props_node(scene: ExportScene, library: Library, large: bool, cover: bool) -> tuple[SceneNode, Any]:
    """Return the batches by rule, and the ids of all that can be hidden."""
    x0, z0, x1, z1 = scene.region
    density, parts = min(_DENSEST, _MOST_COVER / 2 / ((x1 - x0) * (z1 - z0))), [new_placements(0)]
    if cover and not scene.lod and density < _DENSEST:
        message = (
            f"grass and flowers are thinned to {density / _DENSEST:.0%}: export a smaller region, or bake"
        )
        warnings.warn(message, HeadwaterWarning, stacklevel=4)
    scatterer, near = scene.terrain.planter.scatterer, set[int]()
    for placed, is_cover in scene.placed(large, cover):
        for index in np.unique(placed.rules).tolist() if is_cover else ():
            near.add(index)
            parts.append(
                _thinned(
                    placed.take(placed.rules == index), density, scatterer.rules[index].drawn_as == BLADES
                )
            )
        parts += [] if is_cover else [placed]
    placed, groups = concat_placements(parts), []
    for index in np.unique(placed.rules).tolist():
        rule, own = scatterer.rules[index], placed.take(placed.rules == index)
        batches = _batches(scene, library, rule, own, index in near)
        groups.append(SceneNode(rule.name, children=list(batches)))
    return SceneNode("props", children=groups), placed.ids


def _thinned(placed: Placements, density: float, is_grass: bool) -> Placements:
    """Keep the evenest few of one tile's cover. A blade that is kept stands for a clump."""
    squares = np.floor(placed.positions[:, ::2] - placed.positions[:, ::2].min(axis=0)).astype(np.int64) + 1
    grown = np.zeros(squares.max(axis=0) + 2, np.bool_)
    grown[tuple(squares.T)] = True
    kept = np.argsort(placed.ranks, kind="stable")[: math.ceil(density * grown.sum())]
    some, (i, j) = placed.take(kept), squares[kept].T
    if is_grass:
        grown = np.pad(grown[1:-1, 1:-1], 1, "edge")
        is_inner = grown[i - 1, j] & grown[i + 1, j] & grown[i, j - 1] & grown[i, j + 1]
        some.scales[:, ::2] = np.where(is_inner, 1, _EDGE_CLUMP)[:, None]
    return some


def _batches(
    scene: ExportScene, library: Library, rule: Any, placed: Placements, is_cover: bool
) -> Iterator[SceneNode]:
    is_grass, meshes = rule.drawn_as == BLADES, scene.terrain.meshes(rule.drawn_as)
    side = _GRASS_BATCH if is_grass else _COVER_BATCH if is_cover else _FAR_BATCH
    variants = placed.looks[:, 3] * (not is_cover)  # small things all take the first, to save draw calls
    keys = np.column_stack([np.floor(placed.positions[:, ::2] / side).astype(np.int64), variants])
    order = np.lexsort((placed.ids, *keys.T[::-1]))
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1):
        (i, j, variant), own = keys[rows[0]].tolist(), placed.take(rows)
        middle = np.array([(i + 0.5) * side, 0, (j + 0.5) * side])
        mesh = (
            _clump(library, meshes[0]) if is_grass else library.mesh(rule.drawn_as, variant, meshes[variant])
        )
        multimesh = {"transform_format": 1, "use_colors": True, "use_custom_data": True, "mesh": mesh}
        multimesh |= {"instance_count": len(rows), "buffer": _buffer(own, middle, rule, is_grass)}
        properties: dict[str, Any] = {"transform": transform(middle - scene.origin)}
        properties["multimesh"] = Resource("MultiMesh", multimesh)
        properties["visibility_range_end"] = float(rule.seen_within + 0.75 * side)
        if is_cover:
            properties["cast_shadow"] = 0
        if not is_grass:
            properties |= {"metadata/ids": own.ids, "metadata/roots": np.float32(own.positions - middle)}
        if all(rule.solid):
            sizes = own.scales[:, :2] * rule.solid
            properties["metadata/trunks"] = sizes.astype(np.float32).ravel()
        yield SceneNode(f"{i} {j} ({variant})", "MultiMeshInstance3D", properties)


def _buffer(placed: Placements, middle: Any, rule: Any, is_grass: bool) -> Any:
    """Return each instance's transform; its colour, or for grass the ground's normal; its tint and reach."""
    bases = bases_of(placed.rotations.astype(float), placed.scales.astype(float))
    tints, colors = placed.looks[:, :3] / 128, np.ones((len(bases), 4))
    if is_grass:  # sheared, so that a clump lies on the slope and its blades stay upright
        slopes = -placed.normals[:, ::2] / np.maximum(placed.normals[:, 1:2], 0.4)
        bases[:, 1] += (slopes[..., None] * bases[:, ::2]).sum(axis=1)
        tints = np.round(tints * placed.grounds[:, :3] / 255 * 256) / 256
        colors = np.round(np.column_stack([placed.normals + 1, placed.grounds[:, 3] / 127.5]) * 128) / 256
    matrices = np.concatenate([bases, (placed.positions - middle)[..., None]], axis=2).reshape(-1, 12)
    reach = np.full(len(bases), np.float16(min(rule.seen_within, 60_000)))
    return np.column_stack([matrices, colors, tints, reach]).astype("<f4").ravel()


def _clump(library: Library, tuft: Mesh) -> External:
    """Return a round patch of tufts. Its coarser forms have fewer and broader leaves."""

    def patch(form: Mesh, count: int, broader: float) -> Mesh:
        parts = []
        for n in range(count):
            size = np.array([broader, 0.75 + 0.5 * (n * 0.618 % 1), broader])
            one = Mesh(form.positions * size, form.triangles, (1, 1, 1), normals=(0, 1, 0), sway=form.sway)
            out = _CLUMP_RADIUS * math.sqrt((n + 0.5) / count)
            parts.append(one.moved((out, 0, 0), yaw=n * n * 67).moved(yaw=n * _GOLDEN_ANGLE))
        return Mesh.join(parts)

    def make() -> Resource:
        near = tuft.far or tuft
        forms = [patch(near, _TUFTS, 1), patch(near, _TUFTS // 3, 1.7), patch(near, _TUFTS // 7, 2.4)]
        return array_mesh([surface_of(forms, library.material("grass"), errors=[0.02, 0.05])])

    return library.stored("ArrayMesh", "meshes", "clump of grass", make)
