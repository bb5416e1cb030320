"""From starting Python to the window and the first frame, beside the last release. It needs a display."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.releases import ROOT, last_release
from headwater.world.runtime.compile_cache import user_cache

OURS = """
import json, sys, time, headwater as hw
from headwater.render.loading import LoadingScreen

shown, refresh = [], LoadingScreen._refresh
LoadingScreen._refresh = lambda screen: (refresh(screen), shown.append(time.time()))

def make():
    from headwater.render.context import gl
    from headwater.render.window import GameWindow

    def stop(window, between_frames):
        gl.glFinish()
        print(json.dumps([time.time(), shown[0]]))

    GameWindow.run = stop
    return hw.World.load(sys.argv[1]) if sys.argv[1].endswith(".hws") else hw.World(sys.argv[1])

hw.run(make, tools=True)
"""
RELEASED = """
import json, sys, time, headwater as hw
from headwater.cli.progress import compile_progress
from headwater.render.context import gl
from headwater.render.window import GameWindow
from headwater.world.collector import sparing_the_old

with compile_progress(), hw.World(sys.argv[1]) as world, sparing_the_old():
    window = GameWindow(world, "Headwater", True, None, None)
    window.prepare()
    window.frame(1 / 60)
    gl.glFinish()
    print(json.dumps([time.time()] * 2))
"""


def starting():
    import headwater as hw
    from headwater.render.context import HEADLESS

    if HEADLESS:
        yield "starting", "not measured, since there is no display: use xvfb-run", ""
        return
    with tempfile.TemporaryDirectory() as folder, last_release() as released:

        def launch(world, cache, code=OURS):
            """The seconds to the first frame, and to the window. It has bytecode, as when installed."""
            environment = os.environ | {
                "HEADWATER_CACHE": str(Path(folder, cache)),
                "PYTHONPATH": str(ROOT if code is OURS else released),
                "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")),
                "PYTHONDONTWRITEBYTECODE": "",
            }
            started, command = time.time(), [sys.executable, "-P", "-c", code, world]
            printed = subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL)
            return [each - started for each in json.loads(printed)]

        with hw.World("watershed") as world:
            world.save(saved := str(Path(folder, "watershed.hws")))
        launch("watershed", user_cache().parent.absolute())  # which writes the bytecode
        old, new = launch("continent", "old", RELEASED), launch("continent", "new")
        eroded = launch("watershed", "eroded")
        runs = [
            ("continent", "old", RELEASED),
            ("continent", "new"),
            ("watershed", "eroded"),
            (saved, "eroded"),
        ]
        warm = [min(each) for each in zip(*([launch(*run) for run in runs] for _ in range(3)), strict=True)]
    yield "the window opens", f"{warm[2][1]:.1f} s; on a first run, {eroded[1]:.1f} s", "1 s"
    ratio = (new[0] - warm[1][0]) / (old[0] - warm[0][0])
    result = f"{new[0]:.0f} s, against {old[0]:.0f}; compiling takes {ratio:.2f} times the last release's"
    yield "first frame of `continent`, on a first run", result, "0.5 times"
    yield "the same of `watershed`", f"{eroded[0]:.0f} s", ""
    for name, (seconds, _) in zip(
        ("`continent`", "`watershed`", "`watershed`, saved"), warm[1:], strict=True
    ):
        result = f"{seconds:.1f} s, {seconds / warm[0][0]:.2f} times the last release's `continent`"
        yield f"first frame of {name}, once compiled", result, "0.67 times" * (name == "`watershed`")
