"""Run a world's rules over a region of a surface. It is pure, for any thread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headwater.arrays import ByteArray, Float64Array, Int64Array, Region
from headwater.components.chunk import CHUNK_CELLS, Block
from headwater.components.plants import Placements, concat_placements
from headwater.components.surface import LAYERS, Surface, TriangleIndex
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grids import Samples, bilinear, bilinear_cell, require_finite, sample_points
from headwater.world.fields.tape import Tape
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.hash_noise import patch_tile
from headwater.world.geometry.point_patterns import Candidates, candidates, expected_count
from headwater.world.recipes.scatter_rule import COVER_REACH, Scatter
from headwater.world.runtime.kernels import brief_kernel, kernel
from headwater.world.runtime.seeds import derive
from headwater.world.runtime.tick_priority import give_way
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import UNEDITED, Revision
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.scatter.catalogue import Catalogue
from headwater.world.terrain.scatter.placement import Conditions, Soil, new_placements, place_candidates
from headwater.world.terrain.scatter.rows import row_candidates
from headwater.world.terrain.scatter.tables import Rules, biome_chances, tabulate
from headwater.world.terrain.scatter.wash import wash_over
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.water.network import WaterNetwork

_TILE = 32.0  # metres along a tile's side, at most, unless one cell is wider
_FIELD_PITCH = 1.0  # metres; rules that are denser read their fields this far apart, and interpolate
_EXACT_WATER = 100.0  # metres within which the distance to a river or a lake is measured, not estimated
_COARSE_CANDIDATES = 6000  # of a group, on a chunk that is not at full detail
_SPARSEST_SHARE = 1 / 50  # a chunk that would keep less shows the group only as its wash
_SPARSEST_ROWS = 1 / 16  # the same for rows, which are never thinned
_MOST_ENLARGED = 1.9
_INPUTS = "x", "z", "water_distance"


@dataclass(frozen=True, eq=False)
class RuleGroup:
    """Scatter rules that share one set of candidate points."""

    rules: tuple[Scatter, ...]
    table: Rules
    seed: int
    fields: tuple[str, ...]  # each rule's density, then each one's size
    source: FieldSet
    reach: float
    needs: Int64Array  # if it grows only on layers that plugins add, their places among those

    @cached_property
    def tape(self) -> Tape:
        return self.source.tape(self.fields, _INPUTS)

    @cached_property
    def rows(self) -> Tape | None:
        lead = self.rules[0]
        return self.source.tape([f"scatter.{lead.name}.rows"], _INPUTS) if lead.rows else None


class Scatterer:
    def __init__(
        self,
        catalogue: Catalogue,
        fields: FieldSet,
        climate: Climate,
        water: WaterNetwork,
        shaper: Shaper,
        grid: Grid,
        sea: float,
    ) -> None:
        self.catalogue, self.rules = catalogue, catalogue.rules
        self._climate, self._water, self._grid, self._sea_level = climate, water, grid, sea
        self._shaper, self._table = shaper, tabulate(catalogue, fields.seed, sea)
        self._chances = biome_chances(self.rules, [biome.name for biome in climate.biomes])
        members: dict[str, list[int]] = {}
        for index, rule in enumerate(self.rules):
            if not fields.is_zero(rule.density):
                members.setdefault(rule.group or rule.name, []).append(index)
        groups = [self._group(name, rows, fields) for name, rows in members.items()]
        self.groups = sorted(groups, key=lambda group: -group.reach)
        self.far = [group for group in self.groups if group.reach > COVER_REACH]
        self.near = self.groups[len(self.far) :]
        washing = [index for rows in members.values() for index in rows if self.rules[index].wash_strength]
        self._washing = self._group("", washing, fields) if washing else None
        self._deepest = max((rule.wade for rule in self.rules), default=0.0)
        self.tile_cells = CHUNK_CELLS
        while self.tile_cells > 1 and self.tile_cells * grid.cell_size > _TILE:
            self.tile_cells //= 2

    def tiles(self, region: Region) -> list[Block]:
        across, down = self._grid.ranges(region, 0, self.tile_cells)
        return [Block(0, i, j, self.tile_cells) for j in down for i in across]

    def shown_on(self, block: Block, surface: Surface, groups: Iterable[RuleGroup]) -> list[RuleGroup]:
        """Return those of some groups that may place anything on a block."""
        if surface.high <= self._sea_level - self._deepest:
            return []
        added = surface.layers[:, len(LAYERS) :]
        return [
            group
            for group in groups
            if self._share(group, block) >= (_SPARSEST_ROWS if group.rows else _SPARSEST_SHARE)
            and (not group.needs.size or added[:, group.needs].any())
        ]

    def place(
        self,
        groups: Iterable[RuleGroup],
        block: Block,
        surface: Surface,
        index: TriangleIndex,
        part: Region | None = None,
    ) -> Placements:
        """Return what grows in `block` (a chunk, or a tile of one) on its surface, or only in `part`."""
        region, parts = self._grid.clip(part or self._grid.square(block)), [new_placements(0)]
        if region is None or not (groups := self.shown_on(block, surface, groups)):
            return parts[0]
        soil = Soil(index, surface.normals, surface.layers, surface.tints, surface.depths, self._sea_level)
        revision = surface.revision or UNEDITED
        nodes, biomes = self._biomes(block, revision)
        for group in groups:
            lead, share = group.rules[0], self._share(group, block)
            if group.rows:
                found, share = self._in_rows(group, group.rows, region), 1.0
            else:
                found = candidates(lead.pattern, lead.spacing, group.seed, region, share)
            fields = self._interpolate(group, region, found.points) if lead.spacing < _FIELD_PITCH else None
            fields = self._read(group, found.points) if fields is None else fields
            conditions = Conditions(fields, biomes.take(group.table["index"], axis=2), nodes, patch_tile())
            give_way()
            placed = place_candidates(soil, found, group.table, conditions)
            placed = self._capped(group, self._clear_of_claims(placed, revision, region))
            if block.level > 1 and placed.ids.size:  # such ground has no channels, only ribbons over it
                placed = placed.take(self._water.river_distance(placed.positions[:, ::2].T.copy(), 1.0) > 0)
            if share < 1:  # so that fewer of them still close the canopy
                placed.scales[:] *= min(share**-0.3, _MOST_ENLARGED)
            parts.append(placed)
        return concat_placements(parts)

    def wash(self, block: Block, surface: Surface) -> ByteArray:
        """Return, for each vertex, the colour that the plants there give it from afar, and its opacity."""
        if self._washing is None or surface.high <= self._sea_level:
            return np.zeros((len(surface.positions), 4), np.uint8)
        group, (nodes, biomes) = self._washing, self._biomes(block, surface.revision or UNEDITED)
        pitch = max(2 * self._grid.cell_size, self._grid.spacing(block.level))
        samples = _enclosing(self._grid.square(block), pitch)
        fields = self._read(group, sample_points(samples, 0))
        conditions = Conditions(fields, biomes.take(group.table["index"], axis=2), nodes, patch_tile())
        return wash_over(surface, group.table, conditions, samples)

    def _group(self, name: str, rows: Sequence[int], fields: FieldSet) -> RuleGroup:
        rules = tuple(self.rules[row] for row in rows)
        names = tuple(f"scatter.{rule.name}.{field}" for field in ("density", "size") for rule in rules)
        reach = max(rule.seen_within for rule in rules)
        table, seed = self._table[list(rows)], derive(fields.seed, "pattern", name)
        needs = np.flatnonzero(table["layers"].any(axis=0)) - len(LAYERS)
        return RuleGroup(rules, table, seed, names, fields, reach, needs if (needs >= 0).all() else needs[:0])

    def _share(self, group: RuleGroup, block: Block) -> float:
        """Return the share of a group's candidates that a block tries."""
        if not block.level:
            return 1.0
        lead, square = group.rules[0], self._grid.square(block)
        return min(_COARSE_CANDIDATES / expected_count(lead.pattern, lead.spacing, square), 1.0)

    def _in_rows(self, group: RuleGroup, tape: Tape, region: Region) -> Candidates:
        def field(points: Float64Array) -> Float64Array:
            values = tape(self._climate.with_water(points))
            require_finite([f"scatter.{group.rules[0].name}.rows"], values, points, 1e15)
            return values[0]  # type: ignore[no-any-return]

        return row_candidates(
            field, _enclosing(grown(region, 0.01), group.rules[0].spacing), group.seed, region
        )

    def _biomes(self, block: Block, revision: Revision) -> tuple[Samples, Float64Array]:
        """Return the ground colour's lattice, and the biomes' chances on it as [row, column, rule]."""
        pitch = max(self._climate.pitch, self._grid.spacing(block.level))
        nodes = _enclosing(self._grid.square(block), pitch)
        points = sample_points(nodes, 0)
        weights = self._climate.weights(self._climate.read(points), points, revision)
        return nodes, _weighted(weights, self._chances).reshape(nodes.rows, nodes.columns, -1)

    def _read(self, group: RuleGroup, points: Float64Array) -> Float64Array:
        inputs = self._climate.with_water(points)
        values, to_water = group.tape(inputs), inputs[2]
        require_finite(group.fields, values, points)
        if bounds := [end for rule in group.rules for end in rule.water_distance if 0 < end < np.inf]:
            reach = min(max(bounds) + 2 * _FIELD_PITCH, _EXACT_WATER)
            to_river = self._water.river_distance(points, reach)
            fresh = np.minimum(to_river, self._water.lake_distance(points, reach))
            to_water = np.where(fresh < reach, np.minimum(fresh, to_water), to_water)
        return np.concatenate([values, to_water[None]])

    def _interpolate(self, group: RuleGroup, region: Region, points: Float64Array) -> Float64Array:
        nodes = _enclosing(region, _FIELD_PITCH)
        values = self._read(group, sample_points(nodes, 0)).T.copy()
        return _interpolated(values.reshape(nodes.rows, nodes.columns, -1), nodes, points)

    def _clear_of_claims(self, placed: Placements, revision: Revision, region: Region) -> Placements:
        distances = revision.claim_distance(self._shaper, lambda: placed.positions[:, ::2].T.copy(), region)
        if distances is None:
            return placed
        room = np.minimum(self._table["clearance"][placed.rules] * placed.scales[:, 0], FARTHEST_CLAIM / 2)
        return placed.take(distances > room)

    def _capped(self, group: RuleGroup, placed: Placements) -> Placements:
        """Enforce `max_per_tile`. The lowest ranks stay, so a coarse chunk, which has only those, agrees."""
        side, offset = self.tile_cells * self._grid.cell_size, (self._grid.offset_x, self._grid.offset_z)
        for rule, index in zip(group.rules, group.table["index"], strict=True):
            if rule.max_per_tile is not None:
                rows = np.flatnonzero(placed.rules == index)
                i, j = np.floor((placed.positions[rows, ::2] - offset) / side).T
                order = np.lexsort((placed.ids[rows], placed.ranks[rows], i, j))
                tile = np.cumsum((np.diff(i[order], prepend=0) != 0) | (np.diff(j[order], prepend=0) != 0))
                spare = rows[order][np.arange(len(rows)) - np.searchsorted(tile, tile) >= rule.max_per_tile]
                placed = placed.take(np.delete(np.arange(len(placed.ids)), spare))
        return placed


def _enclosing(region: Region, pitch: float) -> Samples:
    """Return the points of the world's lattice of `pitch` that surround a region."""
    i, j, east, south = (int(edge // pitch) for edge in region)
    return Samples(pitch, 0.0, 0.0, 0.0, i, j, east - i + 2, south - j + 2)


@brief_kernel
def _weighted(weights: Float64Array, chances: Float64Array) -> Float64Array:
    """Return the matrix product of weights and chances, summed in a fixed order."""
    out = np.zeros((weights.shape[1], len(chances)))
    for node in range(len(out)):
        for rule in range(len(chances)):
            for biome in range(len(weights)):
                out[node, rule] += weights[biome, node] * chances[rule, biome]
    return out


@kernel
def _interpolated(values: Float64Array, nodes: Samples, points: Float64Array) -> Float64Array:
    out = np.empty((values.shape[2], points.shape[1]))
    for n in range(points.shape[1]):
        cell = bilinear_cell(nodes, points[0, n], points[1, n])
        for plane in range(len(out)):
            out[plane, n] = bilinear(values, cell, plane)
    return out
