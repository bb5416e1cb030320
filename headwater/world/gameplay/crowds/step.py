"""Move every agent of a crowd by one step."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.gameplay.crowds.area import CrowdArea, corner_at, has_room, height_at, middle_of
from headwater.world.gameplay.crowds.steering import Neighbours, neighbours_of, push_on, wish_at
from headwater.world.gameplay.navigation.dijkstra import cell_of, node_at
from headwater.world.gameplay.navigation.walkability import ON_PATH
from headwater.world.geometry.hash_noise import part, stir
from headwater.world.runtime.kernels import brief_kernel, i64, inline, routine, u32

_AGILITY, _TURNING = 9.0, 6.0  # the shares of a change of velocity and of heading that are made in a second
_STEERING = 3  # steps between two of an agent's decisions. They take turns.
_GATHERING = 0.55  # metres round a place that its visitors fill, for the root of their number
_HASTE = 1.4  # the most that it hurries when it is pushed
_AT_REST = 1e-3  # metres a second
_GIVING_UP = 6.0  # seconds without headway
_FETCHED = 12  # cells from which one that is shut in is brought to open ground
_ON_PATHS, _TO_A_NODE = 0.97, 1.5  # the share that begins on paths, if there is room for it


class Agents(NamedTuple):
    """As in `Crowd`."""

    positions: Float64Array
    velocities: Float64Array
    goals: Int64Array
    waits: Float64Array
    headings: Float64Array
    walked: Float64Array
    stuck: Float64Array


class SteeringParams(NamedTuple):
    seed: int
    step: int
    dt: float
    speed: float
    shortest_rest: float
    longest_rest: float
    wander: bool


@inline
def _choose_goal(agents: Agents, n: int, places: int, habits: SteeringParams) -> None:
    bits = stir(stir(habits.seed, habits.step), n)
    agents.goals[n] = (agents.goals[n] + 1 + int(part(bits, 0) * (places - 1))) % places
    agents.waits[n] = habits.shortest_rest + (habits.longest_rest - habits.shortest_rest) * part(bits, 1)
    agents.stuck[n] = 0.0


@routine
def _fetch(grounds: CrowdArea, goal: int, position: Float64Array) -> None:
    """To the nearest node that has room, and if possible a way to the goal."""
    (row, column, _, _), (x, z), least = (
        corner_at(grounds, position[0], position[2]),
        (position[0], position[2]),
        math.inf,
    )
    for j in range(row - _FETCHED, row + _FETCHED + 1):
        for i in range(column - _FETCHED, column + _FETCHED + 1):
            node, (at_x, at_z) = node_at(grounds.graph, j, i), middle_of(grounds, j, i)
            if node >= 0 and grounds.graph.links[node] and has_room(grounds, at_x, at_z):
                gap = (at_x - x) ** 2 + (at_z - z) ** 2 + 1e9 * (grounds.spent[goal, node] == math.inf)
                if gap < least:
                    least, position[0], position[2] = gap, at_x, at_z


@inline
def _move(grounds: CrowdArea, agents: Agents, n: int, dt: float) -> None:
    """Along one axis at a time, so that it slides along a wall and cannot cut a corner."""
    x, z = agents.positions[n, 0], agents.positions[n, 2]
    dx, dz = agents.velocities[n, 0] * dt, agents.velocities[n, 1] * dt
    dx = dx if has_room(grounds, x + dx, z) else 0.0
    dz = dz if has_room(grounds, x + dx, z + dz) else 0.0
    agents.positions[n, 0], agents.positions[n, 2] = x + dx, z + dz
    agents.positions[n, 1] = height_at(grounds, x + dx, z + dz)
    agents.velocities[n, 0], agents.velocities[n, 1] = dx / dt, dz / dt
    agents.walked[n] += math.sqrt(dx * dx + dz * dz)


@inline
def _turn(agents: Agents, n: int, share: float) -> None:
    (east, south), (vx, vz) = (
        (agents.headings[n, 0], agents.headings[n, 1]),
        (agents.velocities[n, 0], agents.velocities[n, 1]),
    )
    east, south = east + vx * share, south + vz * share
    size = max(math.sqrt(east * east + south * south), 1e-9)
    agents.headings[n, 0], agents.headings[n, 1] = east / size, south / size


@inline
def _is_indoors(grounds: CrowdArea, x: float, z: float) -> bool:
    row, column, down, across = corner_at(grounds, x, z)
    node = node_at(grounds.graph, row + (down > 0.5), column + (across > 0.5))
    return node >= 0 and bool(grounds.covered[node])


@inline
def _steer(grounds: CrowdArea, agents: Agents, n: int, habits: SteeringParams, near: Neighbours) -> None:
    at, velocity, goal, own = agents.positions[n], agents.velocities[n], agents.goals[n], stir(habits.seed, n)
    (east, south, left), dt = wish_at(grounds, goal, at[0], at[2]), _STEERING * habits.dt
    if left == math.inf and _is_indoors(grounds, at[0], at[2]):
        _fetch(grounds, goal, at)
    filled = _GATHERING * math.sqrt(len(agents.goals) / len(grounds.spent) * part(stir(own, goal), 0))
    arrived, speed = left < 0.6 * grounds.cell_size + filled, habits.speed * (0.82 + 0.36 * part(own, 0))
    if arrived or left == math.inf:
        east = south = 0.0
    if arrived:
        agents.waits[n] = max(agents.waits[n] - dt, 0.0)
    else:
        headway = velocity[0] * east + velocity[1] * south > 0.2 * speed
        agents.stuck[n] = max(agents.stuck[n] + (-dt / 2 if headway else dt), 0.0)
    if habits.wander and (agents.stuck[n] > _GIVING_UP or (arrived and not agents.waits[n])):
        _choose_goal(agents, n, len(grounds.spent), habits)
    push = push_on(near, n, (at[0], at[1], at[2]), (east, south))
    vx, vz = east * speed + push[0], south * speed + push[1]
    scale = min(max(_HASTE * speed, 1.0) / max(math.sqrt(vx * vx + vz * vz), 1e-9), 1.0)
    velocity[0] += (vx * scale - velocity[0]) * _AGILITY * dt
    velocity[1] += (vz * scale - velocity[1]) * _AGILITY * dt
    if not vx and not vz and abs(velocity[0]) + abs(velocity[1]) < _AT_REST:
        velocity[0] = velocity[1] = 0.0


@brief_kernel
def step(grounds: CrowdArea, agents: Agents, habits: SteeringParams, everyone: Float64Array) -> None:
    """`everyone` is where the agents are, and then any others to keep away from."""
    _step_all(grounds, agents, habits, neighbours_of(everyone))


@routine
def _step_all(grounds: CrowdArea, agents: Agents, habits: SteeringParams, near: Neighbours) -> None:
    """In the order of their squares, so that each finds in the CPU's cache what the last one read."""
    for number in near.points[:, 3]:
        if number >= len(agents.goals):
            continue
        n = u32(number)
        at, goal = agents.positions[n], agents.goals[n]
        if not has_room(grounds, at[0], at[2]):
            _fetch(grounds, goal, at)
            if not has_room(grounds, at[0], at[2]):
                continue
        if (n + habits.step) % _STEERING == 0:
            _steer(grounds, agents, n, habits, near)
        _move(grounds, agents, n, habits.dt)
        _turn(agents, n, _TURNING * habits.dt)


@brief_kernel
def scatter(grounds: CrowdArea, agents: Agents, habits: SteeringParams, first: int) -> bool:
    """Put the agents from `first` on about the ground that leads to a place, mostly on paths.

    It is False if there is no such ground.
    """
    graph, places = grounds.graph, len(grounds.spent)
    chances, total = np.empty(graph.links.size), 0.0
    for node in range(chances.size):
        usable = graph.links[node] and graph.cost[node] <= 1 and grounds.spent[:, node].min() < math.inf
        chances[node] = graph.cost[node] if usable else 0.0
    paved, plain = (chances == ON_PATH).sum(), (chances == 1).sum()
    share = min(_ON_PATHS, _TO_A_NODE * paved / len(agents.goals))
    for node in range(chances.size):
        total += (1 - share) / plain if chances[node] == 1 else share / paved if chances[node] else 0.0
        chances[node] = total
    for n in range(first if total else len(agents.goals), len(agents.goals)):
        bits, more = stir(habits.seed + 1, n), stir(habits.seed + 2, n)
        node = min(
            i64(np.searchsorted(chances, total * (part(bits, 0) + (part(bits, 1) - 0.5) / 65536))),
            chances.size - 1,
        )
        x, z = middle_of(grounds, *cell_of(graph, node))
        dx, dz = (part(bits, 2) - 0.5) * grounds.cell_size, (part(bits, 3) - 0.5) * grounds.cell_size
        roomy = graph.links[node] == 255 and has_room(grounds, x + dx, z + dz)
        agents.positions[n, 0], agents.positions[n, 2] = x + dx * roomy, z + dz * roomy
        agents.goals[n], agents.headings[n, 0], agents.headings[n, 1] = int(part(more, 0) * places), dx, dz
        _choose_goal(agents, n, places, habits)
        while grounds.spent[agents.goals[n], node] == math.inf and grounds.spent[:, node].min() < math.inf:
            agents.goals[n] = (agents.goals[n] + 1) % places
    return total > 0
