"""Try a move with the real character controller, to see whether a walker can make it."""

import math
from typing import NamedTuple

from headwater.arrays import Float64Array, Int64Array
from headwater.world.gameplay.navigation.walkability import WADING
from headwater.world.gameplay.walking.contact import clear_of_walls, column_at
from headwater.world.gameplay.walking.gathering import (
    PLANNER,
    Scratch,
    gather_colliders,
    gather_land,
    has_structures,
)
from headwater.world.gameplay.walking.motion import Body, BodyState, advance
from headwater.world.gameplay.walking.tiles import Tiles, find_tile, ground_of, tile_at, water_level
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Vector, floor_under, unit_normal
from headwater.world.runtime.kernels import brief_kernel, inline, routine
from headwater.world.terrain.queries.colliders import ColliderSet

_SPEED = 6.0  # metres a second
_SPARE_PIECES = 2  # of a move, for sliding round a corner
_BRINK = 3.0  # the cost of a metre beside a drop
_SQUEEZE, _RETURN = 0.02, 0.1  # metres: into a wall; from its start, on the way back
_OVERHANG = -0.05  # the upward part of the normal of a roof


class Probe(NamedTuple):
    """The geometry that moves are tried on, and who tries them. The tiles there must be resident."""

    tiles: Tiles
    colliders: ColliderSet
    body: Body
    deepest: float  # metres of water
    backward: bool  # the path will be walked the other way, and a wall may stop only that
    scratch: Scratch
    wanted: Int64Array  # one number: the most triangles that there has been no room for


@routine
def _gather(probe: Probe, x: float, z: float, reach: float) -> int:
    region = x - reach, z - reach, x + reach, z + reach
    count = max(gather_land(probe.tiles, region, False, probe.scratch)[0], 0)
    if probe.colliders.shared:
        count = gather_colliders(probe.colliders, PLANNER, region, probe.scratch, count)
    if count > len(probe.scratch.soup):
        probe.wanted[0], count = max(probe.wanted[0], count), 0
    return count


@inline
def _depth(probe: Probe, x: float, y: float, z: float) -> float:
    i, j = tile_at(probe.tiles, x, z)
    return water_level(probe.tiles, find_tile(probe.tiles, i, j), x, z) - y


@routine
def is_intricate(probe: Probe, x: float, z: float, half: float) -> bool:
    """Return whether a square has a landmark, a collider or a roof of rock in or near it."""
    reach = half + probe.body.radius
    region, scratch = (x - reach, z - reach, x + reach, z + reach), probe.scratch
    count = gather_land(probe.tiles, region, True, scratch)[0]
    for n in range(min(count, len(scratch.soup))):
        if unit_normal(triangle_of(scratch.soup, n))[1] < _OVERHANG:
            return True
    if probe.colliders.shared and gather_colliders(probe.colliders, PLANNER, region, scratch, 0):
        return True
    return count > len(scratch.soup) or has_structures(probe.tiles, region, scratch)


@inline
def _is_wedged(soup: Float64Array, body: Body, state: BodyState) -> bool:
    """Return whether a body is in a wall, as when it is forced into a gap that is a little too narrow."""
    knee, head = state.y + body.step_height, state.y + body.height
    x, z = clear_of_walls(soup, state.x, state.z, knee, head, body.radius - _SQUEEZE)
    return x != state.x or z != state.z


@inline
def _is_on_brink(soup: Float64Array, body: Body, state: BodyState, heading: tuple[float, float]) -> bool:
    """Return whether there is a drop close by on either side."""
    dx, dz, found = heading[1] / _SPEED * body.radius, -heading[0] / _SPEED * body.radius, False
    for side in (-0.9, 0.9):
        beside = column_at(soup, state.x + side * dx, state.y + body.step_height, state.z + side * dz)
        found |= beside.overburden == -math.inf and beside.floor < state.y - body.step_height
    return found


@routine
def _walk(probe: Probe, body: Body, start: Vector, x: float, z: float, stray: float) -> tuple[Vector, float]:
    """Walk towards (x, z), on the ground all the way. Return where that ends, and its cost.

    The cost is inf if it falls, swims, or ends over `stray` from there.
    """
    state, cost, piece = BodyState(start[0], start[1], start[2], 0.0, True, False), 0.0, body.radius
    left = math.sqrt((x - state.x) ** 2 + (z - state.z) ** 2)
    for _ in range(math.ceil(left / piece) + _SPARE_PIECES * (stray > 0.01)):
        if left < 1e-6:
            break
        soup = probe.scratch.soup[: _gather(probe, state.x, state.z, piece + 2 * body.radius)]
        desired, before = ((x - state.x) / left * _SPEED, (z - state.z) / left * _SPEED), state
        state = advance(soup, body, state, desired, min(piece, left) / _SPEED, probe.tiles.bounds)
        depth, moved = (
            _depth(probe, state.x, state.y, state.z),
            abs(state.x - before.x) + abs(state.z - before.z),
        )
        if (
            not state.grounded
            or depth > probe.deepest
            or abs(state.y - before.y) > body.step_height + 2 * piece
        ):
            return start, math.inf
        if _is_wedged(soup, body, state):
            return start, math.inf
        factor = _BRINK if _is_on_brink(soup, body, state, desired) else 1.0
        cost += min(piece, left) * (WADING if depth > 0 else factor)
        left = math.sqrt((x - state.x) ** 2 + (z - state.z) ** 2)
        if moved < 0.01:
            break
    return (state.x, state.y, state.z), cost if left <= stray else math.inf


@routine
def try_move(
    probe: Probe, body: Body, start: Vector, x: float, z: float, stray: float
) -> tuple[Vector, float]:
    """Return where a move towards (x, z) ends, and its cost, which is inf if it cannot be made."""
    there, cost = _walk(probe, body, start, x, z, stray)
    if probe.backward and cost < math.inf:
        back, back_cost = _walk(probe, body, there, start[0], start[2], max(stray, _RETURN))
        return there, cost if back_cost < math.inf and abs(back[1] - start[1]) < body.height / 2 else math.inf
    return there, cost


@brief_kernel
def footing(probe: Probe, x: float, y: float, z: float) -> Vector:
    """Return where a walker would stand for an end of a path, or NaNs if it cannot.

    That is on the floor nearest to `y`, if one is within its height. Otherwise it is on the topmost ground.
    """
    body, soup = probe.body, probe.scratch.soup[: _gather(probe, x, z, 3 * probe.body.radius)]
    floor, below = math.nan, y + body.height
    while True:
        column = column_at(soup, x, below, z)
        if not column.floor >= y - body.height:
            break
        above, below = column_at(soup, x, column.floor + body.step_height, z), column.floor - 1e-6
        has_room = above.overburden == -math.inf and above.ceiling - above.floor >= body.height
        floor = above.floor if has_room and not abs(floor - y) < abs(above.floor - y) else floor
    if math.isnan(floor):
        i, j = tile_at(probe.tiles, x, z)
        floor = floor_under(ground_of(probe.tiles, find_tile(probe.tiles, i, j)), x, z, math.inf)[0]
    knee, head = floor + body.step_height, floor + body.height
    x, z = clear_of_walls(soup, x, z, knee, head, body.radius)
    column = column_at(soup, x, knee, z)
    fits = column.overburden == -math.inf and column.ceiling - column.floor >= body.height
    is_sound = column.normal[1] >= body.flattest_normal and _depth(probe, x, column.floor, z) <= probe.deepest
    return (
        (x, column.floor, z)
        if fits and is_sound and column.floor > floor - 1
        else (math.nan, math.nan, math.nan)
    )
