"""What an edit costs, and what the island's overview submits."""

import time

import numpy as np

import headwater as hw

SCALE = 10**0.5
SPOTS = np.random.default_rng(0).uniform((20, 20), (45, 40), (40, 2)).tolist()


def island(larger):
    """The larger one is the same island with ten times the area."""
    fields = {"out": f"length(x / {92 * SCALE}, z / {76 * SCALE})"} if larger else {}
    return hw.World(
        hw.Recipe("island", cells=round(160 * SCALE) if larger else 160, fields=fields), workers=0
    )


def edit_times(world, spot):
    """Seconds to make an edit; then to sample it, which rebuilds its ground; then to replant and stream."""
    marks = [time.perf_counter()]
    world.edit(hw.brushes.Raise(spot, 4, 0.1))
    marks.append(time.perf_counter())
    world.terrain.sample(*np.add(spot, [(-4, -4), (4, 4), (-4, 4), (4, -4)]).T)
    marks.append(time.perf_counter())
    world.settle()
    return np.diff([*marks, time.perf_counter()])


def edits():
    worlds = {
        "the island": island(False),
        "ten times the area": island(True),
        "after 5,000 others": island(False),
    }
    for x, z in np.random.default_rng(1).uniform((-90, -70), (-30, 70), (5000, 2)).tolist():
        worlds["after 5,000 others"].edit(hw.brushes.Raise((x, z), 4, 0.01))
    for world in worlds.values():
        world.spawn(hw.Transform(world.terrain.start), hw.Viewer())
        world.settle()
    times = np.array([[edit_times(world, spot) for world in worlds.values()] for spot in SPOTS]) * 1000
    for (name, world), each in zip(worlds.items(), times.transpose(1, 0, 2), strict=True):
        call, ground, whole = np.median(np.cumsum(each, axis=1), axis=0)
        yield (
            f"an edit: {name}",
            f"{call:.1f} ms; {ground:.1f} with its ground; {whole:.0f} with its plants",
            "30 ms",
        )
        world.close()


def overview():
    from headwater.render import offscreen

    with hw.World("island") as world, offscreen.Offscreen(world, (1280, 900)) as screen:
        blades = len(world.terrain.instances(world.terrain.bounds)["grass"])
        views = {"overview": offscreen.overview(world.terrain), "from 45 m up": ((20, 45, 85), (0, 5, 0))}
        for name, view in views.items():
            screen.shoot(*view)
            yield (
                f"the island: {name}",
                f"{screen.renderer.tally.blades:,} of {blades:,} blades submitted",
                "5%",
            )
