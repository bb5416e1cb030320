"""Phases, systems and the clock."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from headwater.errors import HeadwaterError, cause_of
from headwater.world.ecs.entities import Entities
from headwater.world.ecs.events import EventLog
from headwater.world.ecs.field_types import mistyped_field

PHASES = ("input", "simulate", "stream", "generate", "refine", "scatter", "lod", "cull")
STREAMING_PHASES = PHASES[2:]
STEPS_PER_SECOND = 60
STEP = 1 / STEPS_PER_SECOND

SystemFunction = Callable[[Any, float], object]


@dataclass
class System:
    """A registered system, with its timing and its position in the event log."""

    name: str
    phase: str
    function: SystemFunction
    plugin: str
    last: bool = False  # in its phase
    seconds: float = 0.0  # spent in it during the last tick
    events_read: int = 0


@dataclass
class Clock:
    """The resource that counts simulated time in fixed steps."""

    steps: int = 0
    owed: float = 0.0  # the part of a step that has passed but is not yet simulated

    def advance(self, seconds: float) -> int:
        """Add time and return how many steps are due. Rounding loses none: 60 ticks of 1/60 s are 60."""
        due = self.owed + seconds * STEPS_PER_SECOND
        count = int(due + 1e-6)
        self.owed = due - count
        return count


class Schedule:
    """The systems of a world, in the order in which they run."""

    def __init__(self, systems: Iterable[System], events: EventLog, entities: Entities) -> None:
        self._entities = entities
        self.systems = sorted(systems, key=lambda system: (PHASES.index(system.phase), system.last))
        self.events, self.running = events, ""  # the plugin whose system is running
        self._phases = {phase: [each for each in self.systems if each.phase == phase] for phase in PHASES}

    @property
    def oldest_unread(self) -> int:
        return min((each.events_read for each in self.systems), default=self.events.count)

    def begin_tick(self) -> None:
        self.events.begin_tick(self.oldest_unread)
        for system in self.systems:
            system.seconds = 0.0

    def run(self, phase: str, world: object, dt: float) -> None:
        events = self.events
        for system in self._phases[phase]:
            events.window = system.events_read, events.count
            system.events_read, self.running = events.count, system.plugin
            started = time.perf_counter()
            try:
                system.function(world, dt)
                self._entities.sync_with_esper()
            except Exception as error:
                is_core_crash = system.plugin == "core" and not isinstance(error, HeadwaterError)
                cause = (is_core_crash and mistyped_field(self._entities)) or cause_of(error)
                where = f"system {system.name!r} of plugin {system.plugin!r}"
                raise HeadwaterError(f"{where}: {cause}") from error
            finally:
                events.window, self.running = None, ""
                system.seconds += time.perf_counter() - started
