"""What paths are found on: a terrain, and the colliders that stand on it."""

from typing import NamedTuple

from headwater.arrays import Region
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.queries.colliders import ColliderSet
from headwater.world.terrain.terrain import HasTerrain, Terrain, terrain_of


class Obstructed(NamedTuple):
    """A terrain with its world's colliders, or with none."""

    terrain: Terrain
    colliders: ColliderSet

    @classmethod
    def of(cls, world: HasTerrain) -> "Obstructed":
        """Return a world's land with its colliders; or, given a terrain, without."""
        terrain = terrain_of(world)
        return cls(
            terrain, terrain.colliders.none if terrain is world else terrain.colliders.from_any_thread()
        )

    def is_intricate(self, region: Region) -> bool:
        """Return whether a region may have a floor or a gap that the grid would miss."""
        terrain = self.terrain
        has_landmarks = any(each.within(region) for each in terrain.landmarks_near(region))
        return terrain.parts[Mesher].overhangs or has_landmarks or bool(self.colliders.fixtures(region).size)
