"""A whole game. Night is coming: fell trees, carry the wood to level ground by a river, and build a workshop.

It plays by keys and mouse, or by gamepad. Escape opens the menu, which saves. Run it again to carry on.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import headwater as hw

SAVE, ASSETS = Path("workshop.hws"), Path(__file__).with_name("workshop_assets")
WALL, TIMBER, ROOF = "#d9c9a3", "#6b4a2f", "#8a4632"
REACH, BLOW_LANDS, FALL_SECONDS = 2.2, 0.33, 0.9  # metres; seconds into the swing; seconds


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
    swinging: bool = False  # the axe has yet to land


@dataclass
class Falling:
    since: float
    yaw: float


@dataclass
class Workshop:
    built_at: float


def begin(world: hw.World, dt: float) -> None:
    if all(started.loaded for started in world.events(hw.Started)):
        return
    feet = hw.Transform(world.terrain.start, yaw=world.terrain.start_yaw)
    body = hw.Walker(sprint_factor=2), hw.Model("woodcutter.glb"), hw.Animation("Idle")
    view = hw.Camera(distance=4.2, shoulder=0.6, pitch=-12)
    hero = world.spawn(feet, *body, hw.Player(walk_speed=3, turn_speed=720), view, Woodcutter())
    gripped = (0.5**0.5, 0, 0, 0.5**0.5)  # what he holds points out of the front of his fist
    world.spawn(hw.Transform(rotation=gripped), hw.Parent(hero, "hand.r"), hw.Model("workshop.axe"))
    torch = world.spawn(hw.Transform(rotation=gripped), hw.Parent(hero, "hand.l"), hw.Model("workshop.torch"))
    fire = hw.Sound("fire.wav", 0.25, loop=True, range=8)
    world.spawn(hw.Transform((0, 0.7, 0)), hw.Parent(torch), hw.Light(range=14), fire)
    story = "Workshop\nNight is coming. Fell some trees,\nand build on level ground by a river."
    keys = "W A S D walks, Shift runs, and a click chops. A gamepad works too."
    world.resource(hw.Hud).menu("story", ["Begin"], f"{story}\n{keys}", "top")


def menus(world: hw.World, dt: float) -> None:
    for clicked in world.events(hw.Clicked):
        if not clicked.step:
            world.resource(hw.Hud).remove(clicked.key)
            if clicked.item == "Save and quit":
                world.save(SAVE)
    if any(not saved.error for saved in world.events(hw.Saved)):
        world.emit(hw.Quit())


def animate(world: hw.World, dt: float) -> None:
    for _, walker, animation in world.query(hw.Walker, hw.Animation):
        if animation.clip == "Chop" and not animation.finished:
            continue
        speed = float(np.hypot(*walker.velocity[::2]))
        if not (walker.grounded or walker.swimming):
            animation.clip = "Jump"
        else:
            animation.clip = "Run" if speed > 4 else "Walk" if speed > 0.2 else "Idle"
        animation.loop, animation.speed = True, {"Walk": speed / 2.4, "Run": speed / 6}.get(animation.clip, 1)
    for _, light, _ in world.query(hw.Light, hw.Sound):
        light.intensity = 1 + 0.08 * np.sin(11 * world.time) + 0.05 * np.sin(29 * world.time)


def tree_near(world: hw.World, feet: hw.Transform):
    """Return what a ray hits of the nearest trunk in reach, and the way to it; or None."""
    turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ways = np.column_stack([np.sin(turns), 0 * turns, np.cos(turns)])
    hits = world.terrain.raycast(np.add(feet.position, (0, 0.9, 0)), ways, REACH)
    gaps = np.where(np.char.startswith(hits.rule, "tree."), hits.distance, np.inf)
    n = gaps.argmin()
    return (str(hits.rule[n]), int(hits.prop[n]), np.degrees(turns[n]) + 180) if gaps[n] < np.inf else None


def chop(world: hw.World, dt: float) -> None:
    hud, rules = world.resource(hw.Hud), world.resource(Rules)
    for entity, cutter, feet, animation in world.query(Woodcutter, hw.Transform, hw.Animation):
        if world.resource(hw.Input).pressed("chop") and not cutter.swinging:
            animation.clip, cutter.swinging = "Chop", True
            animation.loop, animation.speed, animation.time, animation.finished = False, 1, 0, False
        lands = cutter.swinging and animation.time >= BLOW_LANDS
        cutter.swinging &= not lands
        if not (found := tree_near(world, feet)):
            hud.remove("tree")
            continue
        rule, tree, yaw = found
        if cutter.tree != tree:
            cutter.tree, cutter.blows = tree, 0
        if cutter.swinging:  # he turns to it, and the view stays
            turn = ((yaw - feet.yaw + 180) % 360 - 180) * 15 * dt
            feet.yaw += turn
            world.get(entity, hw.Camera).yaw -= turn
        if lands:
            cutter.blows += 1
            world.add(entity, hw.Sound("chop.wav"))
        hud.bar("tree", cutter.blows / rules.blows, f"Click, or pad X: fell the {rule[5:]}", anchor="bottom")
        if cutter.blows >= rules.blows:
            fell(world, feet, rule, tree, yaw)
            cutter.logs += 1


def fell(world: hw.World, feet: hw.Transform, rule: str, tree: int, yaw: float) -> None:
    x, _, z = feet.position
    trees = world.terrain.instances((x - 5, z - 5, x + 5, z + 5))[rule]
    (n,) = np.flatnonzero(trees.ids == tree)
    world.spawn(hw.Transform(trees.positions[n]), hw.Model("workshop.stump"))
    place, crash = hw.Transform(trees.positions[n], scale=trees.scales[n]), hw.Sound("fall.wav", range=80)
    world.spawn(place, hw.Model(trees.mesh, int(trees.variants[n])), crash, Falling(world.time, float(yaw)))
    world.remove_prop(tree)


def topple(world: hw.World, dt: float) -> None:
    for entity, falling, place in world.query(Falling, hw.Transform):
        gone = (world.time - falling.since) / FALL_SECONDS
        half, yaw = np.radians(42) * min(gone, 1) ** 2, np.radians(falling.yaw)
        place.rotation = -np.cos(yaw) * np.sin(half), 0, np.sin(yaw) * np.sin(half), np.cos(half)
        place.scale = place.scale * (0.9 if gone > 2 else 1)
        if gone > 2.6:
            world.despawn(entity)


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
        hud.bar("logs", cutter.logs / cost, f"Logs: {cutter.logs} of {cost}")
        goal = (
            "B, or pad Y: build on level ground by a river"
            if cutter.logs >= cost
            else "Fell trees for a workshop"
        )
        if any(world.query(Workshop)):
            goal = "Your workshop is built"
        hud.text("goal", f"{goal}\n{world.resource(hw.Input).keys['pause_menu'][0].capitalize()}: menu")
        if world.resource(hw.Input).pressed("build"):
            yaw = np.radians(feet.yaw)
            x, z = feet.position[::2] - 7 * np.array([np.sin(yaw), np.cos(yaw)])
            fault = "You need more logs" if cutter.logs < cost else fault_of(world, x, z)
            if fault:
                hud.notify(fault)
            else:
                cutter.logs -= cost
                place = hw.Transform((x, world.terrain.sample(x, z).height, z), yaw=feet.yaw)
                walls = hw.Collider(size=(4.4, 4, 3.6), offset=(0, -1, 0))
                chime = hw.Sound("built.wav", range=60)
                home = world.spawn(place, hw.Model("workshop.hut"), walls, chime, Workshop(world.time))
                world.spawn(hw.Transform((0.15, 2.1, 2.6)), hw.Parent(home), hw.Light(range=10))
                hud.menu("won", ["Walk on", "Save and quit"], "Your workshop stands by the river.", "bottom")


def shining(mesh: hw.Mesh) -> hw.Mesh:
    return hw.Mesh(mesh.positions, mesh.triangles, mesh.colors, glow=1.0)


def tools() -> dict[str, hw.Mesh]:
    haft, head = hw.Mesh.cylinder((0.05, 0.75, 0.05), TIMBER), hw.Mesh.box((0.04, 0.15, 0.26), "#aab2b8")
    ring = [(0.075 * np.sin(turn), 0.58, 0.075 * np.cos(turn)) for turn in np.arange(6) * np.pi / 3]
    sides = [(n, (n + 1) % 6, tip) for n in range(6) for tip in (6, 7)]
    flame = hw.Mesh([*ring, (0, 0.84, 0), (0, 0.48, 0)], sides, "#ffb13b")
    return {
        "axe": hw.Mesh.join([haft.moved((0, -0.1, 0)), head.moved((0, 0.48, 0.07))]),
        "torch": hw.Mesh.join([haft.moved((0, -0.2, 0)), shining(flame)]),
    }


def hut() -> hw.Mesh:
    box = hw.Mesh.box
    gable = hw.Mesh([(-2.1, 2.6, 0), (2.1, 2.6, 0), (0, 4.05, 0)], [(0, 1, 2)], WALL)
    parts = [
        box((4.5, 1.3, 3.7), "#8d887c").moved((0, -1, 0)),
        box((4.2, 2.6, 3.4), WALL),
        box((1.0, 1.9, 0.1), TIMBER).moved((-0.7, 0.3, 1.7)),
        shining(box((0.8, 0.7, 0.1), "#39505e")).moved((1.0, 1.3, 1.7)),
        shining(box((0.16, 0.24, 0.16), "#e8c070")).moved((0.15, 2.0, 1.85)),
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
    app.add_component(Falling, name="workshop.falling")
    app.add_resource(hw.TimeOfDay(hour=16.8, day_length=3000))
    stump = hw.Mesh.cylinder((0.7, 0.75, 0.7), "#a9865a").moved((0, -0.3, 0))
    for name, mesh in {"hut": hut(), "stump": stump, **tools()}.items():
        app.add_mesh(f"workshop.{name}", mesh)
    app.add_action("chop", ["MOUSE_LEFT", "E", "PAD_X"])
    app.add_action("build", ["B", "PAD_Y"])
    app.add_system(menus, phase="input")
    for system in (begin, chop, topple, build, animate):
        app.add_system(system)


def open_world() -> hw.World:
    options = {"plugins": [plugin], "assets": ASSETS}
    return hw.World.load(SAVE, **options) if SAVE.exists() else hw.World(**options)


if __name__ == "__main__":
    hw.run(open_world, title="Workshop", menu=True, save_path=SAVE)
