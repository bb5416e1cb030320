"""The character controller: it moves a body in substeps too short to pass through anything."""

import math
from typing import NamedTuple

from headwater.arrays import Float64Array, Region
from headwater.world.gameplay.walking.contact import Column, clear_of_walls, column_at
from headwater.world.runtime.kernels import routine

SLIDE_SPEED = 5.0  # metres a second, down ground that is too steep and out of a wall
_BUOYANCY = 4.0  # how fast a swimmer comes up, in metres a second
_WATER_DRAG = 12.0  # the share of its speed that a diver loses each second
_MAX_FALL_SPEED = 90.0


class Body(NamedTuple):
    """A walker's dimensions and physical settings for one step."""

    radius: float
    height: float
    step_height: float
    flattest_normal: float  # the cosine of the steepest slope
    gravity: float
    float_height: float  # where the feet are when it swims here
    flying: bool


class BodyState(NamedTuple):
    """A body's position and motion."""

    x: float
    y: float
    z: float
    rise: float  # upward speed
    grounded: bool
    swimming: bool


@routine
def _can_enter(soup: Float64Array, body: Body, state: BodyState, x: float, z: float, there: Column) -> bool:
    if there.floor == -math.inf:  # rock, or the edge of a graph
        return False
    if there.overburden > -math.inf or there.ceiling - max(there.floor, state.y) < body.height:
        return False
    if there.floor <= state.y or there.normal[1] >= body.flattest_normal:
        return True
    # A steep face is only a step if there is level ground just up it.
    scale = body.radius / math.sqrt(1 - there.normal[1] ** 2)
    uphill_x, uphill_z = x - there.normal[0] * scale, z - there.normal[2] * scale
    beyond = column_at(soup, uphill_x, state.y + body.step_height, uphill_z)
    return beyond.overburden == -math.inf and beyond.normal[1] >= body.flattest_normal


@routine
def _move_across(
    soup: Float64Array, body: Body, state: BodyState, dx: float, dz: float, dt: float
) -> tuple[float, float, Column]:
    """Return where a body gets to, and the column at its knee there unless it stays where it is."""
    knee, head = state.y + body.step_height, state.y + body.height
    for _ in range(2):
        x, z = clear_of_walls(soup, state.x + dx, state.z + dz, knee, head, body.radius)
        moved = math.sqrt((x - state.x) ** 2 + (z - state.z) ** 2)
        limit = math.sqrt(dx * dx + dz * dz) + SLIDE_SPEED * dt
        if moved > limit:  # it dropped in beside a wall: ease out
            x, z = state.x + (x - state.x) * limit / moved, state.z + (z - state.z) * limit / moved
        there = column_at(soup, x, knee, z)
        if _can_enter(soup, body, state, x, z, there):
            return x, z, there
        # Keep only the part of the move that runs along the slope.
        out_x, _, out_z = column_at(soup, x, head, z).normal
        into = 1.02 * min(dx * out_x + dz * out_z, 0.0) / max(out_x * out_x + out_z * out_z, 1e-12)
        dx, dz = dx - out_x * into, dz - out_z * into
    return state.x, state.z, there


@routine
def _move_vertically(body: Body, state: BodyState, x: float, z: float, there: Column, dt: float) -> BodyState:
    y, rise = state.y, state.rise
    afloat = there.floor < body.float_height
    if body.flying:
        y += rise * dt
    elif afloat and y <= body.float_height and rise <= 0:
        rise *= 1 - _WATER_DRAG * dt
        y = min(y + (rise + _BUOYANCY) * dt, body.float_height)
        return BodyState(x, max(y, there.floor), z, rise if y < body.float_height else 0.0, False, True)
    elif state.grounded and rise <= 0 and y - there.floor <= body.step_height:
        y = there.floor  # keep to the ground going downhill
    else:
        y += (rise - body.gravity * dt / 2) * dt
        rise = max(rise - body.gravity * dt, -_MAX_FALL_SPEED)
    if y + body.height > there.ceiling:
        y, rise = there.ceiling - body.height, min(rise, 0.0)
    if y > there.floor:
        return BodyState(x, y, z, rise, False, False)
    if there.normal[1] >= body.flattest_normal:
        return BodyState(x, there.floor, z, 0.0, True, False)
    return BodyState(x, there.floor, z, max(min(rise, 0.0), -4 * SLIDE_SPEED), False, False)


@routine
def advance(
    soup: Float64Array, body: Body, state: BodyState, desired: tuple[float, float], dt: float, bounds: Region
) -> BodyState:
    """Return the state after `dt` seconds of trying to move at the velocity `desired`."""
    substeps = int(math.sqrt(desired[0] ** 2 + desired[1] ** 2) * dt / (body.radius / 2)) + 1
    dt /= substeps
    for _ in range(substeps):
        here = column_at(soup, state.x, state.y + body.step_height, state.z)
        if here.overburden > -math.inf:  # it was put underground
            state = BodyState(state.x, here.overburden, state.z, 0.0, True, False)
        dx, dz = desired[0] * dt, desired[1] * dt
        if state.y <= here.floor and here.normal[1] < body.flattest_normal and not body.flying:
            dx, dz = dx + here.normal[0] * SLIDE_SPEED * dt, dz + here.normal[2] * SLIDE_SPEED * dt
        dx = min(max(state.x + dx, bounds[0]), bounds[2]) - state.x
        dz = min(max(state.z + dz, bounds[1]), bounds[3]) - state.z
        x, z, there = state.x + dx, state.z + dz, here
        if not body.flying:
            x, z, there = _move_across(soup, body, state, dx, dz, dt)
        is_inside = bounds[0] <= x <= bounds[2] and bounds[1] <= z <= bounds[3]
        if body.flying or not is_inside or (x == state.x and z == state.z):
            x, z = min(max(x, bounds[0]), bounds[2]), min(max(z, bounds[1]), bounds[3])
            there = column_at(soup, x, state.y + body.step_height, z)
        if there.overburden > -math.inf:  # a flier rises over what it meets
            there = column_at(soup, x, there.overburden, z)
        state = _move_vertically(body, state, x, z, there, dt)
    return state
