"""Clips, and what is attached to an entity or to its joints. None of it needs GL."""

import io

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import headwater as hw
from tests import models


@pytest.fixture
def world(tmp_path):
    models.puppet(tmp_path / "puppet.gltf")
    with hw.World("blank", assets=tmp_path) as world:
        yield world


def test_the_clock_loops_holds_runs_backwards_and_pauses(world):
    clocks = hw.Animation("Wave"), hw.Animation("Wave", 2, False), hw.Animation("Bow", -0.5)
    for each in clocks:
        world.spawn(hw.Model("puppet.gltf"), each)
    world.tick(1.25)
    world.paused = True
    world.tick(1)
    assert [each.time for each in clocks] == pytest.approx([0.25, 1, 0.375])
    assert [each.finished for each in clocks] == [False, True, False]


def test_a_saved_cross_fade_goes_on_as_it_would_have(world, tmp_path):
    hero = world.spawn(hw.Transform(), hw.Model("puppet.gltf"), clock := hw.Animation("Wave", fade=0.5))
    world.spawn(hw.Transform((0, 1, 0)), hw.Parent(hero, "hand.r"))
    world.tick(0.3)
    clock.clip = "Wave"
    assert (clock.time, clock.previous) == (pytest.approx(0.3), None)
    clock.clip = "Bow"
    world.tick(0.1)
    assert (clock.time, clock.previous_time, clock.previous_share) == pytest.approx((0.1, 0.4, 0.8))
    world.save(file := io.BytesIO())
    with hw.World.load(io.BytesIO(file.getvalue()), assets=tmp_path) as other:
        for each in (world, other):
            each.tick(0.2)
        assert other.checksum() == world.checksum()
        assert other.get(hero, hw.Animation) == clock


def test_a_thing_follows_a_hand_and_another_follows_that_in_the_same_step(tmp_path):
    def sway(world, dt):
        place.position, place.yaw = (world.time, 5, 0), 40 * world.time

    models.puppet(tmp_path / "a.gltf")
    with hw.World("blank", assets=tmp_path, plugins=[lambda app: app.add_system(sway)]) as world:
        flame = world.spawn(last := hw.Transform((0, 0, 2)))
        hero = world.spawn(place := hw.Transform(scale=2), hw.Model("a.gltf"), hw.Animation("Bow"))
        torch = world.spawn(held := hw.Transform((1, 0, 0), yaw=90), hw.Parent(hero, joint="hand.r"))
        world.add(flame, hw.Parent(torch))
        world.tick(0.5)
        hand, body = models.node_matrices("Bow", 0.5)[2], Rotation.from_quat(place.rotation)
        np.testing.assert_allclose(
            held.position, place.position + 2 * body.apply(hand[:3] @ (1, 0, 0, 1)), atol=1e-5
        )
        turn = body * Rotation.from_matrix(hand[:3, :3]) * Rotation.from_euler("y", 90, degrees=True)
        assert (Rotation.from_quat(held.rotation) * turn.inv()).magnitude() < 1e-5
        np.testing.assert_allclose(last.position, held.position + turn.apply((0, 0, 4)), atol=1e-5)
        where = held.position.copy()
        world.despawn(hero)
        world.tick()
        assert not world.has(torch, hw.Parent) and (held.position == where).all()


def test_a_file_on_a_walker_faces_the_way_that_it_goes(world):
    hero = world.spawn(hw.Transform((0, 2, 0)), hw.Walker(), model := hw.Model("puppet.gltf"))
    world.spawn(lamp := hw.Transform(), hw.Parent(hero, "lamp"))
    world.tick()
    assert lamp.position == pytest.approx((-0.4, 4.4, -0.5))
    model.yaw = 0
    world.tick()
    assert lamp.position == pytest.approx((0.4, 4.4, 0.5))


@pytest.mark.parametrize(
    ("mesh", "component", "message"),
    [
        ("puppet.gltf", hw.Animation("wave"), "entity 1: unknown clip 'wave'.*Bow, Wave"),
        ("puppet.gltf", hw.Animation("Bow", float("nan")), "entity 1: its speed"),
        ("puppet.gltf", hw.Animation(3), "by its name"),
        ("puppet.gltf", hw.Parent(1), "its own Parent"),
        ("puppet.gltf", hw.Parent(2, "hand"), "entity 1: unknown joint 'hand'.*hand.r"),
        ("puppet.gltf", hw.Parent("hero"), "entity 1: entity must be"),
        ("stone", hw.Animation("Bow"), "'stone' has no clips"),
        ("absent.glb", hw.Animation("Bow"), "cannot read .*absent.glb"),
        ("hero.fbx", hw.Animation("Bow"), "export it as a .glb"),
    ],
)
def test_a_mistake_is_named(world, mesh, component, message):
    world.spawn(hw.Transform(), hw.Model(mesh), component)
    world.spawn(hw.Transform(), hw.Model("puppet.gltf"))
    with pytest.raises(hw.HeadwaterError, match=message):
        world.tick()


def test_a_child_with_no_transform_gets_one(make_world):
    world = make_world()
    child = world.spawn(hw.Parent(world.spawn(hw.Transform((25, 3, 0)))))
    world.tick()
    assert list(world.get(child, hw.Transform).position) == [25, 3, 0]
