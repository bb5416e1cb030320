"""Export each preset, and have Blender check it. The first argument is a Python that has `bpy`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import headwater as hw

HERE = Path(__file__).parent
REACH = 200
VIEWS = {"continent": (60, 45, 85), "arches": (-10, 12, 30)}  # the eye, from the region's middle


def export(name, folder):
    with hw.World(name) as world:
        towns, terrain = [town.position for _, town in world.query(hw.Settlement)], world.terrain
        x, y, z = towns[0] if towns else (0, 0, 0) if name == "island" else terrain.start
        reach = 60 if name == "island" else REACH
        region = x - reach, z - reach, x + reach, z + reach
        hw.export(world, folder / f"{name}.glb", region)
        points, props = np.random.default_rng(0).uniform(-reach, reach, (500, 2)), terrain.instances(region)
        return {
            "file": str(folder / f"{name}.glb"),
            "rays": np.column_stack([points, terrain.sample(*(points + np.array([x, z])).T).height]).tolist(),
            "props": {rule: len(props[rule]) for rule in props if rule.startswith(("tree.", "rock", "bush"))},
            "view": [np.add(VIEWS[name], (0, y, 0)).tolist(), [-50 * (name == "arches"), y + 6, 0]]
            if name in VIEWS
            else None,
            "picture": str(HERE.parent / f"blender-{name}.png"),
        }


with tempfile.TemporaryDirectory() as folder:
    names = sys.argv[2:] or ["continent", "valley", "island", "arches", "park", "tuscany"]
    jobs = json.dumps([export(name, Path(folder)) for name in names])
    sys.exit(subprocess.run([sys.argv[1], HERE / "in_blender.py"], input=jobs, text=True).returncode)
