"""Jolt's character controller on a mesh that `entities.py` has saved. It needs Python 3.13 and `culverin`."""

import json
import sys
import time

import culverin
import numpy as np

STEP, HALF_HEIGHT = 1 / 60, 0.9

saved, physics = np.load(sys.argv[1]), culverin.PhysicsWorld()
vertices, indices = saved["vertices"].astype(np.float32), saved["indices"].astype(np.uint32)
physics.create_mesh_body((0, 0, 0), (0, 0, 0, 1), vertices.tobytes(), indices.tobytes())
physics.step(STEP)
starts = saved["starts"] + (0, HALF_HEIGHT + 0.1, 0)
characters = [physics.create_character(tuple(at), 2 * HALF_HEIGHT, 0.35) for at in starts.tolist()]
velocities = [(x, -2.0, z) for x, z in saved["moves"].tolist()]
for _ in range(2):  # the first round settles them
    started = time.perf_counter()
    for _ in range(60):
        for character, velocity in zip(characters, velocities, strict=True):
            character.move(velocity, STEP)
    seconds = (time.perf_counter() - started) / 60 / len(characters)
grounded = np.mean([character.is_grounded() for character in characters])
print(json.dumps({"seconds": seconds, "grounded": grounded}))
