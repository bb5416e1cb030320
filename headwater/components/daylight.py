"""The time of day."""

from dataclasses import dataclass


@dataclass(slots=True)
class TimeOfDay:
    """A resource. The sun rises in the east at 6, stands in the south at 12, and sets in the west at 18."""

    hour: float = 15.5
    day_length: float | None = None  # simulated seconds in 24 hours; with None, the sun stands still
