"""The `daylight` system. It reads `TimeOfDay.day_length`, and advances `TimeOfDay.hour`."""

from headwater.components.daylight import TimeOfDay
from headwater.errors import number
from headwater.world.world import World


def daylight(world: World, dt: float) -> None:
    time = world.resource(TimeOfDay)
    if time.day_length is not None:
        hours = 24 * dt / number("TimeOfDay.day_length", time.day_length, 0.1)
        time.hour = (number("TimeOfDay.hour", time.hour) + hours) % 24
