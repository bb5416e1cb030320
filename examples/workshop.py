"""A whole game. Fell trees with E or a click, carry the wood to level ground by a river, and build with B.

Q saves and quits. Run it again to carry on.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import headwater as hw

SAVE = Path("workshop.hws")
WALL, TIMBER, ROOF = "#d9c9a3", "#6b4a2f", "#8a4632"


@dataclass
class Rules:
    """A recipe can change these under [settings.workshop]."""

    blows: int = 3  # to fell a tree
    logs: int = 4  # for a workshop


@dataclass
class Woodcutter:
    logs: int = 0
    tree: int = -1  # the one being felled
    blows: int = 0


@dataclass
class Workshop:
    built_at: float


def begin(world: hw.World, dt: float) -> None:
    if any(not started.loaded for started in world.events(hw.Started)):
        feet = hw.Transform(world.terrain.start, yaw=world.terrain.start_yaw)
        world.spawn(feet, hw.Walker(), hw.Player(), hw.Camera(), Woodcutter())
    if world.resource(hw.Input).pressed("quit"):
        world.save(SAVE)
    if any(not saved.error for saved in world.events(hw.Saved)):
        world.emit(hw.Quit())


def chop(world: hw.World, dt: float) -> None:
    hud, rules = world.resource(hw.Hud), world.resource(Rules)
    for entity, cutter in world.query(Woodcutter):
        hit = world.pick(entity, reach=3)
        if not hit.rule.startswith("tree."):
            hud.remove("tree")
            continue
        if cutter.tree != hit.prop:
            cutter.tree, cutter.blows = int(hit.prop), 0
        cutter.blows += world.resource(hw.Input).pressed("chop")
        hud.bar("tree", cutter.blows / rules.blows, f"E  fell the {hit.rule[5:]}", anchor="center")
        if cutter.blows >= rules.blows:
            x, _, z = hit.position
            trees = world.terrain.instances((x - 2, z - 2, x + 2, z + 2))[hit.rule]
            world.spawn(hw.Transform(trees.positions[trees.ids == hit.prop][0]), hw.Model("workshop.stump"))
            world.remove_prop(hit.prop)
            cutter.logs += 1


def fault_of(world: hw.World, x: float, z: float) -> str | None:
    """Why a workshop cannot stand there."""
    ground = world.terrain.sample(*np.meshgrid(x + np.linspace(-3, 3, 5), z + np.linspace(-3, 3, 5)))
    props = world.terrain.instances((x - 3.5, z - 3.5, x + 3.5, z + 3.5))
    if ground.river_distance.min() > 25:
        return "Build within 25 m of a river"
    if ground.water_depth.any() or ground.claimed.any():
        return "Build clear of the water and the path"
    if not np.ptp(ground.height) < 0.9:
        return "The ground is not level enough"
    if world.near((x, z), 7, Workshop) or any(
        len(props[n]) for n in props if n.startswith(("tree.", "rock"))
    ):
        return "Something is in the way"
    return None


def build(world: hw.World, dt: float) -> None:
    hud, cost = world.resource(hw.Hud), world.resource(Rules).logs
    for _, cutter, feet in world.query(Woodcutter, hw.Transform):
        hud.crosshair = True
        hud.bar("logs", cutter.logs / cost, f"Logs: {cutter.logs} of {cost}")
        goal = "B  build on level ground by a river" if cutter.logs >= cost else "Fell trees for a workshop"
        if any(world.query(Workshop)):
            goal = "Your workshop is built"
        hud.text("goal", f"{goal}\nQ  save and quit")
        if world.resource(hw.Input).pressed("build"):
            yaw = np.radians(feet.yaw)
            x, z = feet.position[::2] - 7 * np.array([np.sin(yaw), np.cos(yaw)])
            fault = "You need more logs" if cutter.logs < cost else fault_of(world, x, z)
            hud.notify(fault or "Your workshop stands by the river.")
            if not fault:
                cutter.logs -= cost
                place = hw.Transform((x, world.terrain.sample(x, z).height, z), yaw=feet.yaw)
                walls = hw.Collider(size=(4.4, 4, 3.6), offset=(0, -1, 0))
                world.spawn(place, hw.Model("workshop.hut"), walls, Workshop(world.time))


def hut() -> hw.Mesh:
    box = hw.Mesh.box
    gable = hw.Mesh([(-2.1, 2.6, 0), (2.1, 2.6, 0), (0, 4.05, 0)], [(0, 1, 2)], WALL)
    parts = [
        box((4.5, 1.3, 3.7), "#8d887c").moved((0, -1, 0)),
        box((4.2, 2.6, 3.4), WALL),
        box((1.0, 1.9, 0.1), TIMBER).moved((-0.7, 0.3, 1.7)),
        box((0.8, 0.7, 0.1), "#39505e").moved((1.0, 1.3, 1.7)),
        box((4.4, 0.18, 3.55), TIMBER).moved((0, 2.5, 0)),
    ]
    for side in (-1, 1):
        parts.append(gable.moved((0, 0, 1.7 * side), yaw=90 - 90 * side))
        parts.append(box((3.1, 0.14, 4.1), ROOF).moved((1.25 * side, 3.2, 0), roll=-35 * side))
        parts.extend(box((0.22, 2.6, 0.22), TIMBER).moved((2.1 * side, 0, z)) for z in (-1.7, 1.7))
    return hw.Mesh.join(parts)


def plugin(app: hw.Registry) -> None:
    app.add_settings(Rules)
    app.add_component(Woodcutter, name="workshop.woodcutter")
    app.add_component(Workshop, name="workshop.workshop")
    app.add_mesh("workshop.hut", hut())
    app.add_mesh("workshop.stump", hw.Mesh.cylinder((0.7, 0.75, 0.7), "#a9865a").moved((0, -0.3, 0)))
    for action, keys in {"chop": ["E", "MOUSE_LEFT"], "build": "B", "quit": "Q"}.items():
        app.add_action(action, keys)
    for system in (begin, chop, build):
        app.add_system(system)


if __name__ == "__main__":
    with hw.World.load(SAVE, plugins=[plugin]) if SAVE.exists() else hw.World(plugins=[plugin]) as world:
        hw.run(world, title="Workshop")
