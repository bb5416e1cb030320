"""Finished surfaces, from the cache or built on the spot."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block
from headwater.components.surface import Surface, TriangleIndex, WaterSurface
from headwater.errors import HeadwaterError, cause_of
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.triangle_bins import index_triangles
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.disk_cache import DiskCache
from headwater.world.terrain.edits.index import EditIndex
from headwater.world.terrain.edits.revision import PROVISIONAL
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Draft, Mesher
from headwater.world.terrain.pipeline import TerrainPipeline
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.territory import Key
from headwater.world.terrain.water.network import WaterNetwork

_LEAST_DERIVED = 2**25  # bytes
_MARGIN = 100.0  # metres round a chunk in which its climate and its cliffs are read
_COMPRESSED_FROM = 4  # the level from which a surface is seldom read, and a larger world has more in sight
_BATCH_SIDE = 4  # chunks along the side of a square that is generated at once


class ChunkProvider:
    """Finished surfaces for one set of edits. It runs the pipeline, and caches the results."""

    def __init__(self, pipeline: TerrainPipeline, cache: LruCache, disk: DiskCache | None = None) -> None:
        self.pipeline, self.parts, self.cache, self.disk = pipeline, pipeline.parts, cache, disk
        self.grid, self.sea_level = self.parts[Grid], self.parts[Settings].sea_level
        self.provinces = pipeline.provinces
        self.layer_names = tuple(self.parts[Blueprint].layer_colors)
        self.derived = LruCache(max(cache.limit // 2, _LEAST_DERIVED))
        """A cache for walkability and overviews, which a long search's surfaces would evict from `cache`."""
        self.edits = EditIndex(
            self.grid, [self.parts[Mesher].edit_margin(n) for n in range(COARSEST_LEVEL + 1)]
        )
        self.waters: tuple[WaterNetwork, ...] = (self.parts[WaterNetwork],)  # the recipe's, then the edits'

    def edited(self, edits: EditIndex, waters: tuple[WaterNetwork, ...]) -> "ChunkProvider":
        """Return the provider for other edits. It shares the cache, whose keys name each block's edits."""
        other = copy.copy(self)
        other.edits, other.waters = edits, waters
        return other

    def clear(self) -> None:
        """Drop all that is cached."""
        self.cache.clear()
        self.derived.clear()
        if self.provinces:
            self.provinces.clear()

    def key(self, block: Block, what: str) -> Hashable:
        return block, self.edits.at(block).stamp, what

    def expect(self, where: Region | Float64Array) -> None:
        """Refuse a query of a region, or of columns (x, z), that would solve too many provinces."""
        if self.provinces:
            self.provinces.expect(where)

    def provinces_for(self, block: Block) -> tuple[Key, ...]:
        """Return the provinces that a block needs solved. A coarse one needs only their horizon."""
        spacing = self.grid.spacing(block.level)
        if not self.provinces or self.pipeline.parts_at(spacing) is not self.parts:
            return ()
        return tuple(self.provinces.keys(grown(self.grid.square(block), _MARGIN + 4 * spacing)))

    def networks(self, region: Region) -> list[WaterNetwork]:
        """Return the networks whose plans may have water in a region."""
        return [layer for each in self.waters for layer in each.layers(region)]

    def river_distance(self, points: Float64Array, most: float = np.inf) -> Float64Array:
        return np.min([each.river_distance(points, most) for each in self.waters], axis=0)  # type: ignore[no-any-return]

    def lake_distance(self, points: Float64Array, most: float) -> Float64Array:
        return np.min([each.lake_distance(points, most) for each in self.waters], axis=0)  # type: ignore[no-any-return]

    def fences_near(self, region: Region) -> list[Float64Array]:
        """Return the triangles of the invisible walls round playable areas, as arrays of (n, 3, 3)."""
        return [fence.near(region) for fence in self.edits.over(region).fences(self.parts[Shaper])]

    def cached(self, block: Block) -> Surface | None:
        return cast(Surface | None, self.cache.get(self.key(block, "surface")))

    def cached_index(self, block: Block) -> TriangleIndex | None:
        return cast(TriangleIndex | None, self.cache.get(self.key(block, "index")))

    def generate(self, block: Block) -> Draft | Surface:
        """Return a block's draft, or its finished surface if the disk cache has that."""
        revision = self.edits.at(block)
        if self.disk and block.size == CHUNK_CELLS and (surface := self.disk.get(block, revision)):
            self.cache.put((block, revision.stamp, "surface"), surface)
            return surface
        return self.draft(block)

    def draft(self, block: Block) -> Draft:
        with self.error_context(block):
            return self.pipeline.generate([block], self.edits.at(block), self.cache)[0]

    def generate_all(self, blocks: Sequence[Block]) -> dict[Block, Draft | Surface]:
        """Generate chunks of one level that lie side by side, which is quicker than one at a time."""
        made: dict[Block, Draft | Surface] = {}
        if self.parts[Mesher].batches and not self.disk:
            unedited = [block for block in blocks if not self.edits.at(block).edits]
            with suppress(HeadwaterError):  # it comes again below, with the chunk's name
                made.update(zip(unedited, self.pipeline.generate(unedited), strict=True) if unedited else ())
        return made | {block: self.generate(block) for block in blocks if block not in made}

    def generate_provisional(self, blocks: Sequence[Block]) -> dict[Block, Draft | Surface]:
        """Generate stand-in chunks from the horizon's coarse land, while their provinces are not solved."""
        with self.error_context(blocks[0]):
            return dict(zip(blocks, self.pipeline.generate(blocks, PROVISIONAL), strict=True))

    def surfaces(self, blocks: Sequence[Block]) -> Iterator[tuple[Block, Surface]]:
        """Yield the surfaces of many chunks of one level, generating a square of neighbours at a time."""
        squares: dict[tuple[int, int], list[Block]] = {}
        for block in blocks:
            squares.setdefault((block.j // _BATCH_SIDE, block.i // _BATCH_SIDE), []).append(block)
        for square in squares.values():
            found: dict[Block, Draft | Surface | None] = {block: self.cached(block) for block in square}
            found |= self.generate_all([block for block in square if found[block] is None])
            for block, made in found.items():
                yield block, self.refine(made) if isinstance(made, Draft) else cast(Surface, made)

    def refine(self, draft: Draft) -> Surface:
        if isinstance(draft.ground, Surface):
            return draft.ground
        with self.error_context(draft.block):
            surface = self.pipeline.refine(draft)
        if draft.block.level >= _COMPRESSED_FROM:
            surface = surface.compressed()
        self.cache.put((draft.block, draft.revision.stamp, "surface"), surface)
        if self.disk and draft.block.size == CHUNK_CELLS and draft.revision is not PROVISIONAL:
            self.disk.put(draft.block, surface)
        return surface

    def surface(self, block: Block) -> Surface:
        made = self.cached(block) or self.generate(block)
        return made if isinstance(made, Surface) else self.refine(made)

    def uncached(self, block: Block) -> Surface:
        """Build a block's surface afresh, for a caller that keeps what it needs of it."""
        with self.error_context(block):
            return self.pipeline.refine(self.pipeline.generate([block], self.edits.at(block), self.cache)[0])

    def index(self, block: Block, ground: Surface | None = None) -> TriangleIndex:
        """Return the binned triangles of a full-detail block. Pass its surface if it is at hand."""
        index = self.cache.get(key := self.key(block, "index"))
        if not isinstance(index, TriangleIndex):
            ground = ground or self.surface(block)
            square = self.grid.square(block)
            index = index_triangles(ground.positions, ground.triangles, ground.origin, square, block.size)
            self.cache.put(key, index)
        return index

    def water_index(self, block: Block) -> TriangleIndex:
        """Return the binned triangles of a block's fresh water. Few rays ask, so they are not cached."""
        ground = self.surface(block)
        vertices, triangles, _ = ground.water or WaterSurface(ground.positions[:0], ground.triangles[:0], 0)
        square = self.grid.square(block)
        return index_triangles(vertices[:, :3].copy(), triangles, ground.origin, square, block.size)

    @contextmanager
    def error_context(self, block: Block) -> Iterator[None]:
        """Re-raise any error as a `HeadwaterError` that names the block."""
        try:
            yield
        except Exception as error:
            region = ", ".join(f"{edge:g}" for edge in self.grid.square(block))
            chunk = f"chunk ({block.i}, {block.j}) of level {block.level}"
            raise HeadwaterError(f"{chunk}, over ({region}), failed: {cause_of(error)}") from error
