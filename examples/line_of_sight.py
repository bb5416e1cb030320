"""Ask the terrain questions, with no window and no streaming: how much can be seen from the start?"""

import numpy as np

import headwater as hw

with hw.World("continent") as world:
    terrain = world.terrain
    eye = np.add(terrain.start, (0, 1.65, 0))

    x, z = np.meshgrid(eye[0] + np.linspace(-300, 300, 40), eye[2] + np.linspace(-300, 300, 40))
    heads = np.stack([x, terrain.sample(x, z).height + 1.65, z], axis=-1)

    hit = terrain.raycast(eye, heads - eye)
    seen = hit.distance > np.linalg.norm(heads - eye, axis=-1)
    print(f"Someone standing within 300 m is seen from the start {seen.mean():.0%} of the time.")
