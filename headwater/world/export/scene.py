"""Gather a region's ground, water, landmarks and props."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Region
from headwater.components.chunk import Block
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.components.plants import Placements, concat_placements
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.export.ground import ground_of, sea_over, water_of
from headwater.world.export.models import model_nodes
from headwater.world.export.scene_graph import InstanceSet, NamedMesh, Node, safe_name
from headwater.world.geometry.aabb import grown, intersection, overlap
from headwater.world.recipes.scatter_rule import BLADES
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.scatter.placement import new_placements
from headwater.world.terrain.scatter.removed_props import isin_sorted
from headwater.world.terrain.terrain import Terrain

_MAX_CHUNKS = 4200
"""The most chunks in one file: 4 km square, where cells are 2 m."""


@dataclass
class ExportScene:
    """A region as scene nodes. `whole` takes its chunks unclipped, and no others, as a bake's tile must."""

    terrain: Terrain
    region: Region
    lod: int = 0
    whole: bool = False

    def __post_init__(self) -> None:
        grid, (x0, z0, x1, z1) = self.terrain.provider.grid, self.region
        self.origin = np.array([(x0 + x1) / 2, 0.0, (z0 + z1) / 2])
        margin = -1e-3 if self.whole else self.terrain.parts[Mesher].spill * grid.spacing(self.lod)
        self._reach = grown(self.region, margin)
        if (count := math.prod(map(len, grid.ranges(self.region, self.lod)))) > _MAX_CHUNKS:
            raise HeadwaterError(
                f"the region takes {count:,} chunks, and one file holds {_MAX_CHUNKS:,}: "
                "make it smaller, raise --lod, or write it as tiles with `headwater bake`"
            )

    @property
    def clip(self) -> Region:
        """What a triangle must touch, to be kept."""
        return ENDLESS if self.whole else self.region

    def blocks(self) -> list[Block]:
        return self.terrain.provider.grid.blocks(self._reach, self.lod)

    def land(self) -> list[Node]:
        """Return the nodes named "terrain", "water" and "landmarks"; and "models", if there are any."""
        provider, sea = self.terrain.provider, self.terrain.sea_level
        ground, water = Node("terrain"), Node("water")
        clip, lowest = self.clip, math.inf
        for block, surface in provider.surfaces(self.blocks()):
            place = f"{block.i}_{block.j}"
            if parts := ground_of(surface, self.origin, clip, sea):
                ground.children.append(Node(f"chunk_{place}", form=NamedMesh(f"chunk_{place}", parts)))
                lowest = min(lowest, *(float(part.positions[:, 1].min()) for part in parts))
            if parts := water_of(surface, self.origin, clip):
                water.children.append(Node(f"fresh_{place}", form=NamedMesh(f"fresh_{place}", parts)))
        if lowest < sea:
            flat = sea_over(intersection(self.region, provider.grid.bounds), self.origin, sea)
            water.children.append(Node("sea", form=NamedMesh("sea", [flat])))
        models = list(model_nodes(self.terrain, self.region, self.origin))
        return [
            ground,
            water,
            Node("landmarks", list(self._landmarks())),
            *[Node("models", models)] * bool(models),
        ]

    def props(self, large: bool, max_cover: int) -> list[Node]:
        """Return a node for each rule, with each variant's instances. Cover is thinned to `max_cover`."""
        parts, count, share = [new_placements(0)], 0, 1.0
        for placed, is_cover in self.placed(large, bool(max_cover)):
            parts.append(placed.take(placed.ranks < (share if is_cover else 2)))
            count += is_cover * len(parts[-1].ids)
            if count > max_cover:
                share *= 0.7
                parts, count = self._thinned(parts, share)
        if share < 1:
            message = f"grass and flowers are thinned to {share:.1%}, since one file holds {max_cover:,}"
            message += " of them: export a smaller region for all"
            warnings.warn(message, HeadwaterWarning, stacklevel=4)
        return list(self._by_rule(concat_placements(parts)))

    def placed(self, large: bool, cover: bool) -> Iterator[tuple[Placements, bool]]:
        """Yield the props that are rooted in the region, a tile at a time, and whether they are cover."""
        region = intersection(self.region, self.terrain.provider.grid.bounds)
        for placed, is_cover in self._placed(region, large, cover and not self.lod):
            xz = placed.positions[:, ::2]
            inside = ((xz >= region[:2]) & (xz < region[2:])).all(axis=1)
            yield placed.take(inside & ~isin_sorted(placed.ids, self.terrain.planter.removed.ids)), is_cover

    def _thinned(self, parts: list[Placements], share: float) -> tuple[list[Placements], int]:
        placed, scatterer = concat_placements(parts), self.terrain.planter.scatterer
        near = np.isin(placed.rules, [index for group in scatterer.near for index in group.table["index"]])
        return [placed.take(~near | (placed.ranks < share))], int((near & (placed.ranks < share)).sum())

    def _placed(self, region: Region, large: bool, cover: bool) -> Iterator[tuple[Placements, bool]]:
        planter, provider = self.terrain.planter, self.terrain.provider
        if self.lod:
            for block in provider.grid.blocks(region, self.lod) if large else ():
                plants = planter.plants(block, provider.surface(block), len(planter.scatterer.far), None)
                yield plants.props, False
            return
        for block in provider.grid.blocks(region) if large else ():
            yield planter.on_tile(block, planter.scatterer.far), False
        for tile in planter.scatterer.tiles(region) if cover else ():
            yield planter.on_tile(tile, planter.scatterer.near), True

    def _by_rule(self, placed: Placements) -> Iterator[Node]:
        """Yield a node for each rule. Its meshes take the mean of its instances' tints."""
        placed = placed.take(np.lexsort((placed.ids, placed.looks[:, 3], placed.rules)))
        for index in np.unique(placed.rules).tolist():
            rule, own = self.terrain.planter.scatterer.rules[index], placed.take(placed.rules == index)
            tints = own.looks[:, :3] / 128 * (own.grounds[:, :3] / 255 if rule.drawn_as == BLADES else 1)
            group = Node(safe_name(rule.name), extras={"rule": rule.name})
            for variant in np.unique(own.looks[:, 3]).tolist():
                some, name = own.take(own.looks[:, 3] == variant), safe_name(f"{rule.name} ({variant})")
                mesh = self.terrain.meshes(rule.drawn_as)[variant]
                form = NamedMesh.of(name, mesh, np.round(tints.mean(axis=0), 3))
                rotations = some.rotations.astype(np.float64)
                rotations /= np.sqrt((rotations * rotations).sum(axis=1, keepdims=True))
                scales = some.scales.astype(np.float64)
                copies = InstanceSet(form, some.positions - self.origin, rotations, scales)
                group.children.append(Node(name, copies=copies))
            yield group

    def footprints(self) -> Iterator[tuple[Footprint, Mesh]]:
        x0, z0, x1, z1 = self.region
        for landmarks in self.terrain.landmarks_near(self.region):
            for _, each in landmarks.within(self.region):
                (x, _, z), outline = each.position, each.outline[:, ::2]
                touches = overlap((*outline.min(axis=0), *outline.max(axis=0)), self.region)
                if (x0 <= x < x1 and z0 <= z < z1) or (touches and not self.whole):
                    yield each, landmarks.mesh_of(each)

    def _landmarks(self) -> Iterator[Node]:
        forms = dict[Mesh, NamedMesh]()
        for count, (each, mesh) in enumerate(self.footprints(), 1):
            kind = each.mesh.removeprefix("kit.")
            if mesh not in forms:
                forms[mesh] = NamedMesh.of(safe_name(f"{kind} ({each.variant})"), mesh)
            place = {
                "translation": (each.position - self.origin).tolist(),
                "rotation": list(each.rotation),
                "scale": each.scales,
            }
            name = safe_name(f"{each.name or kind} ({count})")
            yield Node(name, form=forms[mesh], place=place, extras={"name": each.name, "mesh": each.mesh})
