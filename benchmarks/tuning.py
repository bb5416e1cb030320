"""What the shortcut into numba, and the tuning of the process, gain. Every run is a new process."""

import subprocess
import sys

OPENING = """
import time
import headwater.world.runtime.numba_internals as internals
assert internals.IS_TESTED_VERSION, 'this numba gets no shortcut'
internals.IS_TESTED_VERSION = ENABLED
import headwater as hw
with hw.World("valley", workers=0) as world:
    world.terrain.mesh((0, 0, 64, 64))
print(time.process_time())
"""
PLAYING = """
import contextlib, gc, tempfile, time, numpy as np, psutil
import headwater as hw
from headwater.render.process_tuning import collect_frozen_too, gc_frozen, heap_trimmed

with hw.World() as world, contextlib.ExitStack() as stack:
    for tuning in (gc_frozen, heap_trimmed) if ENABLED else ():
        stack.enter_context(tuning())
    started = time.process_time()
    gc.collect()
    collecting, sizes = time.process_time() - started, []
    viewer = world.spawn(hw.Transform(), hw.Viewer())
    file = stack.enter_context(tempfile.TemporaryDirectory()) + "/a.hws"
    for turn, (x, z) in enumerate(np.random.default_rng(0).uniform(-4000, 4000, (16, 2))):
        world.get(viewer, hw.Transform).position = x, world.terrain.sample(x, z).height, z
        world.settle()
        sizes.append(psutil.Process().memory_info().rss)
        if turn % 4 == 3:
            world.save(file)
            world.restore(file)
            if ENABLED:
                collect_frozen_too()  # as the window does
print(collecting * 1000, max(sizes) / 1e6)
"""


def _run(code, on):
    command = [sys.executable, "-c", code.replace("ENABLED", str(on))]
    return [float(word) for word in subprocess.check_output(command).split()]


def loading():
    times = [[_run(OPENING, on)[0] for on in (True, False)] for _ in range(8)]
    result = "{:.2f} s if kernels load without the compiler, and {:.2f} with it"
    yield "CPU time to open `valley`", result.format(*map(min, zip(*times, strict=True))), ""


def tuning():
    pause, memory = zip(_run(PLAYING, True), _run(PLAYING, False), strict=True)
    yield "a full garbage collection", "{:.0f} ms with the tuning, {:.0f} without".format(*pause), ""
    yield "peak memory over 16 teleports and 4 loads", "{:.0f} MB with it, {:.0f} without".format(*memory), ""
