"""Redraw the pictures in docs/images."""

import runpy
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

import headwater as hw
from headwater.cli import app
from headwater.render.offscreen import Offscreen
from headwater.world.maps.chart import draw_chart
from headwater.world.runtime.files import write_picture
from interop import godot_runs

IMAGES = Path(__file__).parent / "images"
HAMLET, RIVER_SEED = 2, 5
PICTURES = {
    "watershed": "shot watershed --seed 1 --size 1600x800",
    "endless": "shot endless --at 9000 9000 --look 6000 2000 --height 400 --pitch -7 --size 1400x700",
    "endless-map": "map endless --region -50000 -50000 50000 50000 --size 1100",
    "continent": "shot --at -2531 2003 --look -2160 1779 --height 2.3 --pitch 2 --time 16:20 --size 1600x800",
    "woods": "shot --at -2342 -1991 --look -1854 -1840 --height 2.6 --pitch 1 --size 1200x600",
    "evening": "shot --at -2900 2100 --look -2160 1500 --height 40 --pitch -4 --time 17:15 --size 1200x600",
    "valley": "shot valley --at 46 372 --look -110 200 --height 4.5 --pitch 6 --time 16:10 --size 1400x700",
    "island": "shot island --at -46 152 --look -22 10 --height 42 --time 16:00 --size 1400x700",
    "arches": "shot arches --at 8 26 --look -52 10 --height 3 --pitch 7 --time 9:30 --size 1400x700",
    "park": "shot park --at -200 -100 --look 200 100 --height 14 --pitch 0 --size 1400x700",
    "tuscany": "shot tuscany --at -640 -1130 --look -620 -1260 --height 30 --pitch -8 --size 1400x700",
    "wilds": "shot wilds --height 70 --pitch -8 --size 900x400",
    "blank": "shot blank --height 12 --pitch -3 --size 900x240",
    "map": "map --size 1000",
    "biomes": "map --layer biome --size 900",
}


def chart(recipe, size):
    with hw.World(recipe) as world:
        return draw_chart(world.terrain, world.terrain.bounds, size)[0]


write_picture(IMAGES / "forms.jpg", np.hstack([chart(hw.Recipe("watershed", seed=n), 360) for n in range(5)]))
HILL = {"cells": 2500, "fields": {"height": "700 * smoothstep(length(x, z) + 500 * fbm(2000), 2100, 0) - 10"}}
ERODED = {"erosion": {"hardness": "0.5 + 0.8 * fbm(900)"}, "rivers": {"count": "all", "tributaries": 30}}
before_and_after = [chart(hw.Recipe("wilds", **HILL, **keys), 600) for keys in ({}, ERODED)]
write_picture(IMAGES / "erosion.jpg", np.hstack(before_and_after))


def contact_sheet(name, frames):
    write_picture(IMAGES / f"{name}.jpg", np.vstack([np.hstack(frames[n : n + 3]) for n in range(0, 12, 3)]))


def first_frame(seed):
    with hw.World("watershed", seed=seed) as world, Offscreen(world, (520, 292), "medium") as camera:
        eye, (sin, cos) = (
            np.add(world.terrain.start, (0, 1.65, 0)),
            hw.geometry.sin_cos(world.terrain.start_yaw),
        )
        return camera.shoot(eye, eye + np.array([-sin, 0.05, -cos])).copy()


def river_frames():
    with hw.World("watershed", seed=RIVER_SEED) as world, Offscreen(world, (520, 292), "medium") as camera:
        falling = (
            river for _, river in world.query(hw.River) if river.main and (river.falls[:, 3] > 6).any()
        )
        river = max(falling, key=lambda river: river.length)
        course, width, world.resource(hw.TimeOfDay).hour = river.course, river.width, 12.5
        stations = (np.linspace(1, 0.2, 10) ** 2.4 * (len(course) - 1)).astype(int).tolist()
        highest_fall = max(river.falls, key=lambda fall: fall[3])[:3]
        stations += [np.linalg.norm(course - highest_fall, axis=1).argmin() + 7, 4]
        for at in sorted(stations, reverse=True):
            ahead = course[max(at - 7 - int(width[at] / 2), 0)] + (0, 0.5, 0)
            yield camera.shoot(course[at] + (0, 1.1 + width[at] / 5, 0), ahead).copy()


contact_sheet("first-frames", [first_frame(seed) for seed in range(12)])
contact_sheet("river", list(river_frames()))

for name, command in PICTURES.items():
    app([*command.split(), "-o", str(IMAGES / f"{name}.jpg")], standalone_mode=False)


def photograph(world, **_):
    with Offscreen(world, (1200, 600)) as camera:
        write_picture(IMAGES / "noise.jpg", camera.shoot((150, 95, 290), (0, 50, 0)))


with mock.patch("headwater.run", photograph):
    runpy.run_path(IMAGES.parents[1] / "examples/unfiltered_noise.py")

with hw.World() as world, Offscreen(world, (1400, 640)) as camera:
    x, y, z = middle = [town for _, town in world.query(hw.Settlement)][HAMLET].position
    ways = np.vstack([road.course for _, road in world.query(hw.Road)]) - middle
    lane = ways[np.abs(np.linalg.norm(ways, axis=1) - 36).argmin()] * (1, 0, 1)
    world.spawn(hw.Transform(middle + 2 * lane), hw.Walker())
    world.tick(20)
    eyes = {
        "hamlet": (62, 58, 88),
        "lane": lane + np.array([0, 1.9, 0]),
        "square": lane / 3 + np.array([0, 2.2, 0]),
    }
    for name, eye in eyes.items():
        write_picture(IMAGES / f"{name}.jpg", camera.shoot(np.add(middle, eye), (x, y + 2.5, z)))

KIT = {  # how far off to stand, and how high to look
    "arch": (34, 9),
    "pillar": (27, 9),
    "sea_stack": (48, 16),
    "overhang": (26, 5),
    "cave_mouth": (32, 5),
    "floating_rock": (36, 18),
    "house": (13, 3),
    "bridge": (19, 0),
    "great_tree": (38, 12),
}
shapes = [hw.shapes.Landmark(name, (400 * n, 0), yaw=195) for n, name in enumerate(KIT)]
shapes += [hw.shapes.River([(2700, 27), (2900, -27)])]
bare = {f"tree.{name}": {"density": 0} for name in ("oak", "birch", "pine", "cypress")}
with (
    hw.World(hw.Recipe("wilds", fields={"height": 5}, scatter=bare, shapes=shapes)) as world,
    Offscreen(world, (480, 320)) as camera,
):
    shots = [
        camera.shoot((400 * n - 0.5 * away, 8.5, 0.9 * away), (400 * n, 5 + up, 0)).copy()
        for n, (away, up) in enumerate(KIT.values())
    ]
write_picture(IMAGES / "kit.jpg", np.vstack([np.hstack(shots[row : row + 3]) for row in (0, 3, 6)]))

EXAMPLES = IMAGES.parents[1] / "examples"
workshop = runpy.run_path(EXAMPLES / "workshop.py")["plugin"]
with (
    hw.World(plugins=[workshop], assets=EXAMPLES / "workshop_assets") as world,
    Offscreen(world, (1200, 600)) as camera,
):
    world.resource(hw.Input).press("forward")
    world.tick(1.2)
    hero, view = next(world.query(hw.Camera))
    world.add(hero, hw.Viewer(cell_pixels=7))
    world.resource(hw.TimeOfDay).hour, view.yaw, view.pitch, view.distance = 18.25, 140, -4, 3.4
    write_picture(IMAGES / "workshop.jpg", camera.through(hero))

if godot_runs.GODOT:
    with hw.World("watershed") as world, tempfile.TemporaryDirectory() as folder:
        region, (_, y, _) = godot_runs.square_kilometre(world)
        hw.export(world, folder, region, format="godot-project")
        godot_runs.ask(
            folder, "pictures", "forward_plus", views=[[(52, y + 15, 62), (0, y + 6, 0)]], size=(1400, 700)
        )
        write_picture(IMAGES / "godot.jpg", np.array(Image.open(Path(folder, "view0.png")).convert("RGB")))
