"""The tiles of a bake, and the job that makes each. A job is pure: it gives the same bytes anywhere."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Region
from headwater.components.chunk import CHUNK_CELLS
from headwater.errors import HeadwaterError
from headwater.world.export import options
from headwater.world.export.features import MARKS, GeoFeature, features_of
from headwater.world.export.godot.scenes import TILE_PARTS, Contents, tile_files
from headwater.world.export.heightmaps import LOST_OVERHANGS, HeightmapLayout, heightmap_files, masks_beside
from headwater.world.export.output import File, has_content
from headwater.world.export.rasters import rasters_over
from headwater.world.export.region import gltf_of
from headwater.world.export.scene import ExportScene
from headwater.world.geometry.aabb import intersection
from headwater.world.importers.sidecar import sidecar_name
from headwater.world.terrain.terrain import Terrain

_MAX_TILES = 1_000_000


class BakeTile(NamedTuple):
    """One tile of a bake."""

    name: str  # of its main file
    region: Region
    marks: tuple[GeoFeature, ...] = ()  # those that a Godot scene holds

    def is_complete_in(self, folder: Path) -> bool:
        if not has_content(path := folder / self.name):
            return False
        if path.suffix == ".glb":
            return True
        if path.suffix == ".tscn":
            return all(has_content(path.with_suffix(f".{part}.scn")) for part in TILE_PARTS)
        return all(map(has_content, (folder / sidecar_name(self.name), *masks_beside(path))))


class BakeSettings(NamedTuple):
    """The settings that all tiles of a bake share."""

    format: str
    tile_size: int  # steps along a side: of `spacing` for heightmaps, and of cells at `lod` for scenes
    spacing: float
    range: tuple[float, float]
    lod: int
    props: bool
    grass: bool
    region: Region  # of the whole bake

    @property
    def is_scene(self) -> bool:
        return self.format in options.SCENES

    def contents(self, terrain: Terrain, tile: BakeTile) -> Contents:
        """Return what a Godot tile holds, with the provinces' rivers, roads and places that begin in it."""
        found = features_of(terrain, terrain.province_marks(tile.region).values(), self.region, tile.region)
        low, high = np.reshape(tile.region, (2, 2))
        starts = ((each, each.points()[0, ::2]) for each in found if each.kind in MARKS)
        last = high >= self.region[2:]
        own = [each for each, at in starts if ((at >= low) & ((at < high) | last)).all()]
        return Contents([*tile.marks, *own], self.props, self.grass)


def tiles_of(terrain: Terrain, region: Region, settings: BakeSettings) -> list[BakeTile]:
    """Split a region into tiles. Heightmaps start at its north-west corner; scenes align with chunks."""
    grid, (x0, z0, x1, z1), side = terrain.provider.grid, region, settings.tile_size * settings.spacing
    if settings.is_scene:
        chunk = CHUNK_CELLS * settings.spacing
        x0 = math.floor((x0 - grid.offset_x) / chunk) * chunk + grid.offset_x
        z0 = math.floor((z0 - grid.offset_z) / chunk) * chunk + grid.offset_z
        x1 = math.ceil((x1 - grid.offset_x) / chunk) * chunk + grid.offset_x
        z1 = math.ceil((z1 - grid.offset_z) / chunk) * chunk + grid.offset_z
    else:
        x1 = x0 + math.ceil((x1 - x0) / settings.spacing - 1e-6) * settings.spacing
        z1 = z0 + math.ceil((z1 - z0) / settings.spacing - 1e-6) * settings.spacing
    across, down = (math.ceil(length / side - 1e-9) for length in (x1 - x0, z1 - z0))
    if across * down > _MAX_TILES:
        raise HeadwaterError(
            f"that is {across * down:,} tiles, and a bake may have {_MAX_TILES:,}: make the region smaller"
        )
    tiles, suffix = [], "tscn" if settings.format == "godot" else settings.format
    for j in range(down):
        for i in range(across):
            square = x0 + i * side, z0 + j * side, x0 + (i + 1) * side, z0 + (j + 1) * side
            tiles.append(BakeTile(f"tile_x{i}_y{j}.{suffix}", intersection(square, (x0, z0, x1, z1))))
    return tiles


def make_tile(terrain: Terrain, tile: BakeTile, settings: BakeSettings) -> tuple[list[File], list[str]]:
    """Return a tile's files, and its warnings."""
    if settings.is_scene:
        scene = ExportScene(terrain, tile.region, settings.lod, whole=True)
        if settings.format == "godot":
            return tile_files(scene, settings.contents(terrain, tile), tile.name), []
        return [(tile.name, gltf_of(scene, settings.props, settings.grass, False).binary())], []
    size: Any = tuple(round((tile.region[n + 2] - tile.region[n]) / settings.spacing) + 1 for n in range(2))
    rasters, overhangs = rasters_over(terrain.provider, tile.region, size)
    layout = HeightmapLayout(tile.name, tile.region, size)
    files = heightmap_files(
        layout, settings.format, rasters, settings.range, terrain, options.provenance(terrain)
    )
    return list(files), [LOST_OVERHANGS] * overhangs
