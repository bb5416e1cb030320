"""The viewers that plants are placed for."""

from typing import NamedTuple

from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.errors import number
from headwater.world.ecs.entities import Entities
from headwater.world.geometry.view import eye_of, focal_pixels_of
from headwater.world.terrain.scatter.blades import Thinning


class PlantViewer(NamedTuple):
    """A viewer's eye, its focal length in pixels, and its `Viewer.plants`."""

    eye: tuple[float, float, float]
    focal_pixels: float
    plants: float

    @classmethod
    def of(cls, entities: Entities, entity: int) -> "PlantViewer":
        camera = entities.component(entity, Camera) or Camera()
        viewer = entities.component(entity, Viewer) or Viewer()
        plants = number("Viewer.plants", viewer.plants, 0, 3)
        return cls(eye_of(entities.record(entity)[Transform], camera), focal_pixels_of(camera), plants)

    def thinning(self, grass_reach: float) -> Thinning:
        return Thinning.of(self.focal_pixels, grass_reach, self.plants)


def plant_viewers(entities: Entities) -> list[PlantViewer]:
    viewers = (PlantViewer.of(entities, row[0]) for row in entities.query((Transform, Viewer)))
    return [viewer for viewer in viewers if viewer.plants]
