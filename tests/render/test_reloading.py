"""What a watched world keeps when it is rebuilt."""

import contextlib
from pathlib import Path

import pytest

import headwater as hw
from headwater.brushes import Flatten, Raise, RemoveLandmark
from headwater.render.player import start_up
from headwater.render.quality import QUALITIES
from headwater.world.runtime.file_watcher import Watch

LOW = QUALITIES["low"]
HOUSE = hw.shapes.Landmark("house", (20, 20), falloff=0)


@pytest.fixture
def watched(offscreen, tmp_path, monkeypatch):
    """Gives a world, its `Reloader`, and a function that rebuilds it with some keys of the recipe."""
    from headwater.render.reloading import Reloader

    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as stack:

        def start(plugins=(), **keys):
            def make():
                recipe = hw.Recipe("blank", **{"cells": 64, "fields": {"height": 10}, **keys})
                return hw.World(recipe, plugins=plugins)

            def rebuild(**changed):
                keys.clear()
                keys.update(changed)
                reloader.rebuild(start_up(world, LOW), LOW)

            watch = stack.enter_context(Watch(make))
            world = stack.enter_context(watch())
            start_up(world, LOW)
            reloader = stack.enter_context(contextlib.closing(Reloader(world, watch)))
            return world, reloader, rebuild

        yield start


def height(world, x=0):
    return float(world.terrain.sample(x, 0).height)


def houses(world):
    return len(list(world.query(hw.Footprint)))


def test_edits_that_a_recipe_cannot_hold_wait_on_disk_and_come_back_in_order(watched):
    world, reloader, rebuild = watched(shapes=[HOUSE])
    world.edit(Flatten((0, 0), 12, height=12))
    world.edit(RemoveLandmark((20, 20)))
    with world.stroke():
        world.edit(Raise((0, 0), 12, 1))
        world.edit(Raise((0, 0), 12, 2))
    rebuild()
    assert height(world) == 15
    world.edit(Raise((0, 0), 12, 4))
    rebuild()
    assert "cannot hold 1 edit, kept in rescued-1.hws" in reloader.waiting
    assert [path.name for path in Path().iterdir()] == ["rescued-1.hws"]
    with hw.World.load("rescued-1.hws") as kept:
        assert houses(kept) == 0 and kept.undo() and kept.undo() and houses(kept) == 1

    world.save("game.hws")
    world.restore("game.hws")
    rebuild(shapes=[HOUSE])
    assert not reloader.waiting and not Path("rescued-1.hws").exists()
    history = [(height(world), houses(world))]
    while world.undo():
        history.append((height(world), houses(world)))
    assert history == [(19, 0), (15, 0), (12, 0), (12, 1), (10, 1)]


def test_what_was_undone_stays_undone_and_can_be_redone(watched):
    world, _, rebuild = watched()
    for amount in 1, 2, 4:
        world.edit(Raise((0, 0), 12, amount))
    rebuild()
    assert world.undo() and world.undo()
    rebuild(fields={"height": 20})
    assert [height(world), world.redo() and height(world), world.redo() and height(world)] == [21, 23, 27]


def test_a_plugins_own_edits_are_made_once_and_the_players_are_kept(watched):
    def game(app):
        def build(world, dt):
            if any(not started.loaded for started in world.events(hw.Started)):
                world.edit(Raise((0, 0), 12, height(world) / 2))  # it differs with the recipe
            if round(world.time * 60) == 3:
                world.edit(Raise((0, 0), 12, 2))
            if world.resource(hw.Input).pressed("dig"):
                world.edit(Raise((0, 0), 12, -1))

        app.add_action("dig", "E")
        app.add_system(build)

    world, reloader, rebuild = watched([game])
    for digs, ground in enumerate((10, 20, 10), 1):
        for _ in range(4 * digs):
            reloader.tick(1 / 60)
        world.resource(hw.Input).tap("dig")
        reloader.tick(1 / 60)
        assert height(world) == 1.5 * ground + 2 - digs
        if digs == 2:
            world.save("game.hws")
            world.restore("game.hws")
        rebuild(fields={"height": 30 - ground})
