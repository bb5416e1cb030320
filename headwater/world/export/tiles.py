"""The tiles of a bake, and the job that makes each. A job is pure: it gives the same bytes anywhere."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from headwater.arrays import Region
from headwater.components.chunk import CHUNK_CELLS
from headwater.errors import HeadwaterError
from headwater.world.export import options
from headwater.world.export.heightmaps import LOST_OVERHANGS, HeightmapLayout, heightmap_files, masks_beside
from headwater.world.export.output import File, is_there
from headwater.world.export.rasters import rasters_over
from headwater.world.export.region import gltf_of
from headwater.world.export.scene import ExportScene
from headwater.world.geometry.aabb import within
from headwater.world.importers.sidecar import sidecar_name
from headwater.world.terrain.terrain import Terrain

_MOST_TILES = 1_000_000


class BakeTile(NamedTuple):
    name: str  # of its main file
    region: Region

    def is_whole_in(self, folder: Path) -> bool:
        if not is_there(path := folder / self.name):
            return False
        return path.suffix == ".glb" or all(
            map(is_there, (folder / sidecar_name(self.name), *masks_beside(path)))
        )


class BakeSettings(NamedTuple):
    """What every tile is to be."""

    format: str
    tile_size: int  # steps along a side: of `spacing` for heightmaps, and of cells at `lod` for scenes
    spacing: float
    range: tuple[float, float]
    lod: int
    props: bool


def tiles_of(terrain: Terrain, region: Region, order: BakeSettings) -> list[BakeTile]:
    """Heightmaps start from the region's north-west corner. Scenes keep to the world's chunks."""
    grid, (x0, z0, x1, z1), side = terrain.provider.grid, region, order.tile_size * order.spacing
    if order.format == "glb":
        chunk = CHUNK_CELLS * order.spacing
        x0, z0 = (
            math.floor((at - off) / chunk) * chunk + off
            for at, off in ((x0, grid.offset_x), (z0, grid.offset_z))
        )
        x1, z1 = (
            math.ceil((at - off) / chunk) * chunk + off
            for at, off in ((x1, grid.offset_x), (z1, grid.offset_z))
        )
    else:
        x1, z1 = (
            low + math.ceil((high - low) / order.spacing - 1e-6) * order.spacing
            for low, high in ((x0, x1), (z0, z1))
        )
    across, down = (math.ceil(length / side - 1e-9) for length in (x1 - x0, z1 - z0))
    if across * down > _MOST_TILES:
        raise HeadwaterError(
            f"that is {across * down:,} tiles, and a bake may have {_MOST_TILES:,}: make the region smaller"
        )
    return [
        BakeTile(
            f"tile_x{i}_y{j}.{order.format}",
            within(
                (x0 + i * side, z0 + j * side, x0 + (i + 1) * side, z0 + (j + 1) * side), (x0, z0, x1, z1)
            ),
        )
        for j in range(down)
        for i in range(across)
    ]


def make_tile(terrain: Terrain, tile: BakeTile, order: BakeSettings) -> tuple[list[File], list[str]]:
    """Its files, and what to warn of."""
    if order.format == "glb":
        scene = ExportScene(terrain, tile.region, order.lod, whole=True)
        return [(tile.name, gltf_of(scene, order.props, False, False).binary())], []
    size: Any = tuple(round((tile.region[n + 2] - tile.region[n]) / order.spacing) + 1 for n in range(2))
    rasters, overhangs = rasters_over(terrain.provider, tile.region, size)
    sheet, layers = HeightmapLayout(tile.name, tile.region, size), terrain.provider.layer_names
    files = heightmap_files(sheet, order.format, rasters, order.range, layers, options.about(terrain))
    return list(files), [LOST_OVERHANGS] * overhangs
