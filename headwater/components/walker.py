"""A body that walks, jumps and swims, and the player who steers one."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any

from headwater.components.packing import packed, packed_but
from headwater.components.watching import log_change


@packed
@dataclass(kw_only=True, slots=True)
class Walker:
    """An upright body whose feet are at its `Transform`. Lengths are metres, and speeds metres a second."""

    # Inputs.
    move: tuple[float, float] = (0.0, 0.0)  # the desired velocity in x and z
    jump: bool = False  # cleared by the next step, whether or not it could jump
    sprint: bool = False  # multiplies `move` by `sprint_factor`
    fly: bool = False  # no gravity or walls; it still stays above the ground
    climb: float = 0.0  # the desired upward speed while flying

    # Parameters.
    radius: float = 0.35
    height: float = 1.8
    step_height: float = 0.5
    max_slope: float = 48.0  # degrees; it cannot climb steeper ground, and slides down it
    jump_height: float = 1.0
    gravity: float = 20.0
    sprint_factor: float = 2.2
    swim_depth: float = 1.25  # it floats with its feet this far under the surface
    swim_factor: float = 0.6

    # Outputs.
    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)
    grounded: bool = False
    swimming: bool = False


@dataclass(kw_only=True, slots=True)
class Player:
    """The component that lets the input actions steer this entity's `Walker` and `Camera`."""

    walk_speed: float = 4.5
    fly_speed: float = 60.0
    index: int = 0  # which of `Input.player` steers it
    turn_speed: float = 0.0  # degrees a second that it turns to face where it goes; at 0 it faces the view


@functools.partial(packed_but, loose=["waypoints"])
@dataclass(eq=False)
class Route:
    """The `waypoints` that a `Walker` follows, as rows of (x, y, z) or (x, z). It is removed on arrival."""

    waypoints: Any
    speed: float = 7.0
    reached: int = 0  # how many waypoints it has passed
    anchor: tuple[float, float] = field(default=(math.inf, 0.0), init=False)  # where it last made headway
    stalled: float = field(default=0.0, init=False)  # seconds since then

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        if name == "waypoints":
            log_change(self)
