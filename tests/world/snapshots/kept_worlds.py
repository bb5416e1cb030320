"""Worlds that are stored for good, and what is seen in each.

`python -m tests.world.snapshots.kept_worlds` stores those of the current format. It replaces none.
"""

import hashlib
import json
from pathlib import Path

import numpy as np

import headwater as hw
from headwater.world.recipes.settings import Settings
from headwater.world.snapshots.container import FORMAT_VERSION
from tests.world.snapshots import busy_game

FOLDER = Path(__file__).parent


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(each).tobytes() for each in arrays)).hexdigest()[:16]


def seen_in(world, x, z):
    """Only through the public API, and as plain JSON."""
    terrain, reach = world.terrain, min(0.45 * (world.terrain.bounds or [0, 0, 9000])[2] * 2, 5000)
    far, near = np.mgrid[-1:1:12j, -1:1:12j] * reach, np.mgrid[-40:40:60j, -40:40:60j]
    points = np.hstack([far.reshape(2, -1), near.reshape(2, -1) + np.array([[x], [z]])])
    ground, props = terrain.sample(*points), terrain.instances((x - 40, z - 40, x + 40, z + 40))
    places = {
        hw.Transform: lambda each: [*each.position, *each.rotation],
        hw.Footprint: lambda each: [*each.position, each.yaw, each.mesh, each.name],
        hw.River: lambda each: [*each.course[0], *each.course[-1]],
        hw.Lake: lambda each: [each.level],
        hw.Road: lambda each: [each.name, *each.course[-1]],
        hw.Settlement: lambda each: [each.name, *each.position],
        hw.Crowd: lambda each: [each.count, digest(each.positions)],
        busy_game.Sheep: lambda each: [each.follows, *each.wool, each.memory.mood.name, each.memory.places],
    }
    seen = {
        "heights": digest(ground.height),
        "some heights": np.nan_to_num(ground.height[::240]).tolist(),
        "water": digest(ground.water_depth),
        "layers": digest(ground.layer.astype("S16")),
        "props": {rule: digest(np.sort(each.ids)) for rule, each in props.items() if len(each)},
        "time": world.time,
        "diary": digest(np.array(world.resource(busy_game.Diary).lines, "S")),
        "removed": world.removed_props,
    }
    for kind, describe in places.items():
        rows = [[entity, *describe(each)] for entity, each in world.query(kind)]
        seen[kind.__name__] = [len(rows), digest(np.array(json.dumps(rows), "S"))]
    return seen


def build_in(world, x, z):
    square = np.array([(-6, -6), (6, -6), (6, 6), (-6, 6)])
    height = float(world.terrain.sample(x + 20, z).height)
    world.edit(hw.shapes.Plateau(square + np.array([x + 20, z]), height=height + 3, falloff=2))
    world.edit(hw.shapes.Landmark("house", position=(x + 20, z), name="Old Émile's"))
    world.edit(hw.shapes.Road([(x - 30, z + 20), (x + 5, z + 25)], width=3, name="drive"))
    with world.stroke():
        for brush in (hw.brushes.Raise, hw.brushes.Smooth, hw.brushes.Paint):
            world.edit(brush((x - 15, z - 15), radius=8))
    if (density := world.terrain.parts[Settings].density) and not density.smooth:
        world.edit(hw.shapes.Sphere((x, height, z - 25), radius=5))
    world.edit(hw.brushes.Lower((x + 10, z - 20), amount=2))
    world.undo()
    props = world.terrain.instances((x - 40, z - 40, x + 40, z + 40))
    for rule in (rule for rule in props if rule.startswith(("tree.", "rock")) and len(props[rule])):
        world.remove_prop(int(props[rule].ids[0]))


def story_of(world, x, z):
    """As it is, with one more step of its history, and with none."""
    story = [seen_in(world, x, z)]
    world.redo()
    story.append(seen_in(world, x, z)["heights"])
    while world.undo():
        pass
    return [*story, seen_in(world, x, z)["heights"]]


if __name__ == "__main__":
    with hw.World("blank") as blank:
        names = list(blank.registry.presets)
    for name in names:
        if not (path := FOLDER / f"format-{FORMAT_VERSION}/{name}.hws").exists():
            with hw.World(name, plugins=[busy_game.plugin], workers=0) as world:
                x, _, z = world.terrain.start
                build_in(world, x, z)
                busy_game.play(world, 90)
                world.save(path)
                text = json.dumps({"at": [x, z], "story": story_of(world, x, z)}, indent=1)
                path.with_suffix(".json").write_text(text + "\n")
