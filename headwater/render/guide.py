"""What the demo tells a walker: which way they face, and what place they have reached."""

from headwater.components.places import Place
from headwater.components.transform import Transform
from headwater.systems.arrivals import Visits
from headwater.world.world import World

_ROSE = "".join(f"{point:<2}· · ·".ljust(8) for point in ("N", "NE", "E", "SE", "S", "SW", "W", "NW"))
_HALF_VIEW = 14  # characters of the rose to each side


def compass_text(world: World, player: int) -> str:
    """Return a strip of the compass rose, over a mark at the way that the player faces."""
    middle = round(-world.get(player, Transform).yaw / 360 * len(_ROSE)) % len(_ROSE) + len(_ROSE)
    return (_ROSE * 3)[middle - _HALF_VIEW : middle + _HALF_VIEW + 1] + "\n" + " " * _HALF_VIEW + "^"


def place_text(world: World, player: int) -> str:
    """Return a line for each place that the player is at."""
    here = world.resource(Visits).places.get(player, ())
    places = (world.get(each, Place) for each in here if world.has(each, Place))
    return "\n".join(map(_label, places))


def _label(place: Place) -> str:
    if place.kind in place.name.lower().split():
        return place.name
    return f"{place.name} · {place.kind}" if place.name else place.kind
