"""Finished surfaces, from the cache or built on the spot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from headwater.components.chunk import Block
from headwater.components.surface import Surface, TriangleIndex, WaterSurface
from headwater.errors import HeadwaterError, cause_of
from headwater.world.land.cache import SurfaceCache
from headwater.world.land.stages import Draft, Land
from headwater.world.meshing.binning import index_triangles


class GroundSource:
    """Runs the land's stages, keeps the results, and names the chunk when a stage fails."""

    def __init__(self, land: Land, cache: SurfaceCache) -> None:
        self.land = land
        self.grid = land.grid
        self.cache = cache

    def cached(self, block: Block) -> Surface | None:
        return cast(Surface | None, self.cache.get(block))

    def generate(self, block: Block) -> Draft:
        with self.naming(block):
            return self.land.generate(block)

    def refine(self, draft: Draft) -> Surface:
        with self.naming(draft.block):
            surface = self.land.refine(draft)
        self.cache.put(draft.block, surface)
        return surface

    def surface(self, block: Block) -> Surface:
        return self.cached(block) or self.refine(self.generate(block))

    def index(self, block: Block) -> TriangleIndex:
        """The binned triangles of a full-detail block."""
        index = self.cache.get((block, "index"))
        if not isinstance(index, TriangleIndex):
            ground = self.surface(block)
            index = index_triangles(
                ground.positions, ground.triangles, ground.origin, self.grid.square(block), block.size
            )
            self.cache.put((block, "index"), index)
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
