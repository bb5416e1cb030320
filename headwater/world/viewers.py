"""The viewers that plants are placed for."""

from typing import NamedTuple

from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.errors import number
from headwater.world.scatter.blades import Thinning
from headwater.world.view import eye_of, focal_pixels_of
from headwater.world.world import World


class PlantViewer(NamedTuple):
    eye: tuple[float, float, float]
    focal_pixels: float
    plants: float

    @classmethod
    def of(cls, world: World, entity: int) -> "PlantViewer":
        camera, viewer = world.try_get(entity, Camera) or Camera(), world.try_get(entity, Viewer) or Viewer()
        plants = number("Viewer.plants", viewer.plants, 0, 3)
        return cls(eye_of(world.get(entity, Transform), camera), focal_pixels_of(camera), plants)

    def thinning(self, grass_reach: float) -> Thinning:
        return Thinning.of(self.focal_pixels, grass_reach, self.plants)


def plant_viewers(world: World) -> list[PlantViewer]:
    viewers = (PlantViewer.of(world, row[0]) for row in world.query(Transform, Viewer))
    return [viewer for viewer in viewers if viewer.plants]
