"""Play for a long time with real GL, and check that nothing grows: `python3 dev.py soak [PRESET ...]`."""

import gc
import multiprocessing
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import psutil
from numba.core import event

import headwater as hw
from headwater.render.context import delete, generate, gl
from headwater.render.offscreen import Offscreen
from headwater.render.player import player_of
from headwater.render.process_tuning import heap_trimmed
from headwater.render.quality import choose_quality
from headwater.world.runtime.precompiler import compile_all
from headwater.world.runtime.workers import Workers

PRESETS = "watershed", "endless"
SECONDS, TELEPORTS, WORLDS, MOST_MB = 3600, 200, 50, 700
ARRIVED = 50.0  # metres from a hamlet's middle
VIEWS = hw.Viewer().distance, 4000
"""Metres. The first reaches past the smaller world's edge, and both worlds fill the second."""
GAUGES = {"memory, MB": 20, "GPU buffers, MB": 10, "entities": 100, "threads": 0, "queued jobs": 24}
"""With how much each may rise by chance, beyond a tenth: some places have more trees than others."""


def memory():
    return psutil.Process().memory_info().rss / 1e6


def peak_memory():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def gpu_megabytes():
    """As the driver counts them, whatever the renderer believes."""
    newest, size, total = generate(gl.glGenBuffers), gl.GLint(), 0
    delete(gl.glDeleteBuffers, newest)
    for name in filter(gl.glIsBuffer, range(1, newest + 5000)):
        gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, name)
        gl.glGetBufferParameteriv(gl.GL_COPY_READ_BUFFER, gl.GL_BUFFER_SIZE, size)
        total += size.value
    return total / 1e6


class Game:
    def __init__(self, world, screen, folder):
        self.world, self.screen, self.file = world, screen, Path(folder, "soak.hws")
        self.player, self.chance = player_of(world, screen.renderer.quality), np.random.default_rng(0)
        world.remove(self.player, hw.Player)
        screen.through(self.player)

    @property
    def position(self):
        return self.world.get(self.player, hw.Transform).position

    def gauges(self):
        entities = sum(1 for kind in (hw.Chunk, hw.GrassBatch, hw.Transform) for _ in self.world.query(kind))
        jobs = self.world.resource(Workers).pending
        return memory(), gpu_megabytes(), entities, threading.active_count(), jobs

    def pass_a_second(self):
        for _ in range(4):
            self.world.tick(0.25)
        self.screen.renderer.draw(self.player, 1.0)
        gl.glFinish()

    def tinker(self, turn):
        self.world.edit(hw.brushes.Raise(self.position[::2] + self.chance.uniform(-30, 30, 2), amount=0.3))
        if turn % 3 == 0:
            self.world.undo()
        if turn % 10 == 0:
            self.world.save(self.file)
        if turn % 40 == 0:
            self.world.restore(self.file)
            self.screen.through(self.player)

    def set_out_for(self, goal):
        if (way := hw.find_path(self.world, self.position, goal)) is not None:
            self.world.add(self.player, hw.Route(way))
        return way is not None

    def walk(self, seconds):
        """From each hamlet to the nearest that has not been visited."""
        visited, walked = set(), 0.0
        for second in range(seconds):
            towns = {tuple(town.position) for _, town in self.world.query(hw.Settlement)}
            if towns and not self.world.has(self.player, hw.Route):
                for goal in sorted(towns, key=lambda at: (at in visited, np.linalg.norm(at - self.position))):
                    visited = {goal} if goal in visited else visited | {goal}
                    if np.linalg.norm(goal - self.position) > ARRIVED and self.set_out_for(goal):
                        break
                else:
                    raise RuntimeError(f"no hamlet can be reached from {self.position}")
            before = self.position.copy()
            self.pass_a_second()
            walked += np.linalg.norm(self.position - before)
            if second % 20 == 19:
                self.tinker(second // 20 + 1)
                yield self.gauges()
        print(f"walked {walked / 1000:.1f} km")

    def teleport(self, count):
        """Every other time, it leaves before the ground has arrived."""
        self.world.remove(self.player, hw.Route)
        for turn in range(1, count + 1):
            x, z = self.chance.uniform(-5000, 5000, 2)
            self.world.get(self.player, hw.Transform).position = x, self.world.terrain.sample(x, z).height, z
            self.tinker(turn)
            if turn % 2:
                self.world.settle()
            self.pass_a_second()
            yield self.gauges()


def level(title, readings):
    """Print each gauge's peak in each third. The last must be no higher than those before."""
    peaks, sound = np.array([part.max(axis=0) for part in np.array_split(np.array([*readings]), 3)]), True
    for (name, slack), (first, second, third) in zip(GAUGES.items(), peaks.T, strict=True):
        good = third <= 1.1 * max(first, second) + slack
        print(
            f"| {title} | {name} | {first:.0f}, {second:.0f}, {third:.0f} | {'level' if good else 'GROWS'} |"
        )
        sound &= good
    if peaks[:, 0].max() > MOST_MB:
        print(f"| {title} | memory | {peaks[:, 0].max():.0f} MB | OVER {MOST_MB} |")
    return sound and peaks[:, 0].max() <= MOST_MB


def play(preset):
    size = choose_quality("low").window
    with (
        tempfile.TemporaryDirectory() as folder,
        hw.World(preset) as world,
        Offscreen(world, size, "low") as screen,
    ):
        game = Game(world, screen, folder)
        sound = level(f"{preset}, an hour's walk", game.walk(SECONDS))
        sound &= level(f"{preset}, teleports", game.teleport(TELEPORTS))
    print(f"| {preset}, both | memory at its peak, between readings too | {peak_memory():.0f} MB | |")
    return sound


def reopen():
    return level(f"{WORLDS} worlds", opened(WORLDS))


def opened(count):
    for seed in range(count):
        with hw.World(("island", "valley", "park")[seed % 3], seed=seed) as world:
            with Offscreen(world, (160, 90), "low") as screen:
                screen.through(player_of(world, screen.renderer.quality))
                held = gpu_megabytes()
            del screen
        gc.collect()
        yield memory(), held, 0, threading.active_count(), 0


def cross(preset, times, view):
    """On `times` the area: the plan's size, the memory once open, and the most that a 6 km flight adds."""
    rivers = {"count": 32 * times, "tributaries": 80 * times, "lakes": 24 * times}
    keys = {"rivers": rivers} if preset == "continent" else {}
    with hw.World(hw.Recipe(preset, cells=round(7000 * times**0.5), **keys)) as world:
        with tempfile.TemporaryDirectory() as folder:
            world.save(Path(folder, "plan.hws"))
            plan, opened = Path(folder, "plan.hws").stat().st_size / 1e6, memory()
        place, most = hw.Transform(), 0.0
        world.spawn(place, hw.Viewer(distance=view))
        for x in range(-3000, 3000, 50):
            place.position = x, world.terrain.sample(x, 0).height, 0
            world.settle()
            most = max(most, memory())
    return plan, opened, most - opened


def apart(function, *arguments):
    """In a new process, so that what came before does not count."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(watched, (function, *arguments))


def watched(function, *arguments):
    with event.install_recorder("numba:compile") as compiled, heap_trimmed():  # as `hw.run` does
        result = function(*arguments)
    if compiled.buffer:
        print(f"{function.__name__} compiled a kernel, so its memory includes the compiler's")
    sys.stdout.flush()
    return result


def widen(preset, view):
    small, large = (apart(cross, preset, times, view) for times in (1, 10))
    limits = {"its plan, saved": 10, "once open": np.inf, "more, to walk in": 1.1}
    title, sound = f"{preset}, ten times the area, seeing {view / 1000:g} km", True
    for (name, limit), one, ten in zip(limits.items(), small, large, strict=True):
        verdict = "" if ten <= limit * one else f", OVER {limit}"
        print(f"| {title} | {name} | {one:.1f} MB, then {ten:.1f} | {ten / one:.2f} ×{verdict} |")
        sound &= not verdict
    return sound


if __name__ == "__main__":
    compile_all()  # the compiler would take 100 to 300 MB
    presets = sys.argv[1:] or PRESETS
    results = [*(apart(play, preset) for preset in presets), apart(reopen)]
    bounded = ["continent", "watershed"] if "watershed" in presets else ["continent"]
    results += [widen(preset, view) for preset in bounded for view in VIEWS]
    sys.exit(not all(results))
