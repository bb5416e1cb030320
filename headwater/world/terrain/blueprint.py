"""The `Blueprint`: the complete input from which terrain is generated."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from headwater.components.mesh import Mesh
from headwater.components.surface import LAYERS
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.masks import Mask
from headwater.world.geometry.projection import Projection
from headwater.world.recipes.biome import Biome
from headwater.world.recipes.layer import Layer
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.erosion.land import ErodedLand
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.provinces.atlas import Atlas
from headwater.world.terrain.provinces.province import Archive
from headwater.world.terrain.quad_graph.levels import Levels
from headwater.world.terrain.scatter.catalogue import Catalogue
from headwater.world.terrain.territory import Territory
from headwater.world.terrain.water.plan import WaterPlan

VERSIONS = dict.fromkeys(
    ("noise", "mesher", "water", "scatter", "shapes", "graph", "density", "erosion", "provinces"), 1
)
"""The newest version of each algorithm that turns a blueprint into ground and plants."""


class ProvincePlanners(NamedTuple):
    """What plans each province of a world. It is fixed with the world, so that all are planned alike."""

    plugins: dict[str, str]  # the planners' names in order, each with its plugin
    settings: dict[type, Any]  # the plugins' own
    drawn: int  # how many of the blueprint's shapes they see; the rest are patches
    run: Callable[["Blueprint", bool], Parts]  # given a province's blueprint, and whether play begins there
    make_shape: Callable[[Any, str], Any]
    archive: Archive


class Blueprint(NamedTuple):
    """Everything that decides a world's land. A snapshot stores it whole."""

    versions: Mapping[str, int]  # as in `VERSIONS` when the land was first made
    settings: Settings
    biomes: tuple[Biome, ...]
    layers: tuple[Layer, ...]
    catalogue: Catalogue
    shapes: tuple[Any, ...]
    nodes: Mapping[str, Callable[..., Any]]
    heightmap: Heightmap | None
    models: dict[str, Mesh]  # the meshes that came from files
    # Derived when the world was first made. A new world has none of these, except any graph in its recipe.
    levels: Levels | None = None
    lift: float | None = None
    plan: WaterPlan | None = None
    name: str = ""  # of the preset or the file that it came from
    eroded: ErodedLand | None = None
    make_shape: Callable[[Any, str], Any] | None = None  # until the stamps have been copied among the shapes
    masks: Mapping[str, Mask] = {}  # the pictures of `image` fields
    projection: Projection | None = None
    latitude: float = 46.0  # degrees from the equator, for the climate; that of the Alps unless it is known

    # A world of provinces has the first three. One province, as it is planned, has the last too.
    landforms: tuple[Any, ...] = ()  # the shapes that erosion wears
    planners: ProvincePlanners | None = None
    atlas: Atlas | None = None
    territory: Territory | None = None

    @property
    def layer_colors(self) -> dict[str, Any]:
        """Every ground layer in order, with its colour, which is None for a built-in one."""
        return dict.fromkeys(LAYERS) | {layer.name: layer.color for layer in self.layers}
