"""The small graphs here are worked out on paper. Their cells are 10 m, and a level is 1 m."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headwater as hw
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.quad_graph.generator import generate_quads
from tests import oracles


def squares(columns, rows):
    corners = [(10 * i, 10 * j) for j in range(rows + 1) for i in range(columns + 1)]
    firsts = [j * (columns + 1) + i for j in range(rows) for i in range(columns)]
    return corners, [(a, a + columns + 1, a + columns + 2, a + 1) for a in firsts]


def fan(count):
    """That many cells round the origin. Cell n lies between spokes n and n + 1."""
    angles = -np.arange(2 * count) * np.pi / count
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([[10], [14]], (count, 1))
    return [(0, 0), *rim], [(0, 1 + 2 * n, 2 + 2 * n, 1 + (2 * n + 2) % (2 * count)) for n in range(count)]


@pytest.fixture
def mesh_of(make_world):
    def mesh_of(graph, elevations, uphill=(0, 0), **rules):
        table = {"corners": graph[0], "cells": graph[1], "elevations": elevations, **rules}
        terrain = make_world(graph=table, uphill=uphill, ground={"rim_depth": 0}).terrain
        return terrain.mesh(terrain.bounds)

    return mesh_of


def at(mesh, x, z):
    """The heights that a place holds."""
    here = np.abs(mesh.positions[:, ::2] - (x, z)).max(axis=1) < 0.003
    return np.unique(mesh.positions[here, 1].round(4)).tolist()


@pytest.mark.parametrize(
    ("elevations", "rules", "shared"),
    [
        ([5, 5], {"slope_max_step": 0}, [5]),
        ([5, 6], {}, [5.5]),
        ([5, 6], {"slope_max_step": 0}, [5, 6]),
        ([5, 7], {}, [5, 7]),
        ([5, 7], {"slope_max_step": 2}, [6]),
        ([5, 6], {"uphill": (1, 0.9)}, [5.5]),
        ([6, 5], {"uphill": (1, 0.9)}, [5, 6]),
        ([6, 5], {"uphill": (1, 0.9), "directional": False}, [5.5]),
        ([5, 6], {"uphill": (0, 1)}, [5, 6]),
        ([5, 6], {"step": 2.5}, [13.75]),
        ([1, -2], {"slope_max_step": 9}, [-2, 1]),
        ([1, 0], {}, [-1.5, 1]),
        ([-2, -8], {}, [-5]),
    ],
)
def test_which_neighbours_connect(mesh_of, elevations, rules, shared):
    mesh = mesh_of(squares(2, 1), elevations, **rules)
    assert at(mesh, 10, 0) == at(mesh, 10, 10) == shared


def test_a_wall_tapers_to_nothing_where_its_two_sides_join_round_a_corner(mesh_of):
    mesh = mesh_of(squares(2, 2), [4, 7, 5, 6])
    assert (at(mesh, 10, 0), at(mesh, 10, 5), at(mesh, 10, 10)) == ([4, 7], [4.75, 6.25], [5.5])


def test_a_wall_is_split_where_its_sides_swap(mesh_of):
    # Only what climbs to the north is a slope. In the middle row the east is a level above the west, but at
    # the north end the west joins a high cell: (10 + 16) / 2. The gap goes from 2 to −1, so it is 0 at 2/3.
    mesh = mesh_of(squares(2, 3), [16, 11, 10, 11, 10, 11], uphill=(0, -1), slope_max_step=6)
    assert (at(mesh, 10, 10), at(mesh, 10, 20)) == ([11, 13], [10, 11])
    assert at(mesh, 10, 10 + 20 / 3) == [11]
    walls = oracles.face_normals(mesh)[np.abs(oracles.corners(mesh)[..., 2].mean(axis=1) - 15) < 5]
    assert {-1, 1} <= set(np.sign(walls[walls[:, 1] == 0, 0]))
    assert (
        oracles.open_edges_inside(mesh, (0, 0, 20, 30)) == 0 and oracles.face_normals(mesh)[:, 1].min() >= 0
    )


@pytest.mark.parametrize(
    ("elevations", "heights"),
    [
        ([3, 4, 5], [4]),
        ([3, 4, 9], [3.5, 9]),
        ([3, 6, 9], [3, 6, 9]),
        ([3, 4, 5, 6, 7], [5]),
        ([3, 4, 8, 9, 10], [3.5, 9]),
        ([3, 8, 4, 9, 12], [3, 4, 8, 9, 12]),
        ([3, 8, 3, 8, 8], [3, 8]),
    ],
)
def test_corners_of_three_and_five_cells(mesh_of, elevations, heights):
    mesh = mesh_of(fan(len(elevations)), elevations)
    assert at(mesh, 0, 0) == heights
    assert not (np.abs(oracles.open_edges(mesh)[..., ::2]).max(axis=2) < 1e-6).any()


@settings(max_examples=25)
@given(
    st.integers(0, 2**31),
    st.integers(1, 9),
    st.integers(0, 3),
    st.booleans(),
    st.sampled_from([1.0, 3.0, 9.0]),
)
def test_any_graph_is_closed_unfolded_and_sampled_exactly(seed, spread, most, directional, size):
    random = np.random.default_rng(seed)
    x, z = random.integers(-3000, 3000, 2).tolist()
    bounds = x, z, x + 45 * size, z + 30 * size
    corners, cells = generate_quads(bounds, size, seed)
    order, elevations = random.permutation(len(cells)), random.integers(-1, spread + 1, len(cells))
    table = {"corners": corners, "cells": cells[order], "elevations": elevations}
    rules = {"slope_max_step": most, "directional": directional}
    with hw.World(hw.Recipe("blank", graph=table | rules), workers=0) as world:
        mesh, points = world.terrain.mesh(bounds), random.uniform(bounds[:2], bounds[2:], (40, 2)).T
        assert oracles.open_edges_inside(mesh, bounds) == 0
        upward = oracles.face_normals(mesh)[:, 1]
        assert upward.min() >= 0 and upward.sum() / 2 == pytest.approx(45 * 30 * size**2)
        assert np.abs(world.terrain.sample(*points).height - oracles.heights(mesh, *points)).max() < 0.001
        one_by_one = [world.terrain.sample(*point).height for point in points.T[:3]]
        assert one_by_one == world.terrain.sample(*points[:, :3]).height.tolist()


CORNERS, CELLS = squares(3, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cells": [*CELLS[:2], (2, 6, 7)]}, "cell 2 must be 4 numbers"),
        ({"cells": [*CELLS[:2], (2, 6, 7, 7)]}, "cell 2, .* is not a quad"),
        ({"cells": [*CELLS[:2], (2, 6, 7, 8)]}, "cell 2, .* does not exist"),
        ({"cells": [CELLS[0], CELLS[1][::-1], CELLS[2]]}, "cell 1, .* is flipped"),
        ({"cells": [*CELLS[:2], (2, 7, 6, 3)]}, "cell 2, .* is folded"),
        ({"cells": [*CELLS[:2], (1, 5, 7, 3)]}, "cell 2 shares its edge .* both cell 0 and cell 1"),
        ({"corners": [*CORNERS[:7], (30, np.nan)]}, "cell 2, .* NaN"),
        ({"elevations": [1, np.nan, 3]}, "cell 1 has the elevation nan"),
        ({"elevations": [1, 2.5, 3]}, "cell 1 has the elevation 2.5"),
        ({"elevations": [1, 2]}, "3 cells, but 2 elevations"),
        ({"cells": None}, "both corners and cells"),
    ],
)
def test_an_invalid_graph_is_refused_naming_the_cell(make_world, change, message):
    with pytest.raises(hw.HeadwaterError, match=f"graph: .*{message}"):
        make_world(graph={"corners": CORNERS, "cells": CELLS, "elevations": [1, 2, 3], **change})


def test_a_graph_may_be_anywhere_with_gaps_and_the_walker_stays_on_it(make_world, tmp_path, offscreen):
    corners, cells = squares(60, 60)
    edges = [cell[::-1] for n, cell in enumerate(cells) if n < 60 or n % 60 == 0]
    world = make_world(graph={"corners": np.add(corners, -2000), "cells": edges, "elevations": [3] * 119})
    world.save(tmp_path / "a.hws")
    world.restore(tmp_path / "a.hws")
    assert world.terrain.bounds == (-2000, -2000, -1400, -1400) and world.terrain.start[1] == 3
    assert np.isnan(world.terrain.sample(-1500, -1500).height)
    walker = world.spawn(transform := hw.Transform((-1700, 3, -1995)), hw.Walker(move=(0, 5)))
    world.tick(3)
    assert (
        transform.position == pytest.approx((-1700, 3, -1990), abs=0.2)
        and world.get(walker, hw.Walker).grounded
    )
    with offscreen(world, (64, 64)) as camera:
        red, green, blue = camera.shoot((-1700, 9, -1995), (-1690, 3, -1995))[40, 32]
    assert green > red > blue


def test_the_island_has_all_that_it_promises(make_world, seed):
    world = make_world(base="island", seed=seed)
    terrain, bounds = world.terrain, world.terrain.bounds
    mesh, growing = terrain.mesh(bounds), terrain.instances(bounds)
    assert oracles.open_edges_inside(mesh, bounds) == 0 and oracles.face_normals(mesh)[:, 1].min() >= 0
    assert len(growing["grass"]) > 60_000
    assert 24 <= sum(len(growing[name]) for name in growing if name.startswith("tree.")) <= 100
    assert (oracles.wall_heights(mesh)[1] > 2).sum() > 300
    ground = terrain.sample(*np.mgrid[-100:100:1.0, -100:100:1.0])
    assert set(ground.water_kind.ravel()) == {"none", "sea", "lake", "river"}
    assert (ground.layer[(ground.river_distance < 0.3) & (ground.water_kind != "sea")] == "sand").mean() > 0.7
    ((_, stream),) = world.query(hw.River)
    assert (terrain.sample(*stream.course[:, ::2].T).water_depth > 0).all()
    quads = terrain.parts[Mesher].quads
    ways = np.diff(quads.corners[quads.cells[quads.within((-130, -130, 130, 130)), :2]], axis=1)[:, 0]
    counts = np.histogram(np.arctan2(*ways.T) % np.pi, 12)[0]
    assert counts.max() < 1.3 * counts.min()


def test_shapes_meet_their_heights_and_raise_walls_on_a_graph(make_world):
    square = np.array([(0, 0), (40, 0), (40, 40), (0, 40)])
    terrain = make_world(3, cells=80, graph={}, shapes=[hw.shapes.Plateau(square, 20.5, 0)]).terrain
    assert (terrain.sample(*np.mgrid[3:38, 3:38]).height == 20.5).all()
    assert np.allclose(oracles.wall_heights(terrain.mesh(terrain.bounds))[1], 17.5)


def test_a_walker_that_roams_the_island_is_never_under_the_ground(make_world, seed):
    world, random = make_world(base="island", seed=seed), np.random.default_rng(0)
    world.spawn(transform := hw.Transform(world.terrain.start), walker := hw.Walker())
    for step in range(3000):
        if step % 200 == 0:
            walker.move, walker.jump = tuple(random.uniform(-14, 14, 2)), True
        world.tick()
        x, y, z = transform.position
        assert y >= world.terrain.sample(x, z).height - 1e-6


@pytest.mark.full
def test_the_islands_overview_submits_few_of_its_blades(make_world, offscreen):
    world = make_world(base="island")
    blades = len(world.terrain.instances(world.terrain.bounds)["grass"])
    with offscreen(world, (1280, 720)) as camera:
        camera.shoot((20, 35, 70), (0, 5, 0))
        assert 0 < camera.renderer.tally.blades <= 0.05 * blades


@pytest.mark.parametrize("cells", [1, 3, (40, 1)])
def test_a_tiny_world_is_woven_whole(make_world, cells):
    terrain = make_world(cells=cells, cell_size=0.5, graph={}).terrain
    x0, z0, x1, z1 = terrain.bounds
    assert oracles.face_normals(terrain.mesh(terrain.bounds))[:, 1].sum() / 2 == (x1 - x0) * (z1 - z0)
