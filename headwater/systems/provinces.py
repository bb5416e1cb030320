"""The `province_entities` and `province_solving` systems, which act only in a world of provinces."""

from headwater.components.transform import Transform
from headwater.components.viewer import Viewer
from headwater.components.walker import Walker
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.world import World


def residents(world: World, dt: float) -> None:
    """Read the positions of walkers and viewers, and spawn and despawn the provinces' entities."""
    if world.terrain.provider.provinces:
        joins = (world.state.entities.join(Transform, kind, local=False) for kind in (Walker, Viewer))
        walkers, viewers = (join.read(0, "position") for join in joins)
        world.state.editor.residents.follow(world.terrain, walkers, viewers)


class SolvingSystem:
    """Has workers solve the provinces that may soon wake, and keeps those in memory."""

    def __init__(self) -> None:
        self._held: object = None

    def __call__(self, world: World, dt: float) -> None:
        if dt and (provinces := world.terrain.provider.provinces):
            provinces.release()
            if world.resource(Workers).count:
                self._held = world.resource(ProvinceJobs).request(world.state.editor.residents.nearby)
