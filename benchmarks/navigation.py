"""Sites, paths, flow fields and crowds."""

import time

import numpy as np

import headwater as hw
from benchmarks.timing import best_times
from headwater.world.gameplay.navigation.dijkstra import SIDE, flow_field
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits


def sites():
    with hw.World() as world:
        provider = world.terrain.provider

        def screen():
            provider.cache.clear(), provider.derived.clear()
            hw.find_sites(world, 10)

        (seconds,) = best_times(screen, rounds=4)
    yield "screening `continent` for 10 sites, nothing cached", f"{seconds:.2f} s", "1 s"
    none = hw.Recipe(settings={"hamlets": {"count": 0}})
    settled, wild = best_times(lambda: hw.World().close(), lambda: hw.World(none).close(), rounds=3)
    yield "planning its 16 hamlets and their roads", f"{settled - wild:.2f} s", ""


def paths():
    with hw.World() as world:
        start, times = np.array(world.terrain.start[::2]), []
        hw.find_path(world, start, start + 400)
        for turn in np.arange(16) * np.pi / 8:
            goal = start + 5000 * np.array([np.cos(turn), np.sin(turn)])
            began = time.perf_counter()
            if hw.find_path(world, start, goal) is not None:
                cold = time.perf_counter() - began
                times.append(
                    [cold, *best_times(lambda goal=goal: hw.find_path(world, start, goal), rounds=3)]
                )
    (cold, warm), worst = np.median(times, axis=0), np.max(times, axis=0)[1]
    result = f"median {warm * 1e3:.0f} ms, worst {worst * 1e3:.0f} ms; {cold:.1f} s with its ground to mesh"
    yield f"a path to a goal 5 km away, {len(times)} directions", result, "100 ms"


def flow():
    from skimage.graph import MCP_Geometric

    with hw.World() as world:
        terrain, middle = world.terrain, np.array(next(world.query(hw.Settlement))[1].position[::2])
        corner = np.floor(middle / 64) * 64 - 512
        region = (*corner, *(corner + 1024))
        grid = WalkGrid(
            Obstructed.of(terrain), terrain.provider.grid.blocks(region), Limits.of(None, terrain.sea_level)
        )
        goal, graph = np.array([grid.node_near(middle)]), grid.graph
        costs = np.where(graph.links, graph.cost, np.inf).reshape(16, 16, SIDE, SIDE).swapaxes(1, 2)
        costs, at = (
            costs.reshape(512, 512).astype(np.float64),
            (grid.positions(goal)[0, ::-2] - corner[::-1]) // 2,
        )
        search, whole, theirs = best_times(
            lambda: flow_field(graph, goal, -1),
            lambda: hw.FlowField(world, middle, region),
            lambda: MCP_Geometric(costs).find_costs([tuple(at.astype(int))]),
        )
    result = (
        f"{whole * 1e3:.0f} ms, {theirs / whole:.1f} × `MCP_Geometric`; searching {theirs / search:.1f} ×"
    )
    yield "a flow field of 512 × 512 baked cells", result, "3 ×"


def crowds():
    for count in (1000, 10_000):
        with hw.World("park", workers=0) as world:
            ((_, guests),) = world.query(hw.Crowd)
            guests.count, guests.wake_distance, seconds = count, None, []
            world.tick(5)
            for _ in range(600):
                began = time.perf_counter()
                world.tick()
                seconds.append(time.perf_counter() - began)
        median, p99 = np.percentile(seconds, [50, 99]) * 1000
        yield (
            f"a tick of `park` with {count:,} guests",
            f"median {median:.2f}, p99 {p99:.2f} ms",
            "4 ms" * (count > 1000),
        )
