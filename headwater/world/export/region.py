"""`hw.export`, which writes one region in any format."""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Region
from headwater.components.daylight import TimeOfDay
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown
from headwater.world.export import options
from headwater.world.export.engines import ENGINES, import_settings, layouts_for
from headwater.world.export.features import features_in, geojson_of
from headwater.world.export.gltf import Gltf
from headwater.world.export.godot.play import GENERATED
from headwater.world.export.godot.scenes import Contents, export_files
from headwater.world.export.heightmaps import (
    LOST_OVERHANGS,
    HeightmapLayout,
    heightmap_files,
    masks_beside,
    range_for,
)
from headwater.world.export.output import File, refuse_to_replace, write_all
from headwater.world.export.rasters import rasters_over
from headwater.world.export.scene import ExportScene
from headwater.world.export.scene_graph import Node
from headwater.world.recipes.recipe import PathLike
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.runtime.files import as_path, writing
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

_MAX_COVER = {False: 100_000, True: 2_000_000}  # as plain nodes, and instanced


@dataclass(frozen=True)
class Exported:
    """The result of an export."""

    files: list[Path]
    settings: dict[str, str]  # for the engine's importer, if one was named


def export(
    world: World,
    path: PathLike,
    region: ArrayLike | None = None,
    *,
    format: str | None = None,
    engine: str | None = None,
    lod: int | None = None,
    props: bool | None = None,
    grass: bool | None = None,
    instancing: bool | None = None,
    spacing: float | None = None,
    range: ArrayLike | None = None,
    lonlat: bool | None = None,
    force: bool = False,
) -> Exported:
    """Write a region, edits included, in the format that `format`, `engine` or the extension names.

    It writes all of its files or none, and replaces no file unless `force` is set. Even then it replaces
    none that the world is made from.
    """
    if not isinstance(world, World):
        raise HeadwaterError(f"export takes a World, not {world!r:.80}")
    path, kind, engine = _resolve_format(as_path(path), format, engine)
    options.check_applicable(
        kind,
        lod=lod,
        props=props,
        grass=grass,
        instancing=instancing,
        spacing=spacing,
        range=range,
        lonlat=lonlat or None,
    )
    terrain, settings, about = world.terrain, dict[str, str](), options.provenance(world.terrain)
    terrain.provider.expect(area := options.region_in(terrain, region))
    folder, main = (path, path / GENERATED) if kind in options.GODOT else (path.parent, path)
    sources = world.resource(SourceFiles)
    sources.protect(main)
    if not force:
        refuse_to_replace(main)
    old_masks = list[Path]()
    if kind in options.HEIGHTMAPS:
        layouts = layouts_for(path.name, area, options.spacing_of(terrain, spacing), engine)
        files, settings = _heightmaps(terrain, layouts, kind, area, engine, options.span_of(range))
        with writing(path):
            old_masks = [mask for layout in layouts for mask in masks_beside(folder / layout.name)]
    elif kind == "geojson":
        if lonlat:
            terrain.to_lonlat(0, 0)  # an error, if it has no place on the Earth
        convert, about = terrain.to_lonlat if lonlat else None, about | {"region": list(area)}
        files = iter([(path.name, geojson_of(features_in(world, area), about, convert))])
    else:
        scene = ExportScene(terrain, area, options.level_of(lod))
        if kind in options.GODOT:
            contents = Contents(features_in(world, area), props is not False, grass is not False)
            files = export_files(
                scene, contents, about, folder, world.resource(TimeOfDay).hour, kind != "godot"
            )
        else:
            gltf = gltf_of(scene, props is not False, bool(grass), bool(instancing))
            files = iter([(path.name, gltf.binary() if kind == "glb" else gltf.text())])
    written = write_all(folder, files, sources, force)
    for stale in set(old_masks) - set(written):
        if not sources.holds(stale):
            with contextlib.suppress(OSError):
                stale.unlink()
    return Exported(written, settings)


def gltf_of(scene: ExportScene, props: bool, grass: bool, instancing: bool) -> Gltf:
    about = options.provenance(scene.terrain)
    about |= {"origin": scene.origin.tolist(), "region": list(scene.region), "lod": scene.lod}
    roots = [*scene.land(), Node("props", scene.props(props, _MAX_COVER[instancing] * grass))]
    return Gltf("world", roots, about, instancing)


def _resolve_format(path: Path, format: str | None, engine: str | None) -> tuple[Path, str, str | None]:
    if engine is not None and (engine := str(engine).strip().lower()) not in ENGINES:
        raise HeadwaterError(unknown("engine", engine, ENGINES))
    if engine and not path.suffix and format is None:
        path = path.with_name(path.name + ENGINES[engine].suffix)
    if format is None and not path.suffix:
        formats = ", ".join(options.FORMATS)
        raise HeadwaterError(f"{path} has no extension: give one, or a --format of {formats}")
    kind = options.parse_format(path.suffix if format is None else format)
    if engine and kind not in ENGINES[engine].kinds:
        raise HeadwaterError(
            f"{engine} cannot take {kind} with all 16 bits: name the file {path.stem}{ENGINES[engine].suffix}"
        )
    return path.with_suffix("") if path.suffix.lower() == ".tscn" else path, kind, engine


def _heightmaps(
    terrain: Terrain,
    layouts: list[HeightmapLayout],
    kind: str,
    region: Region,
    engine: str | None,
    span: tuple[float, float] | None,
) -> tuple[Iterator[File], dict[str, str]]:
    read = [rasters_over(terrain.provider, layout.region, layout.size) for layout in layouts]
    if any(overhangs for _, overhangs in read):
        warnings.warn(LOST_OVERHANGS, HeadwaterWarning, stacklevel=3)
    ends = [float(pick.reduce(each.heights, axis=None)) for each, _ in read for pick in (np.fmin, np.fmax)]
    if np.isnan(ends).all():
        raise HeadwaterError(f"there is no ground in the region {region}")
    span = span or range_for(np.nanmin(ends), np.nanmax(ends))
    settings = import_settings(engine, layouts, span) if engine else {}
    about = options.provenance(terrain) | ({"engine": engine, "import_settings": settings} if engine else {})
    files = (
        file
        for layout, (rasters, _) in zip(layouts, read, strict=True)
        for file in heightmap_files(layout, kind, rasters, span, terrain, about)
    )
    return files, settings
