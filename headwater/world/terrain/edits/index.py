"""A set of edits, indexed by chunk. It never changes: adding one copies only the parts that it touches."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence

from headwater.arrays import Region
from headwater.components.chunk import CHUNK_CELLS, COARSEST_LEVEL, Block
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.terrain.edits.revision import BY_ID, UNEDITED, Edit, Revision
from headwater.world.terrain.grid import Grid

_SHARDS = 256
_MOST_CHUNKS = 400  # at full detail; an edit that reaches more is not filed under each


class EditIndex:
    """The spatial index of edits. `margins` gives, by level, how far from a chunk an edit can change it."""

    def __init__(self, grid: Grid, margins: Sequence[float]) -> None:
        self._grid, self.margins = grid, margins
        self._shards: list[dict[Block, Revision]] = [{}] * _SHARDS
        self._large = UNEDITED
        self.stamp = 0

    def at(self, block: Block) -> Revision:
        """Return the edits that reach a chunk, or the chunk that holds a smaller block."""
        if not self.stamp:
            return UNEDITED
        if block.size != CHUNK_CELLS:
            block = block.chunk()
        revision = self._shards[hash(block) % _SHARDS].get(block, UNEDITED)
        for edit in self._large.edits:
            if overlap(self.reach(edit, block.level), self._grid.square(block)):
                revision = revision.plus(edit)
        return revision

    def over(self, region: Region) -> Revision:
        """Return the edits that reach a region, and perhaps some that do not."""
        if not self.stamp or (clipped := self._grid.clip(grown(region, 1.0))) is None:
            return UNEDITED
        side, level = max(clipped[2] - clipped[0], clipped[3] - clipped[1]), 0
        while level < COARSEST_LEVEL and CHUNK_CELLS * self._grid.spacing(level) < side:
            level += 1
        if side == math.inf or math.prod(map(len, self._grid.ranges(clipped, level))) > _MOST_CHUNKS:
            revisions = [each for shard in self._shards for each in shard.values()] + [self._large]
        else:
            revisions = [self.at(block) for block in self._grid.blocks(clipped, level)]
        if len(revisions) == 1:
            return revisions[0]
        edits = sorted({edit for revision in revisions for edit in revision.edits}, key=BY_ID)
        return Revision(tuple(edits), sum(edit.token for edit in edits))

    def reach(self, edit: Edit, level: int) -> Region:
        return grown(edit.box, self.margins[level])

    def changed(self, added: Iterable[Edit], removed: Iterable[Edit]) -> "EditIndex":
        other, copied = copy.copy(self), set[int]()
        other._shards = list(self._shards)
        for edits, change, sign in ((removed, Revision.minus, -1), (added, Revision.plus, 1)):
            for edit in edits:
                other.stamp += sign * edit.token
                if self._is_large(edit):
                    other._large = change(other._large, edit)
                    continue
                for block in self._blocks(edit):
                    if (number := hash(block) % _SHARDS) not in copied:
                        other._shards[number] = dict(other._shards[number])
                        copied.add(number)
                    shard = other._shards[number]
                    shard[block] = change(shard.get(block, UNEDITED), edit)
                    if not shard[block].stamp:
                        del shard[block]
        return other

    def _is_large(self, edit: Edit) -> bool:
        x0, z0, x1, z1 = self._grid.clip(self.reach(edit, 0)) or (0, 0, 0, 0)
        side = CHUNK_CELLS * self._grid.cell_size
        return ((x1 - x0) / side + 1) * ((z1 - z0) / side + 1) > _MOST_CHUNKS

    def _blocks(self, edit: Edit) -> Iterator[Block]:
        for level in range(COARSEST_LEVEL + 1):
            yield from self._grid.blocks(self.reach(edit, level), level)
