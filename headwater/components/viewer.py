"""Who the world is streamed for, and what they see."""

from dataclasses import dataclass


@dataclass(kw_only=True, slots=True)
class Viewer:
    """Ground streams in round each entity that has this and a `Transform`."""

    distance: float = 14_000.0  # metres
    cell_pixels: float = 9.0  # ordinary ground is refined until its cells look no wider than this
    plants: float = 1.0  # scales how far grass and props are placed and drawn; 0 for none


@dataclass(kw_only=True, slots=True)
class Camera:
    """A first-person view along the entity's yaw. Detail and culling follow it."""

    pitch: float = 0.0  # degrees above level
    fov: float = 60.0  # degrees from the bottom of the picture to the top
    height: float = 1.65  # of the eye above the entity's position
    viewport: tuple[int, int] = (1280, 720)  # pixels
    eye: tuple[float, float, float] | None = None  # reported: where the view is from, eased between steps
