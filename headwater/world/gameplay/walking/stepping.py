"""One step of every walker, in one kernel over the columns of `Transform` and `Walker`."""

import math
from typing import NamedTuple

from headwater.arrays import MAX_COORDINATE, BoolArray, Float64Array, Int64Array
from headwater.world.gameplay.walking.gathering import (
    Scratch,
    are_peers,
    gather_colliders,
    gather_land,
    girth_of,
)
from headwater.world.gameplay.walking.motion import SLIDE_SPEED, Body, BodyState, advance
from headwater.world.gameplay.walking.tiles import Tiles, find_tile, tile_at, water_level
from headwater.world.geometry.loose_grid import search
from headwater.world.geometry.triangle_soup import triangle_of
from headwater.world.geometry.triangles import Vector, floor_height
from headwater.world.runtime.kernels import acquire_gil, brief_kernel, inline, release_gil_if, routine
from headwater.world.terrain.queries.colliders import HIGH, LOW, ColliderSet

DONE, NEEDS_TILE, NEEDS_ROOM, INVALID = range(4)
"""Why `step_walkers` stopped."""
MAX_SPEED = 10_000.0  # metres a second
RANGES = {
    "radius": (0.05, 20.0),
    "height": (0.1, 100.0),
    "step_height": (0.01, 100.0),
    "max_slope": (1.0, 75.0),
    "gravity": (0.0, 1000.0),
    "jump_height": (0.0, 1000.0),
    "swim_depth": (0.0, 1e6),
    "swim_factor": (0.0, 100.0),
    "sprint_factor": (0.0, 100.0),
    "climb": (-MAX_SPEED, MAX_SPEED),
}
"""What each of the first fields of `Walkers` may be."""
_LIMITS = tuple(RANGES.values())
_MANY = 500  # walkers
_MAX_SUBSTEP = 3.0  # metres covered with one query for nearby triangles
_PARTING_SPEED = 2.0  # metres a second, at which walkers that overlap move apart
_SETTLED = 0.05  # metres a second, by which one may still be too quick towards the others
_HEAD_ON, _SIDESTEP = 10.0, 0.2  # one that meets another at under 1 in 10 bears right by this gradient
_STRAYED = 1.0  # metres that another walker may have moved in this step


class Walkers(NamedTuple):
    """The columns of `Walker`."""

    radius: Float64Array
    height: Float64Array
    step_height: Float64Array
    max_slope: Float64Array
    gravity: Float64Array
    jump_height: Float64Array
    swim_depth: Float64Array
    swim_factor: Float64Array
    sprint_factor: Float64Array
    climb: Float64Array
    move: Float64Array
    velocity: Float64Array
    jump: BoolArray
    sprint: BoolArray
    fly: BoolArray
    grounded: BoolArray
    swimming: BoolArray


class Roster(NamedTuple):
    """The walkers in id order, and where their data is."""

    positions: Float64Array  # the column of `Transform`
    places: Int64Array  # each one's row of that
    rows: Int64Array  # and of `Walkers`
    colliders: Int64Array  # the row of its own collider, or −1
    collider_places: Int64Array  # each collider's row of `positions`
    supports: Int64Array  # written: the row of the collider that it stands on, or −1


@inline
def _is_valid(walkers: Walkers, row: int) -> bool:
    valid = True
    for field, column in enumerate(walkers[:10]):
        valid &= _LIMITS[field][0] <= column[row] <= _LIMITS[field][1]
    return valid


@inline
def _desired_velocity(walkers: Walkers, row: int) -> tuple[float, float]:
    scale = walkers.sprint_factor[row] if walkers.sprint[row] else 1.0
    scale *= walkers.swim_factor[row] if walkers.swimming[row] else 1.0
    return walkers.move[row, 0] * scale, walkers.move[row, 1] * scale


@inline
def _rise(walkers: Walkers, row: int) -> float:
    if walkers.fly[row]:
        return walkers.climb[row]  # type: ignore[no-any-return]
    if walkers.jump[row] and (walkers.grounded[row] or walkers.swimming[row]):
        return math.sqrt(2 * walkers.gravity[row] * walkers.jump_height[row])
    return walkers.velocity[row, 1]  # type: ignore[no-any-return]


@inline
def _heights(colliders: ColliderSet, roster: Roster, n: int) -> tuple[float, float]:
    y, scale = roster.positions[roster.collider_places[n], 1], abs(colliders.poses.scale[n, 1])
    return y + colliders.shapes[n, LOW] * scale, y + colliders.shapes[n, HIGH] * scale


@routine
def _parting(colliders: ColliderSet, roster: Roster, own: int, other: int, dt: float) -> Vector:
    """Return the direction away from another walker, and the least speed that this one may have along it."""
    here, there = (
        roster.positions[roster.collider_places[own]],
        roster.positions[roster.collider_places[other]],
    )
    (low, high), (bottom, top) = _heights(colliders, roster, own), _heights(colliders, roster, other)
    is_walker = other != own and other < colliders.shared and colliders.walks[other]
    if not (is_walker and bottom < high and top > low and are_peers(colliders, own, other)):
        return 0.0, 0.0, 0.0
    dx, dz = here[0] - there[0], here[2] - there[2]
    girth = girth_of(colliders, own)
    overlap = girth + girth_of(colliders, other) - math.sqrt(dx * dx + dz * dz)
    if not (dx or dz):  # any way out will do, if it is another for each walker
        dx, dz = colliders.ids[own] * 0.7548777 % 1 - 0.5, colliders.ids[own] * 0.5698403 % 1 - 0.499
    distance = math.sqrt(dx * dx + dz * dz)
    return dx / distance, dz / distance, min(overlap / dt, _PARTING_SPEED * (1 + overlap / girth))


@routine
def _kept_apart(
    colliders: ColliderSet,
    roster: Roster,
    own: int,
    desired: tuple[float, float],
    dt: float,
    near: Int64Array,
) -> tuple[float, float]:
    """Return the nearest velocity that keeps a walker out of its peers, or takes it out of them."""
    x, z = roster.positions[roster.collider_places[own], 0], roster.positions[roster.collider_places[own], 2]
    vx, vz = desired
    limit = math.sqrt(vx * vx + vz * vz) + _PARTING_SPEED
    reach = girth_of(colliders, own) + limit * dt + _STRAYED
    count = search(colliders.grid, (x - reach, z - reach, x + reach, z + reach), near)
    push_x = push_z = 0.0
    for _ in range(3):
        changed = push_x = push_z = 0.0
        for other in near[:count]:
            away_x, away_z, least = _parting(colliders, roster, own, other, dt)
            lacking = max(least - vx * away_x - vz * away_z, 0.0)
            if lacking and 0 < -(vx * away_x + vz * away_z) > _HEAD_ON * abs(vx * away_z - vz * away_x):
                vx, vz = vx - vz * _SIDESTEP, vz + vx * _SIDESTEP  # or it would never slide past
            vx, vz, changed = vx + away_x * lacking, vz + away_z * lacking, changed + lacking
            push_x, push_z = push_x + away_x * max(least, 0.0) / 2, push_z + away_z * max(least, 0.0) / 2
        if changed < _SETTLED:
            break
    else:  # it is hemmed in, so it only gives way
        vx, vz = push_x, push_z
    slowing = min(limit / max(math.sqrt(vx * vx + vz * vz), 1e-9), 1.0)
    return vx * slowing, vz * slowing


@inline
def _support(scratch: Scratch, first: int, count: int, state: BodyState) -> int:
    """Return the collider that a body stands on, given where the colliders' triangles are in the soup."""
    for n in range(first, count if state.grounded else first):
        if floor_height(triangle_of(scratch.soup, n), state.x, state.z) == state.y:
            return scratch.owners[n]  # type: ignore[no-any-return]
    return -1


@inline
def _step(
    tiles: Tiles,
    colliders: ColliderSet,
    walkers: Walkers,
    roster: Roster,
    n: int,
    dt: float,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """Move one walker, or change nothing and return why not."""
    row, place, own, bounds = roster.rows[n], roster.places[n], roster.colliders[n], tiles.bounds
    x, y, z = roster.positions[place, 0], roster.positions[place, 1], roster.positions[place, 2]
    desired, rise, flying = _desired_velocity(walkers, row), _rise(walkers, row), walkers.fly[row]
    is_sane = max(abs(x), abs(y), abs(z)) <= MAX_COORDINATE and math.isfinite(x + y + z + rise)
    if not (is_sane and _is_valid(walkers, row) and desired[0] ** 2 + desired[1] ** 2 <= MAX_SPEED**2):
        return INVALID, 0, 0
    x, z = min(max(x, bounds[0]), bounds[2]), min(max(z, bounds[1]), bounds[3])
    i, j = tile_at(tiles, x, z)
    tile = find_tile(tiles, i, j)
    if not tile.used:
        return NEEDS_TILE, i, j
    flattest = math.cos(math.radians(walkers.max_slope[row]))
    afloat = water_level(tiles, tile, x, z) - walkers.swim_depth[row]
    radius, height, step_height = walkers.radius[row], walkers.height[row], walkers.step_height[row]
    body = Body(radius, height, step_height, flattest, walkers.gravity[row], afloat, flying)
    state = BodyState(x, y, z, rise, walkers.grounded[row], walkers.swimming[row])
    if own >= 0 and not flying:
        desired = _kept_apart(colliders, roster, own, desired, dt, scratch.near)
    distance = math.sqrt(desired[0] ** 2 + desired[1] ** 2) * dt
    substeps = int(distance / _MAX_SUBSTEP) + 1
    reach = distance / substeps + 2 * (radius + SLIDE_SPEED * dt)
    for _ in range(substeps):
        region = state.x - reach, state.z - reach, state.x + reach, state.z + reach
        count, i, j = gather_land(tiles, region, flying, scratch)
        fixed = count
        if fixed < 0:
            return NEEDS_TILE, i, j
        if colliders.shared and not flying:
            count = gather_colliders(colliders, own, region, scratch, count)
        if count > len(scratch.soup):
            return NEEDS_ROOM, count, 0
        state = advance(scratch.soup[:count], body, state, desired, dt / substeps, bounds)
        roster.supports[n] = _support(scratch, fixed, count, state)
    roster.positions[place, 0], roster.positions[place, 1], roster.positions[place, 2] = state[:3]
    walkers.velocity[row, 0], walkers.velocity[row, 2] = (state.x - x) / dt, (state.z - z) / dt
    walkers.velocity[row, 1], walkers.jump[row] = state.rise, False
    walkers.grounded[row], walkers.swimming[row] = state.grounded, state.swimming
    return DONE, 0, 0


@routine
def _step_all(
    tiles: Tiles,
    colliders: ColliderSet,
    walkers: Walkers,
    roster: Roster,
    first: int,
    dt: float,
    scratch: Scratch,
) -> tuple[int, int, int, int]:
    for n in range(first, roster.rows.size):
        why, a, b = _step(tiles, colliders, walkers, roster, n, dt, scratch)
        if why != DONE:
            return n, why, a, b
    return roster.rows.size, DONE, 0, 0


@brief_kernel
def step_walkers(
    tiles: Tiles,
    colliders: ColliderSet,
    walkers: Walkers,
    roster: Roster,
    first: int,
    dt: float,
    scratch: Scratch,
) -> tuple[int, int, int, int]:
    """Move the walkers from `first` on. Return the next to move, why it stopped, and what that one needs.

    They move strictly in order, so the result does not depend on which tiles were resident.
    """
    thread = release_gil_if(roster.rows.size - first >= _MANY)  # workers build the ground ahead meanwhile
    result = _step_all(tiles, colliders, walkers, roster, first, dt, scratch)
    acquire_gil(thread)
    return result
