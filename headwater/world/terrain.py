"""The land as users query it."""

import copy
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import Protocol, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from headwater.arrays import Region, as_region
from headwater.components.mesh import Mesh
from headwater.errors import HeadwaterError
from headwater.world.entities import Entities
from headwater.world.land.grid import ENDLESS
from headwater.world.land.source import GroundSource
from headwater.world.play.colliders import Colliders
from headwater.world.queries.ground import Ground, ground_at
from headwater.world.queries.instances import Instances, Props
from headwater.world.queries.rays import SOLID, Hit, cast_rays
from headwater.world.queries.region_mesh import GroundMesh, region_mesh
from headwater.world.queries.start import Outlook, find_start
from headwater.world.scatter.planter import Planter
from headwater.world.shapes.landmarks import Landmarks

T = TypeVar("T")


class Terrain:
    """The land of one recipe, seed and set of edits. It never changes, and any thread may query it.

    Every answer comes from the full-detail triangles. Ground that is not loaded is built on the spot.
    """

    def __init__(self, source: GroundSource, entities: Entities) -> None:
        self.source, self.planter = source, Planter(source)
        catalogue = source.land.blueprint.catalogue
        self.colliders = partial(Colliders, entities, catalogue)
        self.landmarks = Landmarks(source.land.footprints, catalogue), Landmarks({}, catalogue)
        """The recipe's, and those of edits."""
        self.unedited: Terrain | None = None

    def with_ground(self, source: GroundSource, landmarks: tuple[Landmarks, Landmarks]) -> "Terrain":
        other = copy.copy(self)
        vars(other).pop("outlook", None)
        other.source, other.planter, other.landmarks = source, self.planter.on(source), landmarks
        other.unedited = self.unedited or self
        return other

    @property
    def bounds(self) -> Region | None:
        """(x0, z0, x1, z1), or None if the world is endless."""
        bounds = self.source.grid.bounds
        return None if bounds == ENDLESS else bounds

    @property
    def cell_size(self) -> float:
        return self.source.grid.cell_size

    @property
    def sea_level(self) -> float:
        return self.source.land.settings.sea_level

    @property
    def start(self) -> tuple[float, float, float]:
        """A good (x, y, z) to begin at."""
        return self.outlook.position

    @property
    def start_yaw(self) -> float:
        """The way to face there, for the view."""
        return self.outlook.yaw

    @cached_property
    def outlook(self) -> Outlook:
        if not self.unedited:
            return find_start(self.source)
        (x, _, z), yaw = self.unedited.outlook
        return Outlook((x, float(self.sample(x, z).height), z), yaw)

    def sample(self, x: ArrayLike, z: ArrayLike, below: ArrayLike | None = None) -> Ground:
        """The topmost ground at each point, or the highest that is no higher than `below`."""
        return ground_at(self.source, x, z, below)

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = 500.0,
        include: Collection[str] = SOLID,
        *,
        ignore: int | None = None,
    ) -> Hit:
        """The first thing along each ray, but for the entity `ignore`, and water unless it is included."""
        return cast_rays(
            self.planter, self.colliders, self.landmarks, origins, directions, max_distance, include, ignore
        )

    def mesh(self, region: ArrayLike) -> GroundMesh:
        """The full-detail triangles that touch `region`, which is (x0, z0, x1, z1)."""
        return region_mesh(self.source, as_region(region))

    def instances(self, region: ArrayLike) -> Mapping[str, Instances]:
        """The grass and props that are rooted in `region`, by the name of their rule."""
        return Props(self.planter, as_region(region))

    def marks(self, kind: type[T]) -> list[T]:
        """Its roads, plots or settlements: the recipe's, and then those of edits."""
        edited = (edit.mark for edit in self.source.edits.over(ENDLESS).edits)
        return [mark for mark in (*self.source.land.marks.values(), *edited) if isinstance(mark, kind)]

    def meshes(self, name: str) -> tuple[Mesh, ...]:
        """The variants of a registered mesh, such as "tree.oak"."""
        return self.planter.scatterer.catalogue.meshes(name)


class _Holder(Protocol):
    @property
    def terrain(self) -> Terrain: ...


HasTerrain: TypeAlias = _Holder | Terrain


def terrain_of(world: HasTerrain) -> Terrain:
    terrain = getattr(world, "terrain", world)
    if not isinstance(terrain, Terrain):
        raise HeadwaterError(f"the first argument is a World or its terrain, not {world!r:.80}")
    return terrain
