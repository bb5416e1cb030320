"""Scatter on a world's ground. The systems and on-the-spot queries call the same functions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array, Int64Array
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.components.plants import Cover, Plants, Scattered
from headwater.components.surface import Surface
from headwater.world.land.source import GroundSource
from headwater.world.meshing.binning import index_triangles
from headwater.world.scatter.blades import cover_of
from headwater.world.scatter.removals import Removals, among
from headwater.world.scatter.rooting import LARGEST_SIZE, room_for
from headwater.world.scatter.rule import BLADES
from headwater.world.scatter.scatterer import Group

X, Y, Z, RADIUS, HEIGHT = range(5)
"""The columns of `Solids.cylinders`. They stand upright, and reach one radius under their root."""


class Solids(NamedTuple):
    """The trunks and boulders that are rooted in a tile."""

    cylinders: Float64Array
    ids: Int64Array
    rules: Int32Array

    @property
    def nbytes(self) -> int:
        return self.cylinders.nbytes + self.ids.nbytes + self.rules.nbytes


def chunk_of(tile: Block) -> Block:
    return Block(0, tile.i * tile.size // CHUNK_CELLS, tile.j * tile.size // CHUNK_CELLS)


class Planter:
    def __init__(self, source: GroundSource) -> None:
        self.source, self.scatterer = source, source.land.scatterer
        rules, self.removals = self.scatterer.rules, Removals()
        self._is_blade = np.array([rule.drawn_as == BLADES for rule in rules], np.bool_)
        self._sizes = np.array([rule.solid for rule in rules]).reshape(-1, 2)
        self._solid = [group for group in self.scatterer.groups if any(min(r.solid) for r in group.rules)]
        widths = [r.solid[0] * r.scale[1] * LARGEST_SIZE for group in self._solid for r in group.rules]
        self.widest = max(widths, default=0.0)
        """The largest radius that a solid can have; 0 if there are none."""
        grass = [r for group in self.scatterer.near for r in group.rules if r.drawn_as == BLADES]
        self.grass_reach = max((rule.seen_within for rule in grass), default=0.0)

    def on_tile(self, tile: Block, groups: Iterable[Group]) -> Scattered:
        """At full detail, on ground that is built if need be."""
        chunk = chunk_of(tile)
        surface, index = self.source.surface(chunk), self.source.index(chunk)
        with self.source.naming(chunk):
            return self.scatterer.place(groups, tile, surface, index)

    def cover(self, tile: Block) -> Cover:
        return cover_of(
            tile, self.source.grid.square(tile), self.on_tile(tile, self.scatterer.near), self._is_blade
        )

    def plants(self, block: Block, surface: Surface, groups: int, before: Plants | None) -> Plants:
        """What a chunk of any level shows of the first `groups` of those that are seen from afar."""
        with self.source.naming(block):
            props, square = room_for(0), self.source.grid.square(block)
            if groups:
                index = index_triangles(
                    surface.positions, surface.triangles, surface.origin, square, block.size
                )
                props = self.scatterer.place(self.scatterer.far[:groups], block, surface, index)
            return Plants(props, before.wash if before else self.scatterer.wash(block, surface))

    def has_solids(self, tile: Block) -> bool:
        return self.source.cache.get((tile, "solids")) is not None

    def solids(self, tile: Block) -> Solids:
        solids = self.source.cache.get((tile, "solids"))
        if not isinstance(solids, Solids):
            placed = self.on_tile(tile, self._solid)
            sizes = self._sizes[placed.rules] * placed.scales[:, :2]
            kept = sizes.all(axis=1)
            solids = Solids(np.hstack([placed.positions, sizes])[kept], placed.ids[kept], placed.rules[kept])
            self.source.cache.put((tile, "solids"), solids)
        gone = among(solids.ids, self.removals.ids)
        return Solids(*(column[~gone] for column in solids)) if gone.any() else solids  # type: ignore[arg-type]

    def solids_near(self, x0: float, z0: float, x1: float, z1: float) -> Iterable[Solids]:
        """At least all that reach into a region."""
        more = self.widest
        return map(
            self.solids, self.scatterer.tiles((x0 - more, z0 - more, x1 + more, z1 + more)) if more else ()
        )
