"""What `Terrain.instances` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Float64Array, Int64Array, Region
from headwater.components.plants import Placements, concat_placements
from headwater.errors import HeadwaterError, unknown
from headwater.world.geometry.point_patterns import expected_count
from headwater.world.recipes.scatter_rule import BLADES
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.scatter.placement import new_placements
from headwater.world.terrain.scatter.removed_props import isin_sorted
from headwater.world.terrain.scatter.scatterer import RuleGroup

_MOST_CANDIDATES = 20_000_000
_MOST_TILES = 300_000


@dataclass(frozen=True, eq=False)
class Instances:
    """The props or grass that one rule placed, a row each, in the order of `ids`."""

    mesh: str
    ids: Int64Array
    positions: Float64Array
    rotations: Float64Array  # xyzw quaternions
    scales: Float64Array
    tints: Float64Array  # multiply the mesh's sRGB colours
    variants: Int64Array

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{len(self)} instances of {self.mesh!r}>"


class UnknownRuleError(HeadwaterError, KeyError):
    """A `KeyError` for `Mapping`'s sake, whose message is not put in quotes."""

    __str__ = HeadwaterError.__str__


class Props(Mapping[str, Instances]):
    """Each rule's instances in a region. They are placed when first read, so trees never wait for grass."""

    def __init__(self, planter: Planter, region: Region) -> None:
        self._planter, self._region, self._removed = planter, region, planter.removed.ids
        self._indices = {rule.name: index for index, rule in enumerate(planter.scatterer.rules)}
        self._placed: dict[RuleGroup, Placements] = {}
        self._by_name: dict[str, Instances] = {}

    def __repr__(self) -> str:
        return f"<the props in {self._region}: {', '.join(self)}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def __contains__(self, name: object) -> bool:
        return name in self._indices

    def __getitem__(self, name: str) -> Instances:
        if not isinstance(name, str) or name not in self._indices:
            raise UnknownRuleError(unknown("scatter rule", name, self))
        if name not in self._by_name:
            self._by_name[name] = self._instances(self._indices[name])
        return self._by_name[name]

    def _instances(self, index: int) -> Instances:
        scatterer = self._planter.scatterer
        rule, placed = scatterer.rules[index], new_placements(0)
        for group in scatterer.groups:
            if index in group.table["index"]:
                placed = self._placed[group] if group in self._placed else self._place(group, rule.name)
                if len(group.rules) > 1:
                    self._placed[group] = placed
        rows = np.flatnonzero((placed.rules == index) & ~isin_sorted(placed.ids, self._removed))
        rows = rows[np.argsort(placed.ids[rows])]
        rotations, scales = (each[rows].astype(np.float64) for each in (placed.rotations, placed.scales))
        looks = placed.looks[rows]
        colors = looks[:, :3] / 128 * (placed.grounds[rows, :3] / 255 if rule.drawn_as == BLADES else 1)
        where = placed.ids[rows], placed.positions[rows]
        return Instances(rule.drawn_as, *where, rotations, scales, colors, looks[:, 3].astype(np.int64))

    def _place(self, group: RuleGroup, name: str) -> Placements:
        grid, lead, parts = self._planter.provider.grid, group.rules[0], [new_placements(0)]
        if (region := grid.clip(self._region)) is None:
            return parts[0]
        across, down = grid.ranges(region, 0, self._planter.scatterer.tile_cells)
        candidates, tiles = expected_count(lead.pattern, lead.spacing, region), len(across) * len(down)
        excess = max(candidates / _MOST_CANDIDATES, tiles / _MOST_TILES)
        if excess > 1:
            most = (region[2] - region[0]) * (region[3] - region[1]) / excess
            raise HeadwaterError(
                f"the region is too large to hold all of its {name!r}: "
                f"ask for parts of up to {int(most**0.5):,} m square, or read only the rules that you need"
            )
        for tile in self._planter.scatterer.tiles(region):
            placed = self._planter.on_tile(tile, [group])
            xz = placed.positions[:, ::2]
            parts.append(placed.take(np.flatnonzero(((xz >= region[:2]) & (xz < region[2:])).all(axis=1))))
        return concat_placements(parts)
