import pytest

import headwater as hw

s = hw.shapes
NASTY = 'Mill "A"\\ \n[node]/$col é_col'
REGION = (-60, -50, 60, 70)


@pytest.fixture
def village(make_world):
    shapes = [
        s.River([(-200, -20), (200, -30)], width=8, depth=3),
        s.Road([(0, -90), (0, 90)], name=NASTY),
        s.Landmark("bridge", (0, -25), scale=1.1),
        s.Landmark("house", (20, 20), yaw=30, name=NASTY),
        s.Lake([(-50, 30), (-20, 30), (-20, 60), (-50, 60)], falloff=4),
        s.Settlement((0, 10), name=NASTY),
    ]
    return make_world(9, base="wilds", fields={"grove": 0.4}, shapes=shapes, seed=NASTY)
