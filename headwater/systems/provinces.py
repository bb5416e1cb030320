"""The `province_entities` and `province_solving` systems, which act only in a world of provinces."""

from headwater.world.runtime.workers import Workers
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.world import World


def residents(world: World, dt: float) -> None:
    """Read the positions of walkers and viewers, and spawn and despawn the provinces' entities."""
    if world.terrain.provider.provinces:
        world.state.editor.residents.follow(world.terrain)


def solving(world: World, dt: float) -> None:
    """Have workers solve the provinces that may soon wake, and keep those in memory."""
    if dt and (provinces := world.terrain.provider.provinces):
        provinces.release()
        if world.resource(Workers).count and not world.waiting:
            world.resource(ProvinceJobs).hold("nearby", world.state.editor.residents.nearby)
