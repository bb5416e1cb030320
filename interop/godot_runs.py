"""Run Godot on an export. It is the program in GODOT, or else `godot` on the PATH."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import headwater as hw

GODOT = shutil.which(os.environ.get("GODOT", "godot"))
RENDERERS = "gl_compatibility", "forward_plus"
_COMPLAINT = re.compile(r"^.*(?:ERROR|WARNING)(?!.*V-Sync).*$", re.MULTILINE)  # a virtual screen has none


def godot(folder, *arguments, renderer=None):
    """Return what it prints. Any error or warning is a failure."""
    line = [GODOT, "--path", folder, "--audio-driver", "Dummy", *arguments]
    line += ["--rendering-method", renderer] if renderer else ["--headless"]
    if renderer and sys.platform == "linux" and "DISPLAY" not in os.environ:
        line = ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24", *line]
    done = subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900)
    assert not done.returncode and not _COMPLAINT.search(done.stdout), done.stdout[:3000]
    return done.stdout


def ask(folder, task, renderer=None, **job):
    """Run a function of in_godot.gd, and return its answer."""
    Path(folder, "job.json").write_text(json.dumps({"task": task, **job}, default=np.ndarray.tolist))
    script, size = Path(__file__).with_name("in_godot.gd").absolute(), job.get("size", (640, 360))
    arguments = "--fixed-fps", "60", "--resolution", "{}x{}".format(*size), "--script", script
    return json.loads(godot(folder, *arguments, renderer=renderer).rpartition("ANSWER")[2].splitlines()[0])


def square_kilometre(world):
    """Return the region round the world's first hamlet, and its middle."""
    x, y, z = np.round(world.terrain.marks(hw.Settlement)[0].position)
    return (x - 500, z - 500, x + 500, z + 500), np.array([x, y, z])
