"""Axes, the HUD's buttons and menus, and the third person, with no window."""

import io

import numpy as np
import pytest

import headwater as hw


def test_an_axis_is_as_strong_as_its_actions_and_is_saved(make_world):
    world = make_world(plugins=[lambda app: app.add_axis("lean", "descend", "sprint")])
    world.resource(hw.Input).press("descend", 0.25)
    world.save(file := io.BytesIO())
    world.restore(io.BytesIO(file.getvalue()))
    actions = world.resource(hw.Input)
    assert [actions.axis(name) for name in ("lean", "descend", "move_x")] == [-0.25, 0.25, 0]
    with pytest.raises(hw.HeadwaterError, match=r"unknown axis or action 'move'.*move_x"):
        actions.axis("move")


def test_a_test_presses_buttons_and_menus(make_world):
    hud = (world := make_world()).resource(hw.Hud)
    hud.button("go", "Go")
    hud.menu("shop", ["Axe", "Saw"])
    hud.click("go")
    hud.click("shop", "Saw")
    assert world.events(hw.Clicked) == [hw.Clicked("go"), hw.Clicked("shop", "Saw")]
    for mistake in (
        lambda: hud.click("stop"),
        lambda: hud.click("shop", "Sew"),
        lambda: hud.menu("a", "Axe"),
    ):
        with pytest.raises(hw.HeadwaterError, match=r"go, shop|Axe, Saw|a list"):
            mistake()


def test_the_body_turns_to_where_it_goes_and_the_view_does_not(make_world):
    world, place, view = make_world(), hw.Transform((0, 2, 0)), hw.Camera(distance=4)
    world.spawn(place, hw.Walker(), hw.Player(turn_speed=360), view)
    world.resource(hw.Input).turn(90, 0)
    world.tick()
    assert place.yaw == 0
    world.resource(hw.Input).press("back")
    world.tick(0.1)
    assert place.yaw == pytest.approx(-36)
    world.tick(0.9)
    assert (place.yaw, (place.yaw + view.yaw) % 360, *place.position) == pytest.approx((-90, 90, 4.5, 2, 0))


def test_the_camera_looks_over_the_shoulder_eases_and_never_enters_a_wall(make_world):
    world, place, view = make_world(), hw.Transform((0, 2, 0)), hw.Camera(distance=4, shoulder=1)
    hero, target = world.spawn(place, view), world.spawn(hw.Transform((1, 2, -3)), hw.Collider((0.5, 3, 0.5)))
    world.tick()
    assert view.eye == pytest.approx((1, 3.65, 4)) and world.pick(hero).entity == target
    place.position = 1, 2, 0
    trail = [world.tick() or view.eye[0] for _ in range(60)]
    assert 1 < trail[0] < 1.3 and (np.diff(trail) > 0).all() and trail[-1] == pytest.approx(2, abs=1e-4)
    wall = world.spawn(hw.Transform((0, 2, 2.5)), hw.Collider((20, 5, 1)))
    world.tick()
    assert view.eye[2] == pytest.approx(1.6)
    world.despawn(wall)
    world.tick()
    assert 1.6 < view.eye[2] < 2
