"""The time of day."""

from dataclasses import dataclass


@dataclass(slots=True)
class TimeOfDay:
    """The resource that places the sun: in the east at hour 6, the south at 12 and the west at 18."""

    hour: float = 15.5
    day_length: float | None = None  # simulated seconds in 24 hours; with None, the sun stands still
