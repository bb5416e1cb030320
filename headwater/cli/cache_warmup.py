"""Warm the compile cache on a first run, from a second process.

It compiles the kernels of play while the first compiles those of planning. They share only the cache, so
nothing depends on which is first.
"""

import os
import subprocess
import sys
from pathlib import Path


def start_helper() -> "subprocess.Popen[bytes] | None":
    """Start the warming process, unless there is no core to spare or the kernels are already cached."""
    from headwater.world.runtime.compile_cache import has_compiled
    from headwater.world.terrain.paint import mesh_kernels

    if (os.cpu_count() or 1) < 2 or getattr(sys, "frozen", False) or has_compiled(mesh_kernels.__name__):
        return None
    quiet, home = subprocess.DEVNULL, str(Path(__file__).parents[2])
    code = f"import sys; sys.path[0] = {home!r}; from {__name__} import warm_cache; warm_cache()"
    try:
        return subprocess.Popen([sys.executable, "-c", code], stdin=quiet, stdout=quiet, stderr=quiet)
    except OSError:
        return None


def warm_cache() -> None:
    """Play a tiny world for a tick, which compiles the kernels of play."""
    import headwater as hw

    crowd = hw.shapes.Crowd([(0, 0), (10, 0)], 2)
    with hw.World(hw.Recipe("blank", cells=64, fields={"plants": 1}, shapes=[crowd]), workers=0) as world:
        world.spawn(hw.Transform(world.terrain.start), hw.Walker(move=(1, 0)), hw.Viewer(), hw.Camera())
        world.tick()
        world.settle()
