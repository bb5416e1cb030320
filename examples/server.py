"""A server's loop: no window, no GL and no streaming. Each run carries on from the last one's snapshot."""

from dataclasses import dataclass
from pathlib import Path

import headwater as hw

SAVE = Path("server.hws")


@dataclass
class Deer:
    turns_at: float = 0.0


def roam(world: hw.World, dt: float) -> None:
    if any(not started.loaded for started in world.events(hw.Started)):
        for _ in range(8):
            world.spawn(hw.Transform(world.terrain.start), hw.Walker(), Deer())
    for _, deer, walker in world.query(Deer, hw.Walker):
        if world.time >= deer.turns_at:
            walker.move = tuple(world.rng().uniform(-3, 3, 2).tolist())
            deer.turns_at = world.time + world.rng().uniform(2, 6)
    for event in world.events(hw.WaterEntered):
        print(f"{world.time:6.1f} s: deer {event.entity} wades into a {event.kind}")


def herd(app: hw.Registry) -> None:
    app.add_component(Deer, name="herd.deer")
    app.add_system(roam)


if __name__ == "__main__":
    options = {"plugins": [herd], "workers": 0}
    with hw.World.load(SAVE, **options) if SAVE.exists() else hw.World("continent", **options) as world:
        for _ in range(20 * 30):  # a real server would sleep out the rest of each twentieth of a second
            world.tick(1 / 20)
        world.save(SAVE)
        print(f"Saved {SAVE} at {world.time:.0f} s.")
