"""Replace a built-in system: choose detail by plain distance, in the place of size on screen."""

import math
from collections import Counter

import headwater as hw

RING = 90.0  # metres; each level of detail reaches twice as far as the one before


def ring_lod(world: hw.World, dt: float) -> None:
    eyes = [transform.position[::2].tolist() for _, transform, _ in world.query(hw.Transform, hw.Viewer)]
    for _, chunk, _ in world.query(hw.Chunk, hw.Surface):  # only a chunk that is built can be split
        x0, z0, x1, z1 = chunk.region
        gaps = (math.hypot(max(x0 - x, x - x1, 0), max(z0 - z, z - z1, 0)) for x, z in eyes)
        chunk.split = chunk.level > 0 and min(gaps, default=math.inf) < RING * 2 ** (chunk.level - 1)


def plugin(app: hw.Registry) -> None:
    app.replace_system("lod", ring_lod)


if __name__ == "__main__":
    with hw.World("continent", plugins=[plugin]) as world:
        world.spawn(hw.Transform(world.terrain.start), hw.Viewer(plants=0))
        world.settle()
        levels = Counter(chunk.level for _, chunk in world.query(hw.Chunk) if chunk.shown)
        print("Chunks shown at each level:", sorted(levels.items()))
