"""Finished surfaces, from the cache or built on the spot."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.components.surface import Surface, TriangleIndex, WaterSurface
from headwater.errors import HeadwaterError, cause_of
from headwater.world.editing.index import Edits
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.disk import DiskCache
from headwater.world.land.stages import Draft, Land
from headwater.world.meshing.binning import index_triangles
from headwater.world.water.network import WaterNetwork

_LEAST_DERIVED = 2**25  # bytes
_TOGETHER = 4  # chunks along the side of a square that is generated at once


class GroundSource:
    """Runs the land's stages, keeps the results, and names the chunk when a stage fails."""

    def __init__(self, land: Land, cache: SurfaceCache, disk: DiskCache | None = None) -> None:
        self.land = land
        self.grid = land.grid
        self.cache, self.disk = cache, disk
        self.derived = SurfaceCache(max(cache.limit // 2, _LEAST_DERIVED))
        """Walkability and overviews, which a long search's own surfaces would push out of the other."""
        self.edits = Edits(land.grid, land.edit_margins)
        self.waters: tuple[WaterNetwork, ...] = ()  # those of edits

    def edited(self, edits: Edits, waters: tuple[WaterNetwork, ...]) -> "GroundSource":
        """Every version shares the cache, whose keys say which edits reach each block."""
        other = copy.copy(self)
        other.edits, other.waters = edits, waters
        return other

    def key(self, block: Block, what: str) -> Hashable:
        return block, self.edits.at(block).stamp, what

    def river_distance(self, points: Float64Array, most: float = np.inf) -> Float64Array:
        return np.min([each.river_distance(points, most) for each in (self.land.water, *self.waters)], axis=0)  # type: ignore[no-any-return]

    def lake_distance(self, points: Float64Array, most: float) -> Float64Array:
        return np.min([each.lake_distance(points, most) for each in (self.land.water, *self.waters)], axis=0)  # type: ignore[no-any-return]

    def cached(self, block: Block) -> Surface | None:
        return cast(Surface | None, self.cache.get(self.key(block, "surface")))

    def generate(self, block: Block) -> Draft | Surface:
        """A chunk that is in the disk cache comes finished."""
        revision = self.edits.at(block)
        if self.disk and block.size == CHUNK_CELLS and (surface := self.disk.get(block, revision)):
            self.cache.put((block, revision.stamp, "surface"), surface)
            return surface
        with self.naming(block):
            return self.land.generate(block, revision, self.cache)

    def generate_all(self, blocks: Sequence[Block]) -> dict[Block, Draft | Surface]:
        """Chunks of one level that lie side by side, which is quicker than one at a time."""
        made: dict[Block, Draft | Surface] = {}
        if self.land.is_lattice and not self.disk:
            plain = [block for block in blocks if not self.edits.at(block).edits]
            with suppress(HeadwaterError):  # it comes again below, with the chunk's name
                made.update(zip(plain, self.land.generate_together(plain), strict=True) if plain else ())
        return made | {block: self.generate(block) for block in blocks if block not in made}

    def surfaces(self, blocks: Sequence[Block]) -> Iterator[tuple[Block, Surface]]:
        """Those of many chunks of one level, a square of neighbours at a time."""
        squares: dict[tuple[int, int], list[Block]] = {}
        for block in blocks:
            squares.setdefault((block.j // _TOGETHER, block.i // _TOGETHER), []).append(block)
        for square in squares.values():
            found: dict[Block, Draft | Surface | None] = {block: self.cached(block) for block in square}
            found |= self.generate_all([block for block in square if found[block] is None])
            for block, made in found.items():
                yield block, self.refine(made) if isinstance(made, Draft) else cast(Surface, made)

    def refine(self, draft: Draft) -> Surface:
        with self.naming(draft.block):
            surface = self.land.refine(draft)
        self.cache.put((draft.block, draft.revision.stamp, "surface"), surface)
        if self.disk and draft.block.size == CHUNK_CELLS:
            self.disk.put(draft.block, surface)
        return surface

    def surface(self, block: Block) -> Surface:
        made = self.cached(block) or self.generate(block)
        return made if isinstance(made, Surface) else self.refine(made)

    def index(self, block: Block, ground: Surface | None = None) -> TriangleIndex:
        """The binned triangles of a full-detail block, whose surface the caller may have at hand."""
        index = self.cache.get(key := self.key(block, "index"))
        if not isinstance(index, TriangleIndex):
            ground = ground or self.surface(block)
            index = index_triangles(
                ground.positions, ground.triangles, ground.origin, self.grid.square(block), block.size
            )
            self.cache.put(key, index)
        return index

    def water_index(self, block: Block) -> TriangleIndex:
        """The same for the surface of its rivers and lakes. Few rays ask, so it is not kept."""
        ground = self.surface(block)
        vertices, triangles, _ = ground.water or WaterSurface(ground.positions[:0], ground.triangles[:0], 0)
        return index_triangles(
            vertices[:, :3].copy(), triangles, ground.origin, self.grid.square(block), block.size
        )

    @contextmanager
    def naming(self, block: Block) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            region = ", ".join(f"{edge:g}" for edge in self.grid.square(block))
            raise HeadwaterError(
                f"chunk ({block.i}, {block.j}) of level {block.level}, over ({region}), "
                f"failed: {cause_of(error)}"
            ) from error
