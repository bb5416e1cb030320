"""Export each preset, and have Godot check it. Pictures go to godot-PRESET.png, beside Headwater's own."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import headwater as hw
from headwater.render.offscreen import Offscreen
from interop.godot_runs import GODOT, RENDERERS, ask, godot, square_kilometre

EYES = {
    "watershed": (30, 2, 32),
    "island": (-46, 6, 100),
    "arches": (58, 3, 16),
}  # from the middle, and the ground
MOST_COLOUR_ERROR = 0.08


def region_of(name, world):
    if name == "watershed":
        return square_kilometre(world)
    x, z = (-50, 10) if name == "arches" else (0, 0)
    return tuple(np.clip(world.terrain.bounds, -200, 200)), np.array(
        [x, world.terrain.sample(x, z).height, z]
    )


def views_of(name, world, middle, origin):
    near = middle + EYES[name]
    near[1] = max(world.terrain.sample(*near[::2]).height, world.terrain.sea_level) + EYES[name][1]
    return (
        np.array(
            [(near, np.add(middle, (0, 3, 0))), (np.add(middle, (90, 70, 120)), np.add(middle, (0, 20, 0)))]
        )
        - origin
    )


def explore(world, folder, region, origin, job):
    rays = np.random.default_rng(0).uniform(region[:2], region[2:], (1000, 2))
    found = ask(folder, "explore", rays=rays - origin[::2], walk=200, **job)
    error = np.abs(np.array(found["heights"], float) - world.terrain.sample(*rays.T).height).max()
    trail = np.array(found["trail"]) + origin
    under = world.terrain.raycast(np.add(trail, (0, 0.5, 0)), (0, -1, 0), 6).distance
    print(f"  rays within {error * 1000:.2f} mm; a trunk stops one {found['trunk']} m from its middle")
    print(f"  walked {found['walked']:.0f} m, at most {under.max() - 0.5:.2f} m over the ground")
    print(
        f"  {found['polygons']} polygons; a path of {found['length']:.0f} m ends {found['short']:.2f} m short"
    )
    assert error < 0.001 and found["trunk"] and found["short"] < 0.1
    assert found["walked"] >= 200 and np.isfinite(under).all()


def compare_pictures(name, world, folder, views, origin):
    with Offscreen(world, (640, 360)) as camera:
        columns = [np.vstack([camera.shoot(*view + origin)[..., :3].copy() for view in views])]
    for renderer in RENDERERS:
        ask(folder, "pictures", renderer, views=views)
        columns.append(
            np.vstack([Image.open(folder / f"view{n}.png").convert("RGB") for n in range(len(views))])
        )
    Image.fromarray(np.hstack(columns)).save(f"godot-{name}.png")
    own, *others = (np.array(Image.fromarray(each).reduce(40)) / 255 for each in columns)
    errors = [np.abs(each - own).mean() for each in others]
    print("  colours differ by", " and ".join(f"{each:.1%}" for each in errors))
    assert max(errors) < MOST_COLOUR_ERROR


def finish_and_export_again(name, shapes, folder, region, origin, job):
    job = job | {
        "house": "landmarks/" + re.search(r'name="(house Mine.*?)"', (folder / "world.tscn").read_text())[1]
    }
    before = ask(folder, "inspect", **job)
    hidden = ask(folder, "finish", **job)["id"]
    added = {"kind": "landmark", "mesh": "chapel", "position": (region[0] + 20, region[1] + 20)}
    with hw.World(hw.Recipe(name, more_shapes=[added, *shapes])) as world:
        hw.export(world, folder, region, format="godot-project", force=True)
    after, halved = (ask(folder, "inspect", renderer, **job) for renderer in (None, RENDERERS[0]))
    assert np.allclose(np.subtract(after["house"], before["house"]), (3, 0.5, 0), atol=0.001)
    assert after["hidden"] == halved["hidden"] == [hidden] and not (before["hidden"] or after["trunk"])
    assert before["solid"] and not after["solid"]
    assert abs(int(hidden)) > 2**16 and after["custom"] == halved["custom"]
    print(f"  the house stays moved, and the tree {hidden} hidden; 16 bits lose nothing")


def check(name, folder):
    with hw.World(name) as world:
        region, middle = region_of(name, world)
        site = hw.find_sites(world, 1, region=region)[0].position
    shapes = [{"kind": "landmark", "mesh": "house", "name": "Mine", "position": site[::2]}]
    with hw.World(hw.Recipe(name, more_shapes=shapes)) as world:
        hw.export(world, folder, region, format="godot-project")
        godot(folder, "--import")
        origin, props = (
            np.array([region[0] + region[2], 0, region[1] + region[3]]) / 2,
            world.terrain.instances(region),
        )
        trees = np.concatenate([props[rule].positions for rule in props if rule.startswith("tree.")])
        job = {
            "tree": trees[np.linalg.norm(trees - middle, axis=1).argmin()] - origin,
            "top": middle[1] + 900,
        }
        explore(world, folder, region, origin, job)
        compare_pictures(name, world, folder, views_of(name, world, middle, origin), origin)
    finish_and_export_again(name, shapes, folder, region, origin, job)


def check_bake(folder):
    with hw.World("island") as world:
        hw.bake(world, folder, format="godot", tile_size=32)
        places = np.array([(x, world.terrain.sample(x, z).height, z) for x, z in ((-50, 30), (45, -35))])
    godot(folder, "--import")
    first, second = visits = ask(folder, "stream", places=places, distance=10, top=300)
    assert all(each["stands"] for each in visits) and set(first["tiles"]) - set(second["tiles"]), visits
    assert np.allclose([each["height"] for each in visits], places[:, 1], atol=0.001)
    print(f"  streams {first['tiles']}, and then {second['tiles']}")


if not GODOT:
    sys.exit("Godot was not found: put `godot` on the PATH, or its path in GODOT.")
for name in sys.argv[1:] or [*EYES, "bake"]:
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        check_bake(Path(temporary)) if name == "bake" else check(name, Path(temporary))
