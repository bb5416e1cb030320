"""Scatter on a world's ground. The systems and on-the-spot queries call the same functions."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.components.plants import Cover, Placements, Plants, concat_placements
from headwater.components.surface import Surface, TriangleIndex
from headwater.world.geometry.aabb import grown, intersection, merged_boxes
from headwater.world.geometry.triangle_bins import index_triangles
from headwater.world.recipes.scatter_rule import BLADES
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.edits.revision import Edit
from headwater.world.terrain.scatter.blades import cover_of, spliced, whole_batches
from headwater.world.terrain.scatter.placement import LARGEST_SIZE, new_placements
from headwater.world.terrain.scatter.removed_props import RemovedProps, isin_sorted
from headwater.world.terrain.scatter.scatterer import RuleGroup, Scatterer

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


class Planter:
    """Places props and grass on a provider's surfaces, and caches their collision cylinders."""

    def __init__(self, provider: ChunkProvider, removed: RemovedProps) -> None:
        self.provider, self.scatterer = provider, provider.parts[Scatterer]
        rules, self.removed = self.scatterer.rules, removed
        self._is_blade = np.array([rule.drawn_as == BLADES for rule in rules], np.bool_)
        self._sizes = np.array([rule.solid for rule in rules]).reshape(-1, 2)
        self._solid = [group for group in self.scatterer.groups if any(min(r.solid) for r in group.rules)]
        widths = [r.solid[0] * r.scale[1] * LARGEST_SIZE for group in self._solid for r in group.rules]
        self.widest = max(widths, default=0.0)
        """The largest radius that a solid can have; 0 if there are none."""
        near = [rule for group in self.scatterer.near for rule in group.rules]
        self._counts_by_tile = any(rule.max_per_tile is not None for rule in near)
        room = max((rule.clearance * rule.scale[1] * LARGEST_SIZE for rule in near), default=0.0)
        self._margin = provider.edits.margins[0] + room
        grass = [rule for rule in near if rule.drawn_as == BLADES]
        self.grass_reach = max((rule.seen_within for rule in grass), default=0.0)

    def on_tile(self, tile: Block, groups: Iterable[RuleGroup], part: Region | None = None) -> Placements:
        """Return what some groups place on a tile at full detail, building the ground if need be."""
        chunk = tile.chunk()
        surface, index = self.provider.surface(chunk), self.provider.index(chunk)
        with self.provider.error_context(chunk):
            return self.scatterer.place(groups, tile, surface, index, part)

    def cover(self, tile: Block, old: Cover | None = None) -> Cover:
        """Return a tile's cover. Given its `old` cover, replant only the batches that changed edits reach."""
        square, edits, near = self.provider.grid.square(tile), self.edits_on(tile), self.scatterer.near
        if old and not self._counts_by_tile and (boxes := [edit.box for edit in edits ^ old.edits]):
            changed = grown(merged_boxes(np.array(boxes), len(boxes))[0], self._margin + 0.01)
            region, batches = whole_batches(square, changed)
            placed = self.on_tile(tile, near, intersection(grown(region, 0.01), square))
            cover = spliced(old, cover_of(tile, square, placed, self._is_blade), region, batches)
        else:
            cover = cover_of(tile, square, self.on_tile(tile, near), self._is_blade)
        cover.edits = edits
        return cover

    def edits_on(self, tile: Block) -> frozenset[Edit]:
        """Return the edits that can change what grows on a tile."""
        return self.provider.edits.at(tile).reaching(grown(self.provider.grid.square(tile), self._margin))

    def on(self, provider: ChunkProvider) -> "Planter":
        """Return a planter with the same rules and removals, for edited ground."""
        other = copy.copy(self)
        other.provider = provider
        return other

    def plants(self, block: Block, surface: Surface, groups: int, before: Plants | None) -> Plants:
        """Return the wash of a chunk of any level, and the props of the first `groups` far groups.

        What was planted `before` on the same surface is kept.
        """
        with self.provider.error_context(block):
            parts = self.provider.pipeline.parts_at(self.provider.grid.spacing(block.level), surface.revision)
            scatterer = parts[Scatterer]
            before = before or Plants(new_placements(0), scatterer.wash(block, surface))
            props = before.props
            if due := scatterer.shown_on(block, surface, scatterer.far[before.groups : groups]):
                square = self.provider.grid.square(block)
                index = index_triangles(
                    surface.positions, surface.triangles, surface.origin, square, block.size
                )
                props = concat_placements([props, scatterer.place(due, block, surface, index)])
            return Plants(props, before.wash, max(groups, before.groups))

    def solids(self, tile: Block) -> Solids:
        gone = isin_sorted((solids := self._every_solid(tile)).ids, self.removed.ids)
        return Solids(*(column[~gone] for column in solids)) if gone.any() else solids  # type: ignore[arg-type]

    def _every_solid(self, tile: Block) -> Solids:
        solids = self.provider.cache.get(key := self.provider.key(tile, "solids"))
        if not isinstance(solids, Solids):
            solids = self.solids_on(
                tile, self.provider.surface(tile.chunk()), self.provider.index(tile.chunk())
            )
            self.provider.cache.put(key, solids)
        return solids

    def solids_on(self, tile: Block, surface: Surface, index: TriangleIndex) -> Solids:
        """Place a tile's solids, even those that are removed, on any surface that covers it."""
        with self.provider.error_context(tile.chunk()):
            placed = self.scatterer.place(self._solid, tile, surface, index)
        sizes = self._sizes[placed.rules] * placed.scales[:, :2]
        kept = sizes.all(axis=1)
        return Solids(np.hstack([placed.positions, sizes])[kept], placed.ids[kept], placed.rules[kept])

    def solids_near(self, x0: float, z0: float, x1: float, z1: float) -> Iterable[Solids]:
        """Return the solids of every tile that may have one reaching into a region."""
        return map(self.solids, self._tiles_near((x0, z0, x1, z1)))

    def solid_ids_near(self, region: Region) -> list[Int64Array]:
        """Return the ids of the solids that may reach a region, including those that are removed."""
        low, high = np.reshape(grown(region, self.widest), (2, 2))
        ids = []
        for solids in map(self._every_solid, self._tiles_near(region)):
            xz = solids.cylinders[:, X : Z + 1 : 2]
            ids.append(solids.ids[((xz > low) & (xz < high)).all(axis=1)])
        return ids

    def _tiles_near(self, region: Region) -> list[Block]:
        return self.scatterer.tiles(grown(region, self.widest)) if self.widest else []
