"""Who the world is streamed for, and what they see."""

from dataclasses import dataclass

from headwater.components.watching import Watched


@dataclass(kw_only=True, slots=True)
class Viewer(Watched):
    """A centre of streaming. Ground streams in round each entity that has this and a `Transform`."""

    distance: float = 14_000.0  # metres
    cell_pixels: float = 9.0  # ordinary ground is refined until its cells look no wider than this
    plants: float = 1.0  # scales how far grass and props are placed and drawn; 0 for none
    area_rings: int = 0  # how many rings of areas round its own count as entered


@dataclass(slots=True)
class FollowsQuality:
    """The tag of a `Viewer` that the window made, so that a snapshot brings no other machine's quality."""


@dataclass(kw_only=True, slots=True)
class Camera:
    """A view along the entity's yaw. Detail and culling follow it."""

    pitch: float = 0.0  # degrees above level
    yaw: float = 0.0  # degrees to the left of the entity's
    distance: float = 0.0  # metres behind the head, for a third-person view; it comes in front of the ground
    shoulder: float = 0.0  # metres to the right of the head, in a third-person view
    easing: float = 0.08  # seconds by which that view trails the head
    fov: float = 60.0  # degrees from the bottom of the picture to the top
    height: float = 1.65  # of the head above the entity's position
    viewport: tuple[int, int] = (1280, 720)  # pixels
    head: tuple[float, float, float] | None = None  # reported, and eased between steps
    eye: tuple[float, float, float] | None = None  # reported: where the view is from
    pixel_ratio: float = 1.0  # the viewport's pixels to a point, which detail follows; 2 on a Retina screen
