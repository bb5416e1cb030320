"""`plan_roads`, and the shapes that are entities."""

import numpy as np
import pytest
import shapely

import headwater as hw
from tests.walking import follow, length

s = hw.shapes


def built(world, places, **options):
    for shape in hw.plan_roads(world, places, **options):
        world.edit(shape)
    return [road.course for _, road in world.query(hw.Road)]


def steepest(course):
    return (np.abs(np.diff(course[:, 1])) / np.linalg.norm(np.diff(course[:, ::2], axis=0), axis=1)).max()


def test_a_road_follows_the_contour_round_a_hill(make_world):
    world = make_world("5 + 60 * smoothstep(length(x, z), 260, 0)")
    (course,) = built(world, [(-220, 5), (220, 5)])
    assert course[[0, -1], ::2].tolist() == [[-220, 5], [220, 5]]
    assert np.ptp(course[:, 1]) < 12
    assert world.terrain.sample(*course[:, ::2].T).claimed.all()


def test_a_road_keeps_out_of_the_sea_and_leaves_out_an_island(make_world):
    world = make_world("min(max(length(x, z) / 20 - 7, 3 - length(x, z) / 10), 4)")
    (course,) = built(world, [(-200, 0), (0, 0), (200, 0)])
    assert np.linalg.norm(course[:, ::2], axis=1).min() > 140


def test_roads_merge_with_each_other_and_with_those_that_are_there(make_world):
    world = make_world(shapes=[s.Road([(-400, 0), (400, 0)])])
    first, *new = built(world, [(-390, 40), (390, 40), (0, -60)], loops=0)
    assert sum(map(length, new)) < 350
    network = shapely.buffer(shapely.MultiLineString([each[:, ::2] for each in (first, *new)]), 1)
    assert network.geom_type == "Polygon"


def test_loops_close_a_square_of_places(make_world):
    corners = [(-200, -200), (200, -200), (200, 210), (-205, 200)]
    for loops, rings in ((0, 0), (1, 1)):
        lines = [each.points for each in hw.plan_roads(make_world(), corners, loops=loops)]
        assert min(len(shapely.buffer(shapely.MultiLineString(lines), 2).interiors), 1) == rings


def test_a_road_ramps_through_a_cliff(make_world):
    world = make_world(
        cells=400, shapes=[s.Plateau([(0, -450), (450, -450), (450, 450), (0, 450)], 14, falloff=0)]
    )
    assert hw.find_path(world, (-150, 0), (150, 0)) is None
    (course,) = built(world, [(-150, 0), (150, 0)])
    assert steepest(course) < 0.46
    follow(world, course)


def test_a_road_crosses_a_river_on_a_bridge_which_the_next_one_uses(make_world):
    world = make_world(9, cells=500, shapes=[s.River([(-90, -600), (90, 600)], width=14, depth=3)])
    course, *_ = built(world, [(-200, 0), (200, 0)])
    built(world, [(-200, 90), (200, 120)])
    assert [each.mesh for _, each in world.query(hw.Footprint)] == ["kit.bridge"]
    follow(world, course)
    follow(world, hw.find_path(world, (-200, 90), (200, 120)))


def test_a_plot_levels_paints_and_decides_what_grows(make_world):
    square = np.array([(0, 0), (60, 0), (60, 60), (0, 60)])
    shapes = [s.Plot(square, "orchard", height=20, name="Mine"), s.Plot(square + np.array([100, 0]), "path")]
    world = make_world(base="wilds", fields={"grove": 1}, shapes=shapes)
    ground, grown = world.terrain.sample(*np.mgrid[3:57, 3:57]), world.terrain.instances((4, 4, 56, 56))
    assert np.abs(ground.height - 20).max() < 0.01
    assert set(ground.layer.ravel()) == {"orchard"}
    assert {name for name, each in grown.items() if len(each)} == {"turf", "tree.apple"}
    assert world.terrain.sample(130, 30).claimed
    assert [(plot.name, plot.layer) for _, plot in world.query(hw.Plot)] == [
        ("Mine", "orchard"),
        ("", "path"),
    ]


def test_edited_roads_and_names_are_entities_through_undo_and_loading(make_world, tmp_path):
    world = make_world()
    world.edit(s.Settlement((5, 6), name="Ærøby"))
    world.edit(s.Road([(0, 0), (50, 0)], name="High Street"))
    world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws") as loaded:
        assert list(loaded.query(hw.Settlement)) == list(world.query(hw.Settlement))
        assert [road.name for _, road in loaded.query(hw.Road)] == ["High Street"]
        loaded.undo()
        assert not list(loaded.query(hw.Road))
        assert loaded.terrain.marks(hw.Settlement) == [hw.Settlement("Ærøby", (5, 2, 6), 60)]


@pytest.mark.parametrize(
    ("places", "options", "message"),
    [
        ([(0, 0), (9000, 0)], {}, "outside the world"),
        ([1], {}, "places must be"),
        ([(0, 0)], {"width": 0}, "width"),
    ],
)
def test_faults_name_their_cause(make_world, places, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.plan_roads(make_world(), places, **options)
