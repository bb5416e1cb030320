"""The terrain pipeline: from a blueprint to the surface of any block."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from headwater.components.chunk import Block
from headwater.components.surface import Surface
from headwater.errors import HeadwaterError
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.edits.revision import PROVISIONAL, UNEDITED, Revision
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Checkpoints, Draft, Mesher
from headwater.world.terrain.meshers.density import DensityMesher
from headwater.world.terrain.meshers.lattice import LatticeMesher
from headwater.world.terrain.meshers.quad_graph import QuadGraphMesher
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.provinces.store import Provinces
from headwater.world.terrain.quad_graph.levels import grid_of
from headwater.world.terrain.stages import order
from headwater.world.terrain.stages.provinces import join_shapes
from headwater.world.terrain.stages.shapes import index_more_shapes

_HORIZON_FROM = 3  # times the erosion's spacing


def mesher_for(settings: Settings) -> type[Mesher]:
    """Return the class of mesher that a recipe asks for. Nothing else makes this choice."""
    if settings.graph and settings.density:
        raise HeadwaterError(
            "the ground is a graph or a density, not both: start from a base with no [graph]"
        )
    return QuadGraphMesher if settings.graph else DensityMesher if settings.density else LatticeMesher


class TerrainPipeline:
    """A blueprint that has been planned, ready to build any block on any thread.

    `parts` has what its stages made, by type. The `Blueprint` among them is complete.
    """

    def __init__(self, blueprint: Blueprint, foundation: Parts | None = None) -> None:
        """Plan the land, or keep the `foundation` of the same land with fewer shapes."""
        settings = blueprint.settings
        grid, territory = grid_of(settings, blueprint.levels), blueprint.territory
        grid = replace(grid, bounds=territory.bounds, territory=territory) if territory else grid
        given = {Blueprint: blueprint, Settings: settings, Grid: grid}
        has_provinces = settings.provinces and not territory
        if foundation:
            self._foundation = foundation.after([index_more_shapes], given)
        else:
            stages = order.PROVINCES if has_provinces else order.FOUNDATION
            self._foundation = Parts({type[Mesher]: mesher_for(settings)}).after(stages, given)
        self.parts = self._horizon = self._foundation.after(
            (join_shapes, *order.COMPLETION) if has_provinces else order.COMPLETION
        )
        self.provinces, self.horizon_spacing = None, math.inf
        if has_provinces:
            self.provinces, self._horizon = (
                self.parts[Provinces],
                self._foundation.after((*order.HORIZON, *order.COMPLETION)),
            )
            self.horizon_spacing = _HORIZON_FROM * self.provinces.layout.spacing

    def parts_at(self, spacing: float, revision: Revision | None = None) -> Parts:
        """Return the parts for cells of a width. Wide ones in a world of provinces show only its horizon."""
        return self._horizon if spacing >= self.horizon_spacing or revision is PROVISIONAL else self.parts

    def with_shapes(self, shapes: Sequence[Any], settings: Settings) -> "TerrainPipeline":
        """Return the same land with more shapes, which move no water."""
        blueprint = self.parts[Blueprint]
        blueprint = blueprint._replace(settings=settings, shapes=(*blueprint.shapes, *shapes))
        return TerrainPipeline(blueprint, self._foundation)

    def generate(
        self, blocks: Sequence[Block], revision: Revision = UNEDITED, checkpoints: Checkpoints = None
    ) -> list[Draft]:
        """Return a draft for each of some neighbouring blocks of one level and size."""
        return self.parts_at(self.parts[Grid].spacing(blocks[0].level), revision)[Mesher].generate(
            blocks, revision, checkpoints
        )

    def refine(self, draft: Draft) -> Surface:
        return self.parts_at(draft.samples.spacing, draft.revision).after(order.SURFACE, {Draft: draft})[
            Surface
        ]
