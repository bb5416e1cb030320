"""The entity that the window looks through."""

from headwater.components.transform import Transform
from headwater.components.viewer import Camera, FollowsQuality, Viewer
from headwater.components.walker import Player, Walker
from headwater.render.quality import Quality
from headwater.render.surround import sight_in
from headwater.world.editing.editor import Editor
from headwater.world.streaming.province_jobs import ProvinceJobs
from headwater.world.world import World


def start_up(world: World, quality: Quality) -> int:
    """Give a new world its first tick, in which plugins set themselves up, and return its player."""
    player = player_of(world, quality)
    if not world.time:
        world.tick()
        player = player_of(world, quality)
    world.resource(Editor).end_startup()
    return player


def player_of(world: World, quality: Quality) -> int:
    """Return the first entity with a camera. If there is none, spawn a player at the start."""
    if not (world.time or any(world.query(Camera))):
        world.tick()  # a game spawns its own player when it reads `Started`
    entity = next((row[0] for row in world.query(Transform, Camera)), None)
    if entity is None:
        world.resource(ProvinceJobs).sketch_round_start()
        transform = Transform(world.terrain.start, yaw=world.terrain.start_yaw)
        entity = world.spawn(transform, Walker(), Player(), Camera())
    if not world.has(entity, Viewer):
        world.add(entity, Viewer(distance=sight_in(world.terrain)), FollowsQuality())
    if world.has(entity, FollowsQuality):
        viewer = world.get(entity, Viewer)
        viewer.cell_pixels, viewer.plants = quality.cell_pixels, quality.plants
    return entity
