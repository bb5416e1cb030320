"""Send the real walker along waypoints."""

import numpy as np

import headwater as hw


def length(way):
    return np.linalg.norm(np.diff(way[:, ::2], axis=0), axis=1).sum()


def follow(world, way, walker=None):
    """It must arrive in good time, and never swim."""
    walker = walker or hw.Walker()
    entity = world.spawn(hw.Transform(way[0]), walker, hw.Route(way, speed=9.0))
    for _ in range(int(10 * (2 + length(way) / 6))):
        world.tick(0.1)
        assert not walker.swimming
        if not world.has(entity, hw.Route):
            break
    end = world.get(entity, hw.Transform).position
    world.despawn(entity)
    assert np.linalg.norm(end - way[-1]) < 1, f"it stopped at {end}"
