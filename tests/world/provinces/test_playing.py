"""The entities of provinces, streaming, and snapshots."""

import io
import threading
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

import headwater as hw
from headwater.plugins.settlements.hamlets import Hamlets
from headwater.world.snapshots.summary import summarise
from headwater.world.terrain.provinces import eroding, store
from tests import oracles
from tests.world.provinces import small

FAR = 90_000.0, -50_000.0


@dataclass
class Owner:
    name: str


def plugin(app):
    app.add_component(Owner)


def reloaded(world):
    world.save(file := io.BytesIO())
    return hw.World.load(io.BytesIO(file.getvalue()), plugins=[plugin], workers=0)


def ids_of(world, kind):
    return [entity for entity, _ in world.query(kind)]


@pytest.mark.parametrize("save", ["never", "away", "at home"])
@pytest.mark.few("away")
def test_what_a_game_did_to_a_provinces_entities_is_still_so_on_return(save):
    world = hw.World(small.recipe(), plugins=[plugin], workers=0)
    assert not ids_of(world, hw.Settlement)
    town = world.terrain.marks(hw.Settlement, oracles.square(*world.terrain.start[::2], 1500))[0]
    x, _, z = town.position
    walker = world.spawn(hw.Transform(town.position), hw.Walker())
    world.tick(1)
    rivers, (gone, stripped, razed, *_), houses = (
        ids_of(world, kind) for kind in (hw.River, hw.Place, hw.Footprint)
    )
    crowd, people = max(world.query(hw.Crowd), key=lambda row: len(row[1].positions))
    removed = next(e for e, each in world.query(hw.Footprint) if each.mesh == "kit.chapel")
    world.add(rivers[0], Owner("Ada"))
    world.add(removed, Owner("Émile"))
    world.despawn(gone)
    world.remove(stripped, hw.Place)
    world.edit(hw.brushes.RemoveLandmark(world.get(removed, hw.Footprint).position[::2], 0.5))
    walked = people.walked.copy()
    assert walked.any() and not world.has(removed)
    world = reloaded(world) if save == "at home" else world

    small.put(world, walker, *FAR)
    assert not any(map(world.has, (*rivers, *houses, crowd))) and not ids_of(world, Owner)
    assert len(world.state.entities.shelved) < 10
    world.despawn(razed)
    with pytest.raises(hw.HeadwaterError, match="no walker or viewer is near"):
        world.get(rivers[0], hw.River)
    before = world.checksum()
    world = reloaded(world) if save == "away" else world
    assert world.checksum() == before

    small.put(world, walker, x, z)
    assert ids_of(world, hw.River) == rivers and world.get(rivers[0], Owner) == Owner("Ada")
    assert (
        not world.has(gone)
        and not world.has(razed)
        and world.has(stripped)
        and not world.has(stripped, hw.Place)
    )
    assert set(houses) - set(ids_of(world, hw.Footprint)) == {removed}
    assert (world.get(crowd, hw.Crowd).walked >= walked).all()
    world.undo()
    assert world.get(removed, Owner) == Owner("Émile") and world.has(removed, hw.Footprint)
    world.close()


@pytest.mark.full
def test_view_distance_workers_and_local_viewers_change_no_checksum():
    def play(distance, workers):
        with hw.World(small.recipe(), workers=workers) as world:
            player = world.spawn(
                hw.Transform(), hw.Walker(move=(3, 1)), hw.Viewer(distance=distance, cell_pixels=60)
            )
            if workers:
                world.spawn(hw.Transform((9000, 0, 0)), hw.Viewer(distance=100, cell_pixels=60), local=True)
            sums = []
            for x, z in (world.terrain.start[::2], *small.on_borders(world.terrain, 1), (-6000, 0)):
                small.put(world, player, x, z)
                world.settle(3 * workers)
                world.tick(0.5)
                sums.append(world.checksum())
            return sums

    assert play(50, 0) == play(3000, 2)


def test_no_tick_solves_a_province_and_the_horizon_shows_meanwhile(monkeypatch):
    erode, may_erode, threads = eroding.Eroder.erode, threading.Event(), set()

    def held(*arguments):
        threads.add(threading.current_thread())
        assert may_erode.wait(120)
        return erode(*arguments)

    monkeypatch.setattr(eroding.Eroder, "erode", held)
    with hw.World(small.bare(), workers=2) as world:

        def finest():
            return min((chunk.block.level for _, chunk in world.query(hw.Chunk) if chunk.shown), default=9)

        world.spawn(
            hw.Transform((2000, 60, 2000)), hw.Viewer(distance=1500, cell_pixels=40, plants=0), local=True
        )
        while finest() > 2:
            world.tick()
        may_erode.set()
        world.settle()
        assert finest() < 2 and threading.main_thread() not in threads
        for _, chunk, surface in world.query(hw.Chunk, hw.Surface):
            assert not chunk.shown or np.array_equal(
                surface.positions, world.terrain.surface(chunk).positions
            )


def test_without_wait_time_stands_still_after_a_teleport_and_the_game_ends_the_same(monkeypatch):
    def teleport(world, dt):
        if world.state.clock.steps == 2:
            world.get(1, hw.Transform).position = 30_000, 400, 30_000

    def play(wait):
        plugins = [lambda app: app.add_system(teleport)]
        with hw.World(small.bare(), plugins=plugins, workers=2) as world:
            viewer = hw.Viewer(distance=300, cell_pixels=40, plants=0)
            world.spawn(hw.Transform((2000, 90, 2000)), hw.Walker(move=(3, 1)), viewer, hw.Camera(distance=5))
            world.tick()
            threads.clear()
            world.tick(4 / 60, wait=wait)
            assert world.waiting != wait and world.state.clock.steps == (5 if wait else 3)
            while world.state.clock.steps < 9:
                world.tick(wait=wait)
                world.state.workers.wait(0.01)
            assert (threading.main_thread() in threads) == wait and not world.waiting
            return world.checksum()

    threads = small.eroding_threads(monkeypatch)
    assert play(wait=True) == play(wait=False)


def test_settle_ends_a_wait():
    with hw.World(small.bare()) as world:
        world.spawn(hw.Transform((2000, 90, 2000)), hw.Walker())
        world.tick(wait=False)
        assert not world.settle(0) and world.waiting
        assert world.settle() and not world.waiting
        world.tick(wait=False)
        assert world.time > 0


@pytest.mark.full
def test_streaming_ends_though_the_cache_has_no_room_for_the_provinces_in_view(monkeypatch):
    monkeypatch.setattr(store, "_PROVINCE_BYTES", 1)
    with hw.World(small.bare(), workers=0) as world:
        world.spawn(hw.Transform((0, 60, 0)), hw.Viewer(distance=4000, cell_pixels=8, plants=0), local=True)
        for _ in range(400):
            if world.settle(0):
                break
            world.state.workers.wait(0)
        assert world.settle(0) and len(world.terrain.provider.provinces.seen) > 6


def test_a_planners_fault_on_a_worker_is_raised_by_name():
    with hw.World(small.bare(), plugins=[lambda app: app.add_planner(lambda _: 1 / 0, "broken")]) as world:
        world.spawn(hw.Transform(), hw.Viewer(distance=100, cell_pixels=40))
        with pytest.raises(hw.HeadwaterError, match="planner 'broken'"):
            world.settle()


def test_stored_provinces_keep_their_ground_and_meet_others_that_have_changed(tmp_path, monkeypatch):
    with hw.World(small.recipe(), workers=0) as world:
        (x, z), built = small.on_borders(world.terrain, 1)[0], (20_000.0, 300.0)
        walker = world.spawn(hw.Transform(), hw.Walker())
        for place in ((x, z), FAR):
            small.put(world, walker, *place)
        world.edit(hw.shapes.Landmark("house", built))
        line = np.arange(-600, 9000, 10.0) + built[0], built[1]
        before, there = (
            world.terrain.sample(*line).height,
            oracles.digest(world.terrain.mesh(oracles.square(x, z, 60))),
        )
        world.resource(Hamlets).count = 0
        world.save(tmp_path / "a.hws")
        seen = len(world.terrain.provider.provinces.seen)
    assert 3 < summarise(tmp_path / "a.hws")["provinces"] < seen

    monkeypatch.setattr(eroding, "_GREATEST_RELIEF", 3000.0)  # as a later release might
    with hw.World.load(tmp_path / "a.hws", workers=0) as world:
        assert len(world.terrain.provider.provinces.seen) <= 4
        assert oracles.digest(world.terrain.mesh(oracles.square(x, z, 60))) == there
        after = world.terrain.sample(*line).height
        assert (after == before)[:120].all() and (after != before).any()
        assert np.abs(np.diff(after)).max() < 1.5 * np.abs(np.diff(before)).max()
        assert world.terrain.marks(hw.Settlement, oracles.square(-20_000, 20_000, 3000))


def test_a_snapshot_needs_the_planners_of_its_provinces():
    world = hw.World(small.bare(), plugins=[lambda app: app.add_planner(lambda _: [], "own")])
    with world, pytest.raises(hw.HeadwaterError, match="planner 'own' of plugin"):
        reloaded(world)


def test_a_snapshot_with_a_damaged_or_missing_record_is_refused(tmp_path):
    with hw.World(small.bare(), workers=0) as world:
        world.spawn(hw.Transform(), hw.Walker())
        world.tick()
        world.save(file := io.BytesIO())
    data = file.getvalue()
    hw.World.load(stream := io.BytesIO(data + b"more")).close()
    assert stream.read() == b"more"
    for wrong, message in (
        (data[:-9], "truncated"),
        (data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (data + b"x", "altered"),
    ):
        (tmp_path / "a.hws").write_bytes(wrong)
        with pytest.raises(hw.HeadwaterError, match=message):
            hw.World.load(tmp_path / "a.hws")


@pytest.mark.full
def test_300_provinces_are_saved_and_loaded_without_being_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_PROVINCE_BYTES", 2**23)
    monkeypatch.setattr("headwater.world.snapshots.container.MAX_BYTES", 2**21)
    with hw.World(small.bare(), workers=0) as world:
        walker, places = world.spawn(hw.Transform(), hw.Walker()), []
        while len(world.terrain.provider.provinces.seen) < 300:
            places.append(np.multiply(divmod(len(places), 16), 4200.0))
            small.put(world, walker, *places[-1])
        height = world.terrain.sample(*places[40]).height
        world.save(io.BytesIO())  # whatever is built once is built now
        tracemalloc.start()
        world.save(path := tmp_path / "long.hws")
    try:
        with hw.World.load(path, workers=0) as world:
            world.save(path)
            peak = tracemalloc.get_traced_memory()[1]
            monkeypatch.delattr(eroding.Eroder, "erode")
            assert world.terrain.sample(*places[40]).height == height
    finally:
        tracemalloc.stop()
    assert summarise(path)["provinces"] >= 300 and peak < path.stat().st_size / 2
