"""`Terrain`, the public interface for querying the land."""

import copy
import math
import weakref
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, Region, as_region
from headwater.components.chunk import COARSEST_LEVEL, Block, Chunk
from headwater.components.crowd import Crowd
from headwater.components.footprint import Footprint
from headwater.components.mesh import Mesh
from headwater.components.places import Place, Plot, Road, Settlement
from headwater.components.surface import Surface
from headwater.components.water import Lake, River
from headwater.errors import HeadwaterError, whole_number
from headwater.world.ecs.entities import Entities
from headwater.world.geometry.aabb import grown, overlap
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.chunks.planter import Planter
from headwater.world.terrain.chunks.provider import ChunkProvider
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.mesher import Draft
from headwater.world.terrain.pipeline import TerrainPipeline
from headwater.world.terrain.provinces.province import Province, box_of
from headwater.world.terrain.queries.colliders import Colliders
from headwater.world.terrain.queries.ground import Ground, ground_at
from headwater.world.terrain.queries.instances import Instances, Props
from headwater.world.terrain.queries.landmarks import Landmarks
from headwater.world.terrain.queries.lonlat import from_lonlat, to_lonlat
from headwater.world.terrain.queries.rays import SOLID, Hit, cast_rays
from headwater.world.terrain.queries.region_mesh import MAX_CHUNKS, GroundMesh, region_mesh
from headwater.world.terrain.queries.start import StartPoint, find_start
from headwater.world.terrain.scatter.removed_props import RemovedProps
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.stages.water import WaterEntities

T = TypeVar("T")
_MARKS = River, Lake, Road, Plot, Settlement, Place, Crowd, Footprint


class Terrain:
    """The land of one recipe, seed and set of edits. Any thread may query it.

    Every answer comes from the full-detail triangles. Ground that is not loaded is built on the spot.
    Its ground never changes, but it sees its world's colliders and removed props as they are now.
    """

    def __init__(self, provider: ChunkProvider, entities: Entities, removed: RemovedProps) -> None:
        self.provider, self.parts, self.planter = provider, provider.parts, Planter(provider, removed)
        catalogue = self.parts[Blueprint].catalogue
        self.entities, self.colliders = entities, Colliders(entities, catalogue)
        self.landmarks = Landmarks(self.parts[ShapeEntities].footprints, catalogue), Landmarks({}, catalogue)
        """The recipe's landmarks, and those that edits added."""
        self.removed_landmarks: frozenset[int] = frozenset()  # those of provinces
        self._of_provinces = weakref.WeakKeyDictionary[Province, Landmarks]()
        self.unedited: Terrain | None = None

    @classmethod
    def detached(cls, pipeline: TerrainPipeline, cache_bytes: int) -> "Terrain":
        """Return a terrain that belongs to no world."""
        return cls(ChunkProvider(pipeline, LruCache(cache_bytes)), Entities(detached=True), RemovedProps())

    def with_ground(
        self, provider: ChunkProvider, landmarks: tuple[Landmarks, Landmarks], removed: frozenset[int]
    ) -> "Terrain":
        """Return a copy of this terrain that reads edited ground and landmarks."""
        other = copy.copy(self)
        vars(other).pop("start_point", None)
        other.provider, other.planter, other.landmarks = provider, self.planter.on(provider), landmarks
        if removed != self.removed_landmarks:
            other.removed_landmarks, other._of_provinces = removed, weakref.WeakKeyDictionary()
        other.unedited = self.unedited or self
        return other

    @property
    def bounds(self) -> Region | None:
        """The world's extent as (x0, z0, x1, z1), or None if it is endless."""
        bounds = self.provider.grid.bounds
        return None if bounds == ENDLESS else bounds

    @property
    def cell_size(self) -> float:
        return self.provider.grid.cell_size

    @property
    def sea_level(self) -> float:
        return self.provider.sea_level

    @property
    def start(self) -> tuple[float, float, float]:
        """The (x, y, z) at which a player should begin."""
        return self.start_point.position

    @property
    def start_yaw(self) -> float:
        """The yaw to face at `start`, chosen for its view."""
        return self.start_point.yaw

    @cached_property
    def start_point(self) -> StartPoint:
        if not self.unedited:
            return find_start(self.provider)
        (x, _, z), yaw = self.unedited.start_point
        return StartPoint((x, float(self.sample(x, z).height), z), yaw)

    @property
    def crs(self) -> str | None:
        """The coordinate reference system of its map, as WKT or an EPSG code; or None."""
        return projection.crs if (projection := self.parts[Blueprint].projection) else None

    @property
    def credit(self) -> str:
        """The credit that its data asks for, which a game should show. It may be empty."""
        return self.parts[Blueprint].settings.credit

    def to_lonlat(self, x: ArrayLike, z: ArrayLike) -> tuple[Any, Any]:
        """Return the longitude and latitude of each place, in degrees of WGS 84."""
        return to_lonlat(self.parts[Blueprint].projection, x, z)

    def from_lonlat(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Any, Any]:
        """Return the x and z of each longitude and latitude."""
        return from_lonlat(self.parts[Blueprint].projection, lon, lat)

    def sample(self, x: ArrayLike, z: ArrayLike, below: ArrayLike | None = None) -> Ground:
        """Return the topmost ground at each point, or the highest that is no higher than `below`."""
        return ground_at(self.provider, x, z, below)

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = 500.0,
        include: Collection[str] = SOLID,
        *,
        ignore: int | None = None,
    ) -> Hit:
        """Return each ray's first hit. Rays pass through the entity `ignore`, and water unless included."""
        return cast_rays(
            self.planter,
            self.colliders,
            self.landmarks_near,
            origins,
            directions,
            max_distance,
            include,
            ignore,
        )

    def mesh(self, region: ArrayLike) -> GroundMesh:
        """Return the full-detail triangles that touch `region`, which is (x0, z0, x1, z1)."""
        return region_mesh(self.provider, as_region(region))

    def instances(self, region: ArrayLike) -> Mapping[str, Instances]:
        """Return the grass and props that are rooted in `region`, by the name of their rule."""
        return Props(self.planter, as_region(region))

    def marks(self, kind: type[T], region: ArrayLike | None = None) -> list[T]:
        """Return the land's rivers, lakes, footprints, crowds, or its roads, plots, settlements or places.

        With a `region`, which a world of provinces needs, it gives those whose bounding boxes touch that.
        """
        if kind not in _MARKS:
            names = ", ".join(f"hw.{each.__name__}" for each in _MARKS)
            raise HeadwaterError(f"marks takes one of {names}, not {kind!r:.80}")
        if region is None and self.provider.provinces:
            raise HeadwaterError(
                "this world has provinces without end, so give marks a region: (x0, z0, x1, z1)"
            )
        area = ENDLESS if region is None else as_region(region)
        marks = [
            *self.parts[WaterEntities].components.values(),
            *self.parts[ShapeEntities].marks.values(),
            *(edit.mark for edit in self.provider.edits.over(ENDLESS).edits),
            *(each for landmarks in self.landmarks for each in landmarks.footprints.values()),
        ]
        found = [each for each in marks if isinstance(each, kind)]
        found = found if region is None else [each for each in found if overlap(box_of(each), area)]
        return [*(each for each in self.province_marks(area).values() if isinstance(each, kind)), *found]

    def loaded_provinces(self, place: Float64Array, reach: float = 0.0) -> list[Province]:
        """Return the provinces in memory that may have land within `reach` of an (x, y, z)."""
        if not (provinces := self.provider.provinces):
            return []
        x, _, z = place.tolist()
        return provinces.loaded(grown((x, z, x, z), reach))

    def province_marks(self, region: Region) -> dict[int, Any]:
        """Return the provinces' components that touch a region, by entity, less the removed landmarks."""
        self.provider.expect(region)
        near = self.provider.provinces.near(region) if self.provider.provinces else ()
        found = (pair for province in near for pair in province.within(region))
        return {entity: each for entity, each in found if entity not in self.removed_landmarks}

    def landmarks_near(self, where: Region | Float64Array) -> Sequence[Landmarks]:
        """Return the sets that have every landmark near a region, or near some columns (x, z)."""
        if not (provinces := self.provider.provinces):
            return self.landmarks
        return [*map(self.landmarks_of, provinces.near(where)), *self.landmarks]

    def landmarks_of(self, province: Province) -> Landmarks:
        if (landmarks := self._of_provinces.get(province)) is None:
            standing = {e: each for e, each in province.footprints.items() if e not in self.removed_landmarks}
            landmarks = self._of_provinces[province] = Landmarks(standing, self.parts[Blueprint].catalogue)
        return landmarks

    def meshes(self, name: str) -> tuple[Mesh, ...]:
        """Return the variants of a registered mesh, such as "tree.oak"."""
        return self.planter.scatterer.catalogue.meshes(name)

    def chunks(self, region: ArrayLike, level: int = 0) -> list[Chunk]:
        """Return new chunks of one level that cover `region`, for a streaming system to spawn."""
        grid, area = self.provider.grid, as_region(region)
        level = whole_number("level", level, 0, COARSEST_LEVEL)
        if (count := math.prod(map(len, grid.ranges(area, level)))) > MAX_CHUNKS:
            raise HeadwaterError(f"that takes {count:,} chunks, and the limit is {MAX_CHUNKS:,}: raise level")
        squares = ((block, grid.clip(grid.square(block))) for block in grid.blocks(area, level))
        return [Chunk(block, square) for block, square in squares if square]

    def draft(self, chunk: Chunk) -> Draft:
        """Generate a chunk's ground, as the `generation` system does."""
        return self.provider.draft(_block_of(chunk))

    def surface(self, chunk: Chunk | Draft) -> Surface:
        """Return the triangles of a chunk or of a draft, as the `refinement` system makes them."""
        if isinstance(chunk, Draft):
            return self.provider.refine(chunk)
        return self.provider.surface(_block_of(chunk))


def _block_of(chunk: Chunk) -> Block:
    if not isinstance(chunk, Chunk):
        raise HeadwaterError(f"a Chunk is wanted, from a query or from terrain.chunks, not {chunk!r:.80}")
    return chunk.block


class _Holder(Protocol):
    @property
    def terrain(self) -> Terrain: ...


HasTerrain: TypeAlias = _Holder | Terrain


def terrain_of(world: HasTerrain) -> Terrain:
    terrain = getattr(world, "terrain", world)
    if not isinstance(terrain, Terrain):
        raise HeadwaterError(f"the first argument is a World or its terrain, not {world!r:.80}")
    return terrain
