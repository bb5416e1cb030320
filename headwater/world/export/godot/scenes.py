"""Assemble the files of a Godot export, of a bake's tile, and of the scene that streams such tiles."""

import functools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.world.export.features import GeoFeature
from headwater.world.export.godot.binary_format import scene_file
from headwater.world.export.godot.land import scenery_node, sea_node, terrain_node
from headwater.world.export.godot.library import Library
from headwater.world.export.godot.overrides import Generated, origin_in, report_orphans
from headwater.world.export.godot.play import GENERATED, PROJECT, starter_files
from headwater.world.export.godot.props import props_node
from headwater.world.export.godot.resources import External, SceneNode, transform, vector
from headwater.world.export.godot.text_format import scene_text
from headwater.world.export.godot.things import thing_nodes
from headwater.world.export.output import File
from headwater.world.export.scene import ExportScene
from headwater.world.geometry.aabb import intersection
from headwater.world.terrain.queries.surround import patches_over, ring_round
from headwater.world.terrain.shapes.kinds import sin_cos
from headwater.world.terrain.terrain import Terrain

TILE_PARTS = "terrain", "props"
_HORIZON, _FAR_VERTICES = 16_000.0, 300_000


class Contents(NamedTuple):
    """What goes in a scene beside its ground."""

    features: list[GeoFeature]
    props: bool
    grass: bool


def export_files(
    scene: ExportScene, contents: Contents, about: dict[str, Any], folder: Path, hour: float, as_project: bool
) -> Iterator[File]:
    """Yield a region's files, less the artist's that the folder has. Warn of their orphaned changes."""
    if (origin := origin_in(folder)) is not None:
        scene.origin = origin
    library, terrain = Library(scene.origin, scene.terrain.sea_level), scene.terrain
    parts, things, prop_ids = _parts_of(scene, contents, library)
    ring = scenery_node(
        "land", terrain, ring_round(terrain.planter, scene.region, _HORIZON), scene.origin, library
    )
    parts.append(
        SceneNode("horizon", children=[ring, sea_node(terrain, scene.region, scene.origin, library)])
    )
    values = {"script": library.source("world.gd"), **_metadata(about, scene.origin)}
    start = start_node(terrain, scene.region, scene.region, scene.origin)
    things += start, SceneNode("picker", "Marker3D", start.properties)
    instances = [SceneNode(part.name, External("PackedScene", f"{part.name}.scn")) for part in parts]
    yield from ((f"{part.name}.scn", scene_file(part)) for part in parts)
    yield from _with_starters(
        SceneNode("World", "Node3D", values, instances + things), library, folder, hour, as_project
    )
    report_orphans(folder, {GENERATED: lambda: _generated(parts + things, prop_ids)})


def tile_files(scene: ExportScene, contents: Contents, name: str) -> list[File]:
    """Return a tile's files, with its scene last. It lies in its true place."""
    library, stem = Library(np.zeros(3), scene.terrain.sea_level), name.removesuffix(".tscn")
    parts, things, _ = _parts_of(scene, contents, library)
    things.append(SceneNode("picker", "Marker3D"))
    instances = [SceneNode(part.name, External("PackedScene", f"{stem}.{part.name}.scn")) for part in parts]
    values = {"transform": transform(scene.origin), "script": library.source("world.gd"), **library.listed()}
    own = [(f"{stem}.{part.name}.scn", scene_file(part)) for part in parts]
    return [
        *library.files.items(),
        *own,
        (name, scene_text(SceneNode(stem, "Node3D", values, instances + things))),
    ]


def streaming_files(
    terrain: Terrain,
    tiles: Sequence[Any],
    settings: Any,
    about: dict[str, Any],
    folder: Path,
    hour: float,
    start: SceneNode | None,
) -> Iterator[File]:
    """Yield the scene that streams a bake's tiles, which has a coarse stand-in for each. Warn of orphans."""
    origin, boxes = np.zeros(3), np.array([tile.region for tile in tiles])
    library = Library(origin, terrain.sea_level)
    whole: Any = intersection(
        (*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)), terrain.provider.grid.bounds
    )
    cells, stand_ins = min(max(math.isqrt(_FAR_VERTICES // len(tiles)), 1), 48), []
    for tile, patch in zip(tiles, patches_over(terrain.planter, boxes, cells), strict=True):
        stand_ins.append(scenery_node(tile.name.removesuffix(".tscn"), terrain, patch, origin, library))
    ring = scenery_node(
        "land", terrain, ring_round(terrain.planter, whole, _HORIZON, rough=True), origin, library
    )
    far = [SceneNode("tiles", children=stand_ins), ring, sea_node(terrain, whole, origin, library)]
    yield "horizon.scn", scene_file(SceneNode("horizon", children=far))
    is_alone = not any(os.path.isfile(each / PROJECT) for each in folder.resolve().parents)
    values = {"script": library.source("streaming.gd"), **_metadata(about, origin)}
    children = [
        SceneNode("horizon", External("PackedScene", "horizon.scn")),
        start or start_node(terrain, whole, whole, origin),
    ]
    yield from _with_starters(SceneNode("World", "Node3D", values, children), library, folder, hour, is_alone)

    def in_tile(tile: Any) -> Generated:
        scene = ExportScene(terrain, tile.region, settings.lod, whole=True)
        parts, things, ids = _parts_of(scene, settings.contents(terrain, tile), library)
        return _generated([*parts, *things, SceneNode("picker")], ids)

    scenes = {tile.name: functools.partial(in_tile, tile) for tile in tiles}
    own = [SceneNode("horizon", children=far), children[1]]
    report_orphans(folder, {**scenes, GENERATED: lambda: _generated(own, None)})


def _generated(nodes: list[SceneNode], prop_ids: Any) -> Generated:
    paths = {path for path, _, _ in SceneNode("", children=nodes).walk()}
    return Generated(paths, None if prop_ids is None else set(prop_ids.tolist()))


def _parts_of(
    scene: ExportScene, contents: Contents, library: Library
) -> tuple[list[SceneNode], list[SceneNode], Any]:
    """Return the nodes that get binary files, those that go in the text, and the props' ids."""
    props, ids = props_node(scene, library, contents.props, contents.grass)
    return [terrain_node(scene, library), props], thing_nodes(scene, contents.features, library), ids


def _with_starters(
    root: SceneNode, library: Library, folder: Path, hour: float, as_project: bool
) -> Iterator[File]:
    needed, starters = library.listed(), starter_files(library, hour, as_project)
    yield from library.files.items()
    yield from ((name, data) for name, data in starters.items() if not os.path.lexists(folder / name))
    root.properties |= needed
    yield GENERATED, scene_text(root)


def _metadata(about: dict[str, Any], origin: Float64Array) -> dict[str, Any]:
    known = {key: about[key] for key in ("recipe", "seed", "credit") if key in about}
    return {f"metadata/{key}": value for key, value in (known | {"origin": vector(origin)}).items()}


def start_node(terrain: Terrain, region: Region, otherwise: Region, origin: Float64Array) -> SceneNode:
    """Return a marker at the world's start; or, if that is not in `region`, on open ground in `otherwise`."""
    (x, y, z), (low, high) = terrain.start, np.reshape(region, (2, 2))
    if not (low[0] + 1 < x < high[0] - 1 and low[1] + 1 < z < high[1] - 1):
        low, high = np.reshape(otherwise, (2, 2))
        shares = np.mgrid[0.05:0.95:15j, 0.05:0.95:15j].reshape(2, -1).T
        places = low + shares * (high - low)
        ground = terrain.sample(*places.T)
        above = np.insert(places, 1, np.nan_to_num(ground.height) + 60, axis=1)
        is_covered = terrain.raycast(above, (0, -1, 0), 70).kind != "ground"
        faults = (
            ground.slope / 30 + 9 * (is_covered | (ground.water_depth > 0)) + np.abs(shares - 0.5).sum(axis=1)
        )
        x, y, z = above[np.nan_to_num(faults, nan=np.inf).argmin()] - (0, 60, 0)
    sin, cos = sin_cos(terrain.start_yaw / 2)
    return SceneNode(
        "start", "Marker3D", {"transform": transform(np.array([x, y, z]) - origin, (0, sin, 0, cos))}
    )
