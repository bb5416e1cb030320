"""Move every agent of a crowd by one step."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.gameplay.crowds.area import CrowdArea, corner_at, has_room, height_at, node_centre
from headwater.world.gameplay.crowds.steering import (
    SpatialHash,
    build_spatial_hash,
    direction_to_goal,
    separation,
)
from headwater.world.gameplay.navigation.dijkstra import cell_of, node_at
from headwater.world.gameplay.navigation.walkability import ON_PATH
from headwater.world.geometry.hash_noise import hash64, hash_fraction
from headwater.world.runtime.kernels import brief_kernel, i64, inline, routine, u32

_AGILITY, _TURN_RATE = 9.0, 6.0  # the shares of a change of velocity and of heading made in a second
_STEER_INTERVAL = 3  # steps between an agent's decisions; the agents are staggered
_GATHER_RADIUS = 0.55  # metres round a place that its visitors fill, times the root of their number
_HASTE = 1.4  # the most that a push multiplies an agent's speed by
_AT_REST = 1e-3  # metres a second
_STUCK_TIMEOUT = 6.0  # seconds without headway
_UNSTICK_RANGE = 12  # cells within which a trapped agent is moved to open ground
_ON_PATHS, _PER_PATH_NODE = 0.97, 1.5  # the share that starts on paths; the most for each node of path


class Agents(NamedTuple):
    """The arrays of a `Crowd`, with a row for each agent."""

    positions: Float64Array
    velocities: Float64Array
    goals: Int64Array
    waits: Float64Array
    headings: Float64Array
    walked: Float64Array
    stuck: Float64Array


class SteeringParams(NamedTuple):
    """A crowd's settings for one step."""

    seed: int
    step: int
    dt: float
    speed: float
    shortest_rest: float
    longest_rest: float
    wander: bool


@inline
def _choose_goal(agents: Agents, n: int, places: int, params: SteeringParams) -> None:
    bits = hash64(hash64(params.seed, params.step), n)
    agents.goals[n] = (agents.goals[n] + 1 + int(hash_fraction(bits, 0) * (places - 1))) % places
    agents.waits[n] = params.shortest_rest + (params.longest_rest - params.shortest_rest) * hash_fraction(
        bits, 1
    )
    agents.stuck[n] = 0.0


@routine
def _unstick(area: CrowdArea, goal: int, position: Float64Array) -> None:
    """Move a position to the nearest node that has room and, if possible, a route to the goal."""
    x, z = position[0], position[2]
    row, column, _, _ = corner_at(area, x, z)
    least = math.inf
    for j in range(row - _UNSTICK_RANGE, row + _UNSTICK_RANGE + 1):
        for i in range(column - _UNSTICK_RANGE, column + _UNSTICK_RANGE + 1):
            node, (at_x, at_z) = node_at(area.graph, j, i), node_centre(area, j, i)
            if node >= 0 and area.graph.links[node] and has_room(area, at_x, at_z):
                gap = (at_x - x) ** 2 + (at_z - z) ** 2 + 1e9 * (area.spent[goal, node] == math.inf)
                if gap < least:
                    least, position[0], position[2] = gap, at_x, at_z


@inline
def _move(area: CrowdArea, agents: Agents, n: int, dt: float) -> None:
    """Move an agent along one axis at a time, so that it slides along walls and cannot cut corners."""
    x, z = agents.positions[n, 0], agents.positions[n, 2]
    dx, dz = agents.velocities[n, 0] * dt, agents.velocities[n, 1] * dt
    dx = dx if has_room(area, x + dx, z) else 0.0
    dz = dz if has_room(area, x + dx, z + dz) else 0.0
    agents.positions[n, 0], agents.positions[n, 2] = x + dx, z + dz
    agents.positions[n, 1] = height_at(area, x + dx, z + dz)
    agents.velocities[n, 0], agents.velocities[n, 1] = dx / dt, dz / dt
    agents.walked[n] += math.sqrt(dx * dx + dz * dz)


@inline
def _turn(agents: Agents, n: int, share: float) -> None:
    east = agents.headings[n, 0] + agents.velocities[n, 0] * share
    south = agents.headings[n, 1] + agents.velocities[n, 1] * share
    size = max(math.sqrt(east * east + south * south), 1e-9)
    agents.headings[n, 0], agents.headings[n, 1] = east / size, south / size


@inline
def _is_indoors(area: CrowdArea, x: float, z: float) -> bool:
    row, column, down, across = corner_at(area, x, z)
    node = node_at(area.graph, row + (down > 0.5), column + (across > 0.5))
    return node >= 0 and bool(area.covered[node])


@inline
def _steer(area: CrowdArea, agents: Agents, n: int, params: SteeringParams, near: SpatialHash) -> None:
    at, velocity, goal, own = (
        agents.positions[n],
        agents.velocities[n],
        agents.goals[n],
        hash64(params.seed, n),
    )
    (east, south, to_go), dt = direction_to_goal(area, goal, at[0], at[2]), _STEER_INTERVAL * params.dt
    if to_go == math.inf and _is_indoors(area, at[0], at[2]):
        _unstick(area, goal, at)
    filled = _GATHER_RADIUS * math.sqrt(
        len(agents.goals) / len(area.spent) * hash_fraction(hash64(own, goal), 0)
    )
    arrived, speed = (
        to_go < 0.6 * area.cell_size + filled,
        params.speed * (0.82 + 0.36 * hash_fraction(own, 0)),
    )
    if arrived or to_go == math.inf:
        east = south = 0.0
    if arrived:
        agents.waits[n] = max(agents.waits[n] - dt, 0.0)
    else:
        headway = velocity[0] * east + velocity[1] * south > 0.2 * speed
        agents.stuck[n] = max(agents.stuck[n] + (-dt / 2 if headway else dt), 0.0)
    if params.wander and (agents.stuck[n] > _STUCK_TIMEOUT or (arrived and not agents.waits[n])):
        _choose_goal(agents, n, len(area.spent), params)
    push = separation(near, n, (at[0], at[1], at[2]), (east, south))
    vx, vz = east * speed + push[0], south * speed + push[1]
    scale = min(max(_HASTE * speed, 1.0) / max(math.sqrt(vx * vx + vz * vz), 1e-9), 1.0)
    velocity[0] += (vx * scale - velocity[0]) * _AGILITY * dt
    velocity[1] += (vz * scale - velocity[1]) * _AGILITY * dt
    if not vx and not vz and abs(velocity[0]) + abs(velocity[1]) < _AT_REST:
        velocity[0] = velocity[1] = 0.0


@brief_kernel
def step(area: CrowdArea, agents: Agents, params: SteeringParams, everyone: Float64Array) -> None:
    """Advance every agent. `everyone` holds the agents' positions, and then any others to avoid."""
    _step_all(area, agents, params, build_spatial_hash(everyone))


@routine
def _step_all(area: CrowdArea, agents: Agents, params: SteeringParams, near: SpatialHash) -> None:
    """Advance the agents in the order of the spatial hash, which keeps neighbours in the CPU's cache."""
    for number in near.points[:, 3]:
        if number >= len(agents.goals):
            continue
        n = u32(number)
        at, goal = agents.positions[n], agents.goals[n]
        if not has_room(area, at[0], at[2]):
            _unstick(area, goal, at)
            if not has_room(area, at[0], at[2]):
                continue
        if (n + params.step) % _STEER_INTERVAL == 0:
            _steer(area, agents, n, params, near)
        _move(area, agents, n, params.dt)
        _turn(agents, n, _TURN_RATE * params.dt)


@brief_kernel
def place_agents(area: CrowdArea, agents: Agents, params: SteeringParams, first: int) -> bool:
    """Place the agents from `first` on at random, on ground that leads to a place and mostly on paths.

    Return False if there is no such ground.
    """
    graph, places = area.graph, len(area.spent)
    chances, total = np.empty(graph.links.size), 0.0
    for node in range(chances.size):
        usable = graph.links[node] and graph.cost[node] <= 1 and area.spent[:, node].min() < math.inf
        chances[node] = graph.cost[node] if usable else 0.0
    paved, plain = (chances == ON_PATH).sum(), (chances == 1).sum()
    share = min(_ON_PATHS, _PER_PATH_NODE * paved / len(agents.goals))
    for node in range(chances.size):
        total += (1 - share) / plain if chances[node] == 1 else share / paved if chances[node] else 0.0
        chances[node] = total
    for n in range(first if total else len(agents.goals), len(agents.goals)):
        bits, more = hash64(params.seed + 1, n), hash64(params.seed + 2, n)
        draw = total * (hash_fraction(bits, 0) + (hash_fraction(bits, 1) - 0.5) / 65536)
        node = min(i64(np.searchsorted(chances, draw)), chances.size - 1)
        x, z = node_centre(area, *cell_of(graph, node))
        dx, dz = (
            (hash_fraction(bits, 2) - 0.5) * area.cell_size,
            (hash_fraction(bits, 3) - 0.5) * area.cell_size,
        )
        roomy = graph.links[node] == 255 and has_room(area, x + dx, z + dz)
        agents.positions[n, 0], agents.positions[n, 2] = x + dx * roomy, z + dz * roomy
        agents.goals[n], agents.headings[n, 0], agents.headings[n, 1] = (
            int(hash_fraction(more, 0) * places),
            dx,
            dz,
        )
        _choose_goal(agents, n, places, params)
        while area.spent[agents.goals[n], node] == math.inf and area.spent[:, node].min() < math.inf:
            agents.goals[n] = (agents.goals[n] + 1) % places
    return total > 0
