"""A game that uses every kind of saved state, and a digest of all that it can see."""

import enum
import hashlib
import sys
from dataclasses import dataclass, field

import numpy as np

import headwater as hw


class Mood(enum.Enum):
    CALM = 1
    RESTLESS = 2


@dataclass
class Memory:
    places: list[tuple[float, float]] = field(default_factory=list)
    mood: Mood = Mood.CALM


@dataclass
class Sheep:
    follows: int | None
    wool: np.ndarray
    memory: Memory = field(default_factory=Memory)


@dataclass
class Bleat:
    entity: int


@dataclass
class Diary:
    lines: list[str] = field(default_factory=list)


def listen(world, dt):
    """It runs before the systems that emit, so some events always wait for the next tick."""
    for kind in (Bleat, hw.AreaEntered, hw.AreaLeft, hw.BiomeChanged, hw.WaterEntered, hw.WaterLeft):
        world.resource(Diary).lines.extend(f"{world.time} {event}" for event in world.events(kind))


def graze(world, dt):
    random, start = world.rng(), np.array(world.terrain.start)
    if any(not event.loaded for event in world.events(hw.Started)):
        world.spawn(hw.Transform(start), hw.Walker(), hw.Player(), hw.Camera(distance=4), hw.Viewer(plants=0))
        world.spawn(hw.Transform(start + np.array([2, 0, -6]), yaw=30), hw.Collider(size=(9, 2, 1)))
    flock = list(world.query(Sheep, hw.Transform, hw.Walker))
    if len(flock) < 5:
        world.spawn(
            hw.Transform(start), hw.Walker(), Sheep(flock[-1][0] if flock else None, random.random(3))
        )
    for entity, sheep, transform, walker in flock:
        sheep.wool += random.normal(size=3)
        if random.random() < 0.02:
            walker.move, sheep.memory.mood = tuple(random.uniform(-9, 9, 2)), Mood(random.integers(1, 3))
            sheep.memory.places.append(tuple(transform.position[::2].tolist()))
        if (hit := world.pick(entity, 25) if random.random() < 0.05 else None) and hit.kind == "prop":
            world.remove_prop(hit.prop)
        if random.random() < 0.002:
            world.despawn(entity)
    world.emit(Bleat(int(random.choice([0, *(row[0] for row in flock)]))))


def plugin(app):
    app.add_component(Sheep)
    app.add_event(Bleat)
    app.add_resource(Diary)
    app.add_resource(hw.TimeOfDay(day_length=100))
    app.add_system(listen, phase="input")
    app.add_system(graze)


def play(world, ticks):
    for tick in range(ticks):
        world.resource(hw.Input).turn(0.1, 0)
        world.tick((0.011, 0.023, 1 / 60)[tick % 3])


def digest(world):
    rows = [(e, t.position.tolist(), t.rotation.tolist()) for e, t in world.query(hw.Transform)]
    sheep = [(e, s.follows, s.wool.tolist(), s.memory) for e, s in world.query(Sheep)]
    parts = rows, sheep, list(world.query(hw.Walker)), list(world.query(hw.Camera)), world.removed_props
    rest = world.time, world.resource(Diary), world.resource(hw.TimeOfDay), world.spawn()
    return hashlib.sha256(repr((parts, rest, world.rng("busy_game").random())).encode()).hexdigest()


if __name__ == "__main__":
    with hw.World.load(sys.argv[1], plugins=[plugin], workers=int(sys.argv[2])) as loaded:
        play(loaded, 1000)
        print(digest(loaded))
