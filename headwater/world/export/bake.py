"""Write a whole world as tiles, with a manifest."""

import contextlib
import functools
import json
import math
import os
import warnings
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Region
from headwater.components.chunk import CHUNK_CELLS
from headwater.components.daylight import TimeOfDay
from headwater.errors import HeadwaterError, HeadwaterWarning, whole_number
from headwater.world.export import executors, options
from headwater.world.export.executors import Task
from headwater.world.export.features import MARKS, GeoFeature, features_in
from headwater.world.export.godot.resources import SceneNode
from headwater.world.export.godot.scenes import start_node, streaming_files
from headwater.world.export.heightmaps import range_for
from headwater.world.export.output import as_json, free_bytes, has_content, write_all
from headwater.world.export.tiles import BakeSettings, BakeTile, make_tile, tiles_of
from headwater.world.geometry.aabb import grown, intersection
from headwater.world.recipes.recipe import PathLike
from headwater.world.recipes.settings import Settings
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.runtime.files import as_path, writing
from headwater.world.snapshots.blueprint import archive_of
from headwater.world.snapshots.packed_terrain import PackedTerrain, pack_terrain
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.overview import HEIGHT, level_for, overview_of
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key
from headwater.world.world import World

MANIFEST = "manifest.json"
_FORMATS = ("glb", "godot", *options.HEIGHTMAPS)
_MARGIN, _WIDEST_TILE = 300.0, 3  # metres round a tile that making it may read; provinces across one
_GROWTH = 0.3  # the share of its height by which eroded land may rise
_FJORD = 120.0  # the metres that ice may cut
_TRIALS = 5  # small tiles that are made to estimate the bake's size
_DISK_MARGIN = 1.2  # the free space that is required, as a multiple of that estimate
_MIN_PARALLEL_CHUNKS = 1500  # fewer are done before a worker has started


def bake(
    world: World,
    folder: PathLike,
    region: ArrayLike | None = None,
    *,
    format: str = "png",
    tile_size: int = 512,
    spacing: float | None = None,
    range: ArrayLike | None = None,
    lod: int | None = None,
    props: bool | None = None,
    grass: bool | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int, int], object] | None = None,
    force: bool = False,
) -> Path:
    """Write a world as tiles, skipping those already in the folder, and return the manifest's path.

    `progress` is called with the tiles done, the tiles in all, and the estimated bytes of them all.
    With `force`, Godot's tiles replace those of another world, and the artists' scenes stay.
    """
    if not isinstance(world, World):
        raise HeadwaterError(f"bake takes a World, not {world!r:.80}")
    terrain, folder, kind = world.terrain, as_path(folder), options.parse_format(format, _FORMATS)
    options.check_applicable(kind, spacing=spacing, range=range, lod=lod, props=props, grass=grass)
    area = options.region_in(terrain, region)
    size = whole_number("tile_size", tile_size, 32, 4096)
    level = options.level_of(lod)
    if (is_scene := kind in options.SCENES) and (size % CHUNK_CELLS or size > 2048):
        raise HeadwaterError(f"a scene's tile_size is a multiple of {CHUNK_CELLS}, up to 2048, not {size}")
    workers = None if workers is None else whole_number("workers", workers, 1, 1024)
    step = terrain.provider.grid.spacing(level) if is_scene else options.spacing_of(terrain, spacing)
    span = options.span_of(range) or (_likely_range(terrain, area) if kind in ("png", "r16") else (0.0, 0.0))
    settings = BakeSettings(kind, size, step, span, level, props is not False, bool(grass), area)
    packed = pack_terrain(world.state)
    tiles = tiles_of(terrain, area, settings)
    tiles = _with_marks(world, tiles, area) if kind == "godot" else tiles
    manifest = _manifest(terrain, packed, area, settings, tiles)
    with writing(folder):
        is_outdated = _check_folder(folder, manifest, force)
    write = functools.partial(write_all, folder, sources=world.resource(SourceFiles), force=True)
    missing = [tile for tile in tiles if is_outdated or not tile.is_complete_in(folder)]
    tasks, provinces = _tasks_for(terrain, missing, settings), terrain.provider.provinces
    # Trial tiles would solve provinces here, so there the first real tile gives the estimate.
    density = 0.0 if provinces else _bytes_per_square_metre(terrain, tiles, settings)
    estimate = _checked_size(folder, density, missing, tiles)
    report, warned, start = progress or (lambda *_: None), set[str](), None
    for tile in tiles if is_outdated else ():
        with writing(folder / tile.name):
            (folder / tile.name).unlink(missing_ok=True)  # so that an interrupted run goes on rightly
    write([(MANIFEST, as_json(manifest | {"complete": not missing}))])
    report(len(tiles) - len(missing), len(tiles), estimate)
    done = len(tiles) - len(missing)
    with contextlib.closing(_run_jobs(terrain, packed, tasks, missing, settings, workers, scheduler)) as made:
        for result in made:
            if isinstance(result, SceneNode):
                start = result
                continue
            (files, messages), done = result, done + 1
            if not estimate:
                size = sum(len(data) for name, data in files if "/" not in name)
                estimate = _checked_size(folder, size * len(tiles) / _area_of(tiles), missing, tiles)
            write([file for file in files if _is_due(folder / file[0], file[1], kind)])
            for message in set(messages) - warned:
                warned.add(message)
                warnings.warn(message, HeadwaterWarning, stacklevel=2)
            report(done, len(tiles), estimate)
    if kind == "godot":
        about, hour = options.provenance(terrain), world.resource(TimeOfDay).hour
        write(streaming_files(terrain, tiles, settings, about, folder, hour, start))
    return write([(MANIFEST, as_json(manifest | {"complete": True}))])[0]


def _checked_size(folder: Path, density: float, missing: list[BakeTile], tiles: list[BakeTile]) -> int:
    """Return about the bytes of all the tiles, or raise an error if those that are missing will not fit."""
    if (needed := _DISK_MARGIN * density * _area_of(missing)) > (free := free_bytes(folder)):
        raise HeadwaterError(
            f"the bake needs about {needed / 1e6:,.0f} MB, and {folder} has {free / 1e6:,.0f} MB free"
        )
    return round(density * _area_of(tiles))


def _tasks_for(terrain: Terrain, missing: list[BakeTile], settings: BakeSettings) -> list[Task]:
    """Return the task of each missing tile. With provinces, they go a province at a time."""
    works = [functools.partial(make_tile, tile=tile, settings=settings) for tile in missing]
    if not (provinces := terrain.provider.provinces):
        return list(map(Task, works))
    side = settings.tile_size * settings.spacing
    if side > (most := _WIDEST_TILE * provinces.layout.size):
        raise HeadwaterError(
            f"a tile is {side:,.0f} m wide, and the limit here is {most:,.0f}: lower tile_size"
        )
    needs = [tuple(provinces.keys(grown(tile.region, _MARGIN))) for tile in missing]
    tasks = list(map(Task, works, needs))
    if settings.format == "godot":
        x, z = np.reshape(settings.region, (2, 2)).mean(axis=0).tolist()
        middle = intersection(grown((x, z, x, z), _MARGIN), settings.region)
        work = functools.partial(start_node, region=settings.region, otherwise=middle, origin=np.zeros(3))
        start = terrain.parts[Settings].start
        first = provinces.keys(grown(start * 2, 3000.0)) if start else [provinces.layout.first]
        tasks.append(Task(work, tuple({*first, *provinces.keys(grown(middle, _MARGIN))})))
    return sorted(tasks, key=lambda task: max(key[::-1] for key in task.provinces))


def _is_due(path: Path, data: bytes, kind: str) -> bool:
    """Return whether to write a tile's file. Only Godot's are never worked on, and so may be replaced."""
    return not has_content(path) or (kind == "godot" and path.read_bytes() != data)


def _with_marks(world: World, tiles: list[BakeTile], region: Region) -> list[BakeTile]:
    """Give each river, road and place to the tile in which it begins."""
    marks = [each for each in features_in(world, region, whole=False) if each.kind in MARKS]
    boxes, owned = np.array([tile.region for tile in tiles]), dict[int, list[GeoFeature]]()
    for mark in marks:
        at = mark.points()[0, ::2]
        owned.setdefault(
            int(np.abs(at - at.clip(boxes[:, :2], boxes[:, 2:])).sum(axis=1).argmin()), []
        ).append(mark)
    return [tile._replace(marks=tuple(owned.get(n, ()))) for n, tile in enumerate(tiles)]


def _run_jobs(
    terrain: Terrain,
    packed: PackedTerrain,
    tasks: list[Task],
    tiles: list[BakeTile],
    settings: BakeSettings,
    workers: int | None,
    scheduler: str | None,
) -> Any:
    """Choose an executor, and return a generator of the tasks' results."""
    archive = archive_of(terrain.parts[Blueprint])

    def stored(key: Key) -> bytes | None:
        return archive.record(key) if archive and key in archive else None

    if scheduler is not None and tasks:
        return executors.on_a_cluster(packed, tasks, stored, str(scheduler))
    if workers is None:
        import loky

        chunks = _area_of(tiles) / (CHUNK_CELLS * terrain.provider.grid.spacing(settings.lod)) ** 2
        workers = loky.cpu_count() if chunks > _MIN_PARALLEL_CHUNKS else 1
    if (workers := min(workers, len(tiles))) > 1:
        return executors.on_this_machine(packed, tasks, stored, workers)
    return executors.in_this_process(packed, tasks, stored)


def _area_of(tiles: list[BakeTile]) -> float:
    return sum((x1 - x0) * (z1 - z0) for x0, z0, x1, z1 in (tile.region for tile in tiles))


def _likely_range(terrain: Terrain, region: Region) -> tuple[float, float]:
    """Estimate the height range that all tiles share. Headroom covers peaks that the overview misses."""
    if provinces := terrain.provider.provinces:  # erosion keeps within known bounds of the recipe's height
        points = np.array(
            np.meshgrid(*(np.linspace(region[n], region[n + 2], 1024) for n in (0, 1)))
        ).reshape(2, -1)
        given, sea = provinces.layout.height(points), terrain.sea_level
        shaped = terrain.provider.pipeline.parts_at(math.inf)[Shaper].shaped(points, given)
        low, high = min(given.min(), shaped.min(), sea - _FJORD), max(given.max(), shaped.max(), sea)
        return range_for(float(low), float(high + _GROWTH * (high - sea) + _FJORD))
    level = level_for(terrain.provider, region, 4 * terrain.cell_size)
    heights = overview_of(terrain.provider, region, level).planes[HEIGHT]
    return range_for(*range_for(float(np.nanmin(heights)), float(np.nanmax(heights))))


def _bytes_per_square_metre(terrain: Terrain, tiles: list[BakeTile], settings: BakeSettings) -> float:
    side, trials = min(settings.tile_size, 4 * CHUNK_CELLS) * settings.spacing, []
    for share in (np.arange(1, _TRIALS + 1) * 0.618 % 1).tolist():
        name, (x0, z0, x1, z1), _ = tiles[int(share * len(tiles))]
        trials.append(BakeTile(name, (x0, z0, min(x0 + side, x1), min(z0 + side, z1))))
    bare = settings._replace(props=False)  # their meshes are in each file once, however large it is
    files = (file for tile in set(trials) for file in make_tile(terrain, tile, bare)[0])
    sizes = sum(len(data) for name, data in files if "/" not in name)  # the rest are shared
    return sizes / _area_of(list(set(trials))) * (1.5 if settings.is_scene and settings.props else 1)


def _manifest(
    terrain: Terrain, packed: PackedTerrain, region: Region, settings: BakeSettings, tiles: list[BakeTile]
) -> dict[str, Any]:
    keys: tuple[str, ...] = ("spacing",) if settings.format == "tif" else ("spacing", "range")
    keys = ("lod", "props", *["grass"] * settings.grass) if settings.is_scene else keys
    manifest = {
        "written_by": metadata.version("headwater"),
        **options.provenance(terrain),
        "terrain": packed.identity.hex(),
        "region": region,
        **{key: getattr(settings, key) for key in ("format", "tile_size", *keys)},
        "tiles": [{"file": tile.name, "region": tile.region} for tile in tiles],
    }
    return json.loads(as_json(manifest))  # type: ignore[no-any-return]


def _check_folder(folder: Path, manifest: dict[str, Any], force: bool) -> bool:
    """Return whether the folder's tiles are to be replaced. Another bake's are otherwise an error."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        if folder.is_file():
            raise HeadwaterError(f"{folder} is a file, and a bake needs a folder")
        if stray := next(folder.glob("tile_x*_y*"), None):
            raise HeadwaterError(f"{folder} has {stray.name} but no {MANIFEST}: bake into another folder")
        return False
    try:
        before = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise HeadwaterError(f"{path} is not a bake's manifest: bake into another folder") from None
    keys = (
        key for key in ("seed", "terrain", "grass", *manifest) if key not in ("recipe", "tiles", "written_by")
    )
    changed = [key for key in keys if before.get(key) != manifest.get(key)]
    same_tiles = manifest["format"] == "godot" and not {"format", "region", "tile_size", "lod"} & {*changed}
    if changed and not (force and same_tiles):
        key = next((key for key in changed if force and key not in ("seed", "terrain")), changed[0])
        what = "another recipe, or other edits" if key == "terrain" else f"{key} = {before.get(key)!r:.80}"
        remedy = "bake into another folder" + ", or replace it with --force" * same_tiles
        raise HeadwaterError(f"{folder} holds a bake with {what}. Two must not be mixed: {remedy}.")
    for draft in folder.glob(".headwater-*.part"):
        with contextlib.suppress(OSError):
            draft.unlink()
    return bool(changed)
