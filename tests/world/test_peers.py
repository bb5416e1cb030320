"""Several players, local entities, and what peers in lockstep need."""

import io
import socket
import threading
from dataclasses import dataclass

import pytest

import headwater as hw
from headwater.render.keyboard import Keyboard


@dataclass
class Tags:
    names: set[str]


def player(world, index, x=0):
    return world.get(world.spawn(hw.Transform((x, 2, 0)), hw.Walker(), hw.Player(index=index)), hw.Transform)


def copy_of(world):
    world.save(file := io.BytesIO())
    return hw.World.load(io.BytesIO(file.getvalue()), workers=0)


def test_each_player_has_its_own_input_and_it_is_saved(make_world):
    world = make_world(cells=200)
    first, second, actions = player(world, 0), player(world, 1), world.resource(hw.Input)
    assert actions.player(0) is actions
    actions.player(1).press("forward")
    actions.player(1).turn(90, 0)
    with copy_of(world) as loaded:
        for each in (world, loaded):
            each.tick(1)
        assert loaded.checksum() == world.checksum()
    assert (first.position.tolist(), first.yaw) == ([0, 2, 0], 0)
    assert second.position == pytest.approx((-4.5, 2, 0))


def test_a_key_does_not_cancel_what_a_script_holds(make_world, offscreen):
    world = make_world(cells=8)
    actions, keyboard = world.resource(hw.Input), Keyboard(world, {})
    actions.press("forward")
    for name in ("D", "W"):
        keyboard.press(name)
        keyboard.release(name)
    assert actions.held("forward") and not actions.held("right")
    keyboard.press("D")
    with copy_of(world) as loaded:
        assert loaded.resource(hw.Input).held("right")
        Keyboard(loaded, {})
        assert [loaded.resource(hw.Input).held(each) for each in ("forward", "right")] == [True, False]


def test_local_entities_change_nothing_for_a_peer(make_world):
    worlds = [make_world(cells=400), make_world(cells=400)]
    local = worlds[1].spawn(hw.Transform((0, 9, 0)), hw.Walker(), hw.Viewer(), hw.Camera(), local=True)
    worlds[1].spawn(hw.Transform((0, 2, -2)), hw.Collider((9, 3, 1)), local=True)
    worlds[1].spawn(hw.Crowd([(0, 0), (9, 9)]), local=True)
    for world in worlds:
        player(world, 0)
        world.spawn(hw.Crowd([(90, 90), (99, 99)], wake_distance=5.0))
        world.resource(hw.Input).press("forward")
        world.tick(2)
    worlds[1].settle()
    assert worlds[0].checksum() == worlds[1].checksum()
    assert worlds[1].get(local, hw.Transform).position[1] == 9
    with copy_of(worlds[1]) as loaded:
        assert not loaded.has(local)


def test_the_checksum_follows_gameplay_and_nothing_else(make_world):
    world = make_world(cells=64)
    place, camera = player(world, 0), hw.Camera()
    world.spawn(tags := Tags({str(n) for n in range(99)}), camera)
    seen = [world.checksum()]
    camera.viewport, tags.names = (1, 1), set(sorted(tags.names, reverse=True)) | {"1"}  # noqa: C414
    with copy_of(world) as loaded:
        assert world.checksum() == loaded.checksum() == seen[0]
    for change in (
        lambda: place.position.__setitem__(0, 1e-12),
        tags.names.pop,
        world.tick,
        lambda: world.rng("dice").random(),
        lambda: world.edit(hw.brushes.Raise((0, 0), 5)),
        world.spawn,
    ):
        change()
        seen.append(world.checksum())
    assert len(set(seen)) == len(seen)


def test_a_snapshot_goes_through_a_socket_and_leaves_what_follows(make_world):
    world, (sender, receiver) = make_world(cells=8), socket.socketpair()
    player(world, 3)
    with sender, receiver, sender.makefile("wb", 0) as out, receiver.makefile("rb", 0) as into:
        world.save(file := io.BytesIO())
        thread = threading.Thread(target=out.write, args=(file.getvalue() + b"next",))
        thread.start()
        with hw.World.load(into) as loaded:
            assert loaded.checksum() == world.checksum()
        assert into.read(4) == b"next"
        thread.join()
    with pytest.raises(hw.HeadwaterError, match="truncated"):
        hw.World.load(io.BytesIO(file.getvalue()[:-1]))
    with pytest.raises(hw.HeadwaterError, match="is binary"):
        world.save(io.StringIO())
    file.close()
    with pytest.raises(hw.HeadwaterError, match=r"not saved.*closed"):
        world.save(file)
