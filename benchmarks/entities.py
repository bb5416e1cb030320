"""Components in arrays, crowds of walkers and many colliders, beside esper and the last release."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import esper
import numpy as np

import headwater as hw

ROOT = Path(__file__).parents[1]
WALKERS, SPEED = 10_000, 1.4


@dataclass(slots=True)
class Position:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass(slots=True)
class Speed(Position):
    pass


def arrays():
    from benchmarks.timing import best_times

    @hw.packed
    @dataclass
    class Velocity:
        linear: tuple[float, float, float] = (1.0, 2.0, 3.0)

    def ours(world, dt=1 / 60):
        with world.arrays(hw.Transform, Velocity) as (_, place, velocity):
            place.position += velocity.linear * dt

    def theirs(dt=1 / 60):
        for _, (place, speed) in esper.get_components(Position, Speed):
            place.x += speed.x * dt
            place.y += speed.y * dt
            place.z += speed.z * dt

    for _ in range(100_000):
        esper.create_entity(Position(), Speed(1.0, 2.0, 3.0))
    with hw.World("blank") as small, hw.World("blank") as large:
        small.spawn_many(10_000, hw.Transform(), Velocity())
        large.spawn_many(100_000, hw.Transform(), Velocity())
        loop, many, few = best_times(theirs, lambda: ours(large), lambda: ours(small), rounds=20)
    esper.clear_database()
    yield (
        "moving 100,000 entities through `arrays`",
        f"{many * 1e3:.2f} ms, {loop / many:.0f} × esper",
        "10 ×",
    )
    yield "the same, against 10,000", f"{many / few:.1f} times as long", "12 times"


def walkers():
    old = in_process("walking", "continent", 200, 150, release=True)
    few, together, spread = (
        in_process("walking", "watershed", count, reach)
        for count, reach in ((WALKERS // 10, 95), (WALKERS, 300), (WALKERS, 7000))
    )
    gain = old["seconds"] / 200 / (together["seconds"] / WALKERS)
    result = f"{together['seconds'] * 1e3:.1f} ms a tick, each {gain:.0f} × the last release's"
    yield "10,000 walkers among trees", result, "100 ×"
    yield "the same, against Jolt", _against_jolt(together["seconds"] / WALKERS), "20 ×"
    result = f"{spread['seconds'] / together['seconds']:.1f} times that, in {spread['mb']} MB"
    yield "the same, spread over the map", result, "3 times, 700 MB"
    yield (
        "10,000 walkers against 1,000",
        f"{together['seconds'] / few['seconds']:.1f} times as long",
        "12 times",
    )


def _against_jolt(seconds):
    python = shutil.which("python3.13")
    if (
        not python
        or subprocess.run([python, "-c", "import culverin"], capture_output=True, check=False).returncode
    ):
        return "not run: it needs a `python3.13` that has `culverin` and `numpy`"
    with tempfile.TemporaryDirectory() as folder:
        in_process("walking", "watershed", WALKERS // 10, 300, file := str(Path(folder, "scene.npz")))
        jolt = json.loads(
            subprocess.check_output([python, "-P", ROOT / "benchmarks/jolt.py", file]).splitlines()[-1]
        )
    assert jolt["grounded"] > 0.8, jolt
    return f"Jolt takes {jolt['seconds'] * 1e6:.0f} µs each, which is {jolt['seconds'] / seconds:.0f} ×"


def _save_scene(world, file):
    """Write the walkers, and the triangles of the ground and of the trunks and boulders round them."""
    starts, moves = zip(
        *((place.position, walker.move) for _, place, walker in world.query(hw.Transform, hw.Walker)),
        strict=True,
    )
    region = (*np.min(starts, axis=0)[::2] - 10, *np.max(starts, axis=0)[::2] + 10)
    ground = world.terrain.mesh(region)
    x, y, z, radius, height = np.vstack(
        [each.cylinders for each in world.terrain.planter.solids_near(*region)]
    ).T[..., None]
    turns, side = np.arange(24) * np.pi / 6, np.arange(12)
    rings = (
        x + radius * np.cos(turns),
        np.where(turns < 6.2, y - radius - 1, y + height),
        z - radius * np.sin(turns),
    )
    ahead = (side + 1) % 12
    faces = np.vstack(
        [np.column_stack([side, ahead, ahead + 12]), np.column_stack([side, ahead + 12, side + 12])]
    )
    faces = faces + len(ground.positions) + 24 * np.arange(len(x))[:, None, None]
    vertices = np.vstack([ground.positions, np.stack(rings, axis=-1).reshape(-1, 3)])
    np.savez(
        file, vertices=vertices, indices=np.vstack([ground.triangles, *faces]), starts=starts, moves=moves
    )


def colliders():
    old, new = in_process("among", 500, release=True), in_process("among", 50_000)
    ratio = new["seconds"] / old["seconds"]
    result = f"{new['seconds'] * 1e3:.2f} ms, {ratio:.2f} times the last release's among 500"
    yield "one walker among 50,000 colliders", result, "1 time"


def scattered():
    old, new = in_process("sampling", release=True), in_process("sampling")
    result = (
        f"{new['seconds'] * 1e6:.0f} µs a point, {old['seconds'] / new['seconds']:.1f} × the last release"
    )
    yield "`sample` at scattered points of unloaded ground", result, "15 ×"


def in_process(*arguments, release=False, script=__file__):
    """Run a function of a script in a process of its own, on this checkout or on the last release."""
    from benchmarks.releases import last_release

    with last_release() if release else contextlib.nullcontext(str(ROOT)) as folder:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, *sys.path[1:]])}
        command = [sys.executable, "-P", script, json.dumps(arguments)]
        return json.loads(subprocess.check_output(command, env=environment))


def _mean_tick(world, count):
    for _ in range(5):
        world.tick()
    started = time.perf_counter()
    for _ in range(count):
        world.tick()
    return (time.perf_counter() - started) / count


def walking(preset, count, reach, scene_file=None):
    """They begin on dry land, round the most wooded of some places, and each walks straight on."""
    random = np.random.default_rng(0)
    with hw.World(preset) as world:
        x, z = random.uniform(-4000, 4000, (2, 200))
        ground = world.terrain.sample(x, z)
        best = np.where(
            (ground.height > 15) & (ground.slope < 12), ground.field("grove") * ground.moisture, 0
        ).argmax()
        points = random.uniform(-reach, reach, (2, 3 * count)) + (
            np.array([[x[best]], [z[best]]]) if reach < 999 else 0
        )
        heights = world.terrain.sample(*points).height
        for (x, y, z), turn in zip(
            np.insert(points, 1, heights, 0).T[heights > 1][:count], random.uniform(0, 7, count), strict=True
        ):
            world.spawn(hw.Transform((x, y, z)), hw.Walker(move=(SPEED * np.cos(turn), SPEED * np.sin(turn))))
        if scene_file:
            return _save_scene(world, scene_file)
        _mean_tick(world, 200 if count > 200 else 1)  # until they are out of step with each other
        return _mean_tick(world, 200 if count > 200 else 30)


def among(count):
    random = np.random.default_rng(0)
    with hw.World(hw.Recipe("blank", cells=2000)) as world:
        for x, z, *size in random.uniform((-3, -3, 0.5, 0.5, 0.5), (3, 3, 4, 4, 4), (count, 5)).tolist():
            world.spawn(hw.Transform((x * count**0.5, 2, z * count**0.5)), hw.Collider(tuple(size)))
        world.spawn(hw.Transform((0, 2, 0)), hw.Walker(move=(SPEED, 0.3)))
        return _mean_tick(world, 300)


def sampling():
    with hw.World("continent") as world:
        points = np.random.default_rng(0).uniform(-4000, 4000, (2, 2, 2000))
        world.terrain.sample(*points[0])
        started = time.perf_counter()
        world.terrain.sample(*points[1])
        return (time.perf_counter() - started) / points.shape[2]


if __name__ == "__main__":
    name, *given = json.loads(sys.argv[1])
    seconds = globals()[name](*given)
    status = Path("/proc/self/status").read_text(encoding="ascii")  # ru_maxrss would include the parent's
    print(json.dumps({"seconds": seconds, "mb": int(status.partition("VmHWM:")[2].split()[0]) // 1024}))
