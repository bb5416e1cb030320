import numpy as np
import pytest

import headwater as hw

SIZE = (200, 200)


def crates(app):
    app.add_mesh("crate", hw.Mesh.box((1, 1, 1), "#ff2020"))


def redness(pixels):
    return pixels[..., 0].astype(int) > 2 * pixels[..., 1].astype(int)


@pytest.mark.parametrize("quality", ["low", "high"])
def test_a_model_is_drawn_at_its_transform_and_follows_it(make_world, offscreen, quality):
    world, place = make_world(plugins=[crates]), hw.Transform((0, 2, 0), scale=(8, 0.1, 2))
    entity = world.spawn(place, hw.Model("crate"))
    with offscreen(world, SIZE, quality) as camera:

        def extent():
            red = redness(camera.shoot((0, 12.1, 0.001), (0, 0, 0), fov=90))
            return red.any(axis=0).sum(), red.any(axis=1).sum()

        assert extent() == pytest.approx((80, 20), abs=2)
        place.yaw = 90
        assert extent() == pytest.approx((20, 80), abs=2)
        world.get(entity, hw.Model).visible = False
        assert extent() == (0, 0)
        world.add(entity, hw.Model("crat"))
        with pytest.raises(hw.HeadwaterError, match=r"entity 1.*'crate'"):
            extent()


def test_a_camera_sees_its_own_model_only_from_behind(make_world, offscreen):
    world, view = make_world(plugins=[crates]), hw.Camera()
    entity = world.spawn(hw.Transform((0, 2, 0), scale=(1, 2, 1)), hw.Model("crate"), view, hw.Viewer())
    with offscreen(world, SIZE) as camera:
        assert not redness(camera.through(entity)).any()
        view.distance = 5
        assert redness(camera.through(entity))[100, 100]


def test_a_removed_tree_leaves_the_picture_with_its_shadow_and_comes_back(make_world, offscreen):
    world = make_world(scatter={"lone": {"mesh": "tree.oak", "spacing": 400}})
    tree, bare = world.terrain.instances((-500, -500, 500, 500))["lone"], make_world()
    view = tree.positions[0] + (0, 30, 9), tree.positions[0]
    with offscreen(bare, SIZE) as camera:
        without = camera.shoot(*view).astype(int)
    with offscreen(world, SIZE) as camera:
        before = camera.shoot(*view)
        world.remove_prop(tree.ids[0])
        assert np.abs(camera.shoot(*view) - without).max() <= 2 < np.abs(before - without).mean()
        world.restore_prop(tree.ids[0])
        assert np.array_equal(camera.shoot(*view), before)
