"""`headwater shot`."""

import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.cli import options
from headwater.errors import HeadwaterError, HeadwaterWarning, number

if TYPE_CHECKING:
    from headwater.world.terrain.terrain import Terrain

Place = tuple[float, float]
Point = tuple[float, float, float]
_EYE_HEIGHT = 1.65
_ALL_ROUND = (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0)


def shot(
    world: options.WorldName = "continent",
    seed: options.Seed = None,
    plugin: options.Plugins = None,
    overrides: options.Overrides = None,
    any_ground: options.AnyGround = False,
    disk_cache: options.DiskCache = None,
    output: options.Picture = Path("shot.png"),
    at: Annotated[
        Place | None, typer.Option(metavar="X Z", help="Where to stand. By default, the start.")
    ] = None,
    look: Annotated[Place | None, typer.Option(metavar="X Z", help="The ground to look at.")] = None,
    height: Annotated[float, typer.Option(help="Eye height in metres, above ground or water.")] = _EYE_HEIGHT,
    pitch: Annotated[
        float | None, typer.Option(help="Degrees to look above level. It overrides the aim of --look.")
    ] = None,
    overview: Annotated[bool, typer.Option("--overview", help="Show the whole world from the air.")] = False,
    size: Annotated[str, typer.Option(metavar="WxH", help="The picture's size in pixels.")] = "1280x720",
    quality: options.Quality = "high",
    time: options.Hour = None,
) -> None:
    """Render a picture, with no window."""
    from headwater.components.transform import Transform
    from headwater.components.viewer import Viewer
    from headwater.render import offscreen
    from headwater.world.recipes.source_files import SourceFiles
    from headwater.world.runtime.files import picture_format, write_picture

    pixels = options.parse_size(size)
    picture_format(output)
    if overview and (at or look):
        raise HeadwaterError("--overview chooses its own view: leave out --at and --look, or use --height")
    make = options.world_factory(world, seed, plugin, overrides, any_ground, disk_cache)
    with options.open_world(options.at_time(make, time), draws=True) as opened:
        opened.resource(SourceFiles).protect(output)
        if not opened.time:
            opened.tick()  # so that plugins set themselves up
        terrain = opened.terrain
        eye, target = offscreen.overview(terrain) if overview else _view(terrain, at, look, height)
        if pitch is not None:
            slope = math.tan(math.radians(number("--pitch", pitch, -89, 89)))
            target = target[0], eye[1] + slope * math.dist(eye[::2], target[::2]), target[2]
        if terrain.raycast(eye, _ALL_ROUND, include=("landmark",)).distance.max() < 15:
            message = "the eye is inside a landmark: change --at or --height"
            warnings.warn(message, HeadwaterWarning, stacklevel=1)
        visitor = opened.spawn(Transform(position=eye), Viewer(distance=64))
        opened.tick()  # so that crowds come out
        opened.despawn(visitor)
        with offscreen.Offscreen(opened, pixels, quality) as camera:
            write_picture(output, camera.shoot(eye, target))
    print(output)


def _view(terrain: "Terrain", at: Place | None, look: Place | None, height: float) -> tuple[Point, Point]:
    from headwater.world.terrain.queries.start import best_view

    eye = _above(terrain, "--at", at or terrain.start[::2], number("--height", height, 0.2, 100_000))
    if look:
        return eye, _above(terrain, "--look", look, 0.0 if look == eye[::2] else _EYE_HEIGHT)
    yaw = math.radians(best_view(terrain.provider, eye) if at else terrain.start_yaw)
    (x, y, z), ahead = eye, 100 + 3 * height
    return eye, (x - ahead * math.sin(yaw), y + _EYE_HEIGHT - height, z - ahead * math.cos(yaw))


def _above(terrain: "Terrain", option: str, place: Place, height: float) -> Point:
    x, z = (number(option, value) for value in place)
    ground = terrain.sample(x, z)
    if math.isnan(ground.height):
        raise HeadwaterError(f"{option} {x:g} {z:g} is outside the world, whose bounds are {terrain.bounds}")
    return x, float(ground.height + ground.water_depth) + height, z
