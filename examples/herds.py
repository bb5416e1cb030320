"""Herds that graze, go to the river when they are thirsty, and flee the player. No loop is over animals."""

from dataclasses import dataclass

import numpy as np

import headwater as hw

HERDS, HERD_SIZE = 12, 40
AMBLE, TROT, GALLOP = 0.5, 2.5, 7.0  # metres a second
FLIGHT_DISTANCE, SECONDS_TO_THIRST, SECONDS_TO_DRINK = 16.0, 100.0, 6.0


@hw.packed
@dataclass
class Grazer:
    pasture: tuple[float, float] = (0.0, 0.0)
    waterhole: tuple[float, float] = (0.0, 0.0)
    tuft: tuple[float, float] = (0.0, 0.0)  # where it is grazing now
    thirst: float = 0.0  # it goes to drink at 1, and stays until 0
    thirsty: bool = False


def deer() -> hw.Mesh:
    box, coat = hw.Mesh.box, "#a9713f"
    legs = [box((0.1, 0.7, 0.1), "#5d4028").moved((x, 0, z)) for x in (-0.14, 0.14) for z in (-0.45, 0.45)]
    neck = box((0.18, 0.6, 0.2), coat).moved((0, 1, -0.45), pitch=-25)
    head, tail = box((0.2, 0.2, 0.42), coat).moved((0, 1.45, -0.8)), box((0.14, 0.2, 0.06), "#f4ead8")
    return hw.Mesh.join(
        [*legs, box((0.42, 0.45, 1.15), coat).moved((0, 0.65, 0)), neck, head, tail.moved((0, 0.9, 0.6))]
    )


def gather(world: hw.World, dt: float) -> None:
    """Put the herds beside the river that is nearest to the start."""
    if all(started.loaded for started in world.events(hw.Started)):
        return
    start = np.array(world.terrain.start)
    rivers = (river for _, river in world.query(hw.River) if river.trail is not None)
    river = min(rivers, key=lambda each: np.linalg.norm(each.trail - start, axis=1).min())
    for bank in river.trail[np.argsort(np.linalg.norm(river.trail - start, axis=1))[: 6 * HERDS : 6]]:
        water = river.course[np.linalg.norm(river.course - bank, axis=1).argmin(), ::2]
        away = (bank[::2] - water) / np.linalg.norm(bank[::2] - water)
        grazer = Grazer(pasture=bank[::2] + 25 * away, waterhole=water)
        body = hw.Walker(), hw.Collider((0.8, 1.2, 0.8), "cylinder"), hw.Model("deer")
        world.spawn_many(HERD_SIZE, hw.Transform(), grazer, *body)
    with world.arrays(hw.Transform, Grazer) as (ids, place, grazer):
        grazer.tuft = place.position[:, ::2] = grazer.pasture + world.rng().normal(0, 7, (len(ids), 2))
        place.position[:, 1] = world.terrain.sample(*grazer.tuft.T).height
        grazer.thirst = world.rng().random(len(ids))


def graze(world: hw.World, dt: float) -> None:
    players = [place.position[::2] for _, place, _ in world.query(hw.Transform, hw.Player)]
    drinking = [event.entity for event in world.events(hw.WaterEntered)]
    with world.arrays(hw.Transform, hw.Walker, Grazer) as (ids, place, walker, grazer):
        here, reached = place.position[:, ::2], np.isin(ids, drinking) & grazer.thirsty
        grazer.waterhole[reached] = here[reached]  # the water's edge is far enough
        at_water = np.linalg.norm(grazer.waterhole - here, axis=1) < 1
        grazer.thirst += np.where(grazer.thirsty & at_water, -dt / SECONDS_TO_DRINK, dt / SECONDS_TO_THIRST)
        grazer.thirsty = grazer.thirst > np.where(grazer.thirsty, 0, 1)

        bored = world.rng().random(len(ids)) < dt / 12
        grazer.tuft[bored] = grazer.pasture[bored] + world.rng().normal(0, 7, (bored.sum(), 2))
        way = np.where(grazer.thirsty[:, None], grazer.waterhole, grazer.tuft) - here
        gap = np.linalg.norm(way, axis=1)
        speed = np.where(gap < 0.5, 0, np.where(grazer.thirsty | (gap > 15), TROT, AMBLE))
        for player in players:
            afraid = np.linalg.norm(here - player, axis=1) < FLIGHT_DISTANCE
            way[afraid], speed[afraid] = here[afraid] - player, GALLOP
            grazer.tuft[afraid] = here[afraid] + way[afraid]
        walker.move = way * (speed / np.maximum(np.linalg.norm(way, axis=1), 1e-6))[:, None]

        half_yaw = np.arctan2(*-way[speed > 0].T) / 2
        place.rotation[speed > 0, 1], place.rotation[speed > 0, 3] = np.sin(half_yaw), np.cos(half_yaw)


def herds(app: hw.Registry) -> None:
    app.add_component(Grazer, "herds.grazer")
    app.add_mesh("deer", deer())
    app.add_system(gather)
    app.add_system(graze)


if __name__ == "__main__":
    with hw.World("watershed", seed=5, plugins=[herds]) as world:
        hw.run(world)
