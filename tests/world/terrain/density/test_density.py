"""Density worlds: their function, their sectors, their smoothing, and the seams between their levels."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headwater as hw
from headwater import fields as f
from headwater.components.chunk import Block
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.intervals import bounds
from headwater.world.fields.parsing import parse
from tests import oracles

ISLAND = {
    "broad": {"octaves": 6, "scale": 500, "amplitude": 60},
    "fine": {"octaves": 10, "scale": 140, "amplitude": 14},
    "gullies": {"octaves": 10, "scale": 220, "amplitude": -18},
    "crags": {"octaves": 3, "scale": 30, "amplitude": 26, "dimensions": 3},
}
SPONGE = {"terms": {"sponge": "30 * fbm(14, octaves=2, y=y) - density.depth"}, "range": [-20, 40]}
REGION = (-70, -70, 70, 70)


def test_the_ground_is_where_the_sum_of_the_terms_is_zero(make_world):
    terms = {"hill": 9 * f.fbm(200, octaves=2, seed="a"), "crag": -25 * f.noise(60, y=f.y, seed="b")}
    x, y, z = make_world(5, seed=3, cell_size=1, density={"terms": terms}).terrain.mesh(REGION).positions.T
    assert np.abs(f.evaluate(5 - f.y + f.add(list(terms.values())), x, z, y=y, seed=3)).max() < 0.05
    assert np.ptp(y) > 20


def test_terms_as_tables_and_in_python_are_one_world(make_world):
    terms = {
        "broad": 60 * f.fbm(500, octaves=6),
        "fine": 14 * f.fbm(140, octaves=10),
        "gullies": -18 * f.fbm(220, octaves=10),
        "crags": 26 * f.fbm(30, octaves=3, y=f.y),
    }
    one, other = (make_world(density={"terms": each}).terrain.mesh(REGION) for each in (ISLAND, terms))
    assert oracles.digest(one) == oracles.digest(other)
    assert oracles.face_normals(one)[:, 1].min() < 0


def test_a_mountain_stacks_through_sectors_whose_size_changes_no_bit(make_world):
    meshes = [
        make_world(
            "max(700 - 11 * length(x, z), -400)", density={"terms": ISLAND, "sector_size": size}
        ).terrain.mesh(REGION)
        for size in (256, 16, 100, 4096)
    ]
    assert np.ptp(meshes[0].positions[:, 1]) > 3 * 256
    assert oracles.open_edges_inside(meshes[0], REGION) == 0
    assert len({oracles.digest(mesh) for mesh in meshes}) == 1


@pytest.mark.parametrize("keys", [{}, {"cell_size": 0.7, "cells": [261, 233]}], ids=["plain", "odd"])
@pytest.mark.few("odd")
def test_unfiltered_noise_is_closed_with_the_same_normals_and_colours_on_borders(make_world, seed, keys):
    mesh = make_world(seed=seed, density={**SPONGE, "sector_size": 16}, **keys).terrain.mesh(REGION)
    assert oracles.open_edges_inside(mesh, REGION) == 0
    assert oracles.most_faces_on_an_edge(mesh) == 2
    _, first, same = np.unique(mesh.positions, axis=0, return_index=True, return_inverse=True)
    assert 0.8 * len(same) < len(first) < len(same)
    assert np.array_equal(mesh.normals, mesh.normals[first[same.ravel()]])
    assert np.array_equal(mesh.colors, mesh.colors[first[same.ravel()]])


def test_air_and_rock_far_from_the_surface_are_never_computed(make_world):
    heights = []

    def spy(y):
        heights.append(y)
        return 0 * y

    terms = {"crag": "5 * noise(30, y=y) + clamp(spy(y), -1, 1)"}
    world = make_world(300, density={"terms": terms}, plugins=[lambda app: app.add_node(spy)])
    world.terrain.mesh((2, 2, 60, 60))
    assert 280 < min(map(np.min, heights)) < max(map(np.max, heights)) < 320


FORMULAS = st.recursive(
    st.sampled_from(["x", "y", "-3", "0.5", "noise(2, y=y)", "ridged(3)", "noise(1, basis='perlin')"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            [
                *(f"({{}} {sign} {{}})" for sign in "+-*/"),
                *(f"{name}({{}}, {{}})" for name in ("min", "max", "threshold", "mask", "length")),
                "curve({}, [[-2, 1], [0, -3], [1, 4], [2, 0]])",
                "smoothstep({}, 1, -1)",
                "posterise({}, 3)",
            ]
        ),
        part,
        part,
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(FORMULAS, st.floats(-4, 4), st.floats(0, 3))
def test_bounds_hold_every_value(formula, start, width):
    tape = FieldSet({"it": parse(formula)}, 0).tape(["it"], "xyz")
    low = np.array([[start], [-start], [0.0]])
    (least,), (most,) = bounds(tape, low, low + width)
    values = tape(low + width * np.random.default_rng(0).random((3, 300)))
    values = values[np.abs(values) < 1e30]
    assert ((least - 1e-9 <= values) & (values <= most + 1e-9)).all()


@pytest.mark.parametrize("level", [0, 1, 3])
@pytest.mark.parametrize("base", ["sponge", "park"])
def test_skirts_close_the_rock_of_a_chunks_sides_and_nothing_else(make_world, offscreen, base, level):
    """Then it is a solid, which leaves no gap beside a chunk of any level, and no curtain across a cave."""
    from headwater.render.vertex_packing import pack

    world = make_world(base="park") if base == "park" else make_world(density=SPONGE)
    surface = world.terrain.provider.surface(Block(level, -1, 2))
    vertices, triangles, _ = pack(surface, np.zeros((len(surface.positions), 4), np.uint8), 0)
    positions = vertices.view(np.float32)[:, :3].astype(np.float64)
    positions[vertices[:, 19] == 127, 1] = surface.low - 5
    skirts = SimpleNamespace(positions=positions, triangles=triangles[len(surface.triangles) :])
    side, random, found = 64.0 * 2**level, np.random.default_rng(0), set()
    for axis, line, way in ((0, 0, 1), (0, side, -1), (2, 0, 1), (2, side, -1)):
        points = random.uniform((0, surface.low - 4, 0), (side, surface.high, side), (60, 3))
        points[:, axis], inward = line, np.tile(way * np.eye(3)[axis], (60, 1))
        a = positions[surface.triangles[:, 0]]
        beside = SimpleNamespace(
            positions=positions, triangles=surface.triangles[np.abs(a[:, axis] - line) <= side / 32]
        )
        for point, closed in zip(
            points, oracles.ray_distances(skirts, points - inward, inward) < 1.01, strict=True
        ):
            assert closed == oracles.crossings_above(beside, point + 1e-6 * inward[0]) % 2
            found.add(bool(closed))
    assert found == {False, True}
    facing = (oracles.face_normals(skirts) * (oracles.corners(skirts).mean(axis=1) - side / 2)).sum(axis=1)
    assert facing.min() > -1e-3


def test_smoothing_puts_each_vertex_at_the_height_and_drops_what_collapses(make_world):
    height = "4 * noise(90, basis='perlin') + 120 * max(posterise(noise(40, basis='perlin'), 4), 0)"
    smooth, rough = (make_world(height, density={"smooth": on}).terrain.mesh(REGION) for on in (True, False))
    gaps = [
        np.abs(f.evaluate(height, *mesh.positions[:, ::2].T) - mesh.positions[:, 1]).max()
        for mesh in (smooth, rough)
    ]
    assert gaps[0] < 1e-5
    assert gaps[1] > 10
    assert len(smooth.triangles) < 0.8 * len(rough.triangles)
    assert oracles.open_edges_inside(smooth, REGION) == 0
    assert oracles.face_normals(smooth)[:, 1].min() > 0


def test_shapes_level_the_3d_noise_too_and_nothing_grows_on_a_house(make_world):
    shapes = [
        hw.shapes.Plateau([(20, 20), (60, 20), (60, 60), (20, 60)], 24),
        hw.shapes.Landmark("house", (-30, -30)),
    ]
    keys = {"base": "wilds", "density": {"terms": {"crags": ISLAND["crags"]}}}
    wild, world = make_world(**keys), make_world(**keys, shapes=shapes)
    terrain, ((_, house),) = world.terrain, world.query(hw.Footprint)
    assert np.abs(terrain.sample(*np.mgrid[20:60:1.3, 20:60:1.3]).height - 24).max() < 1e-4
    assert house.position[1] == pytest.approx(wild.terrain.sample(-30, -30).height, abs=0.01)
    assert np.abs(terrain.sample(*house.outline[:, ::2].T).height - house.position[1]).max() < 0.01
    assert sum(map(len, terrain.instances((-34, -32, -26, -28)).values())) == 0
    assert len(terrain.instances((30, 30, 34, 34))["grass"]) > 100


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"density": {"terms": {"a": {"scale": 9}}}}, "density.terms.a: a term needs an amplitude"),
        ({"density": {"terms": {"a": {"scale": 9, "amplitud": 1}}}}, "'amplitud'.*Did you mean 'amplitude'"),
        ({"density": {"terms": {"a": {"scale": 9, "amplitude": 1, "dimensions": 4}}}}, "must be 2 or 3"),
        ({"density": {"terms": {"a": "hills * y"}}}, "density.terms.a: unknown field 'hills'"),
        ({"density": {"terms": {"a": "2 * y"}}}, "set density.range"),
        ({"density": {"hollows": {"a": "noise(30, y=y)"}}}, "set density.range"),
        ({"density": {"terms": ISLAND, "smooth": True}}, "density.smooth .* no 3D term"),
        ({"density": {"range": [5, 1]}}, "density.range: must be"),
        ({"base": "continent", "density": {}}, "terraces.lowland.levels = 0.*rivers.count = 0"),
        ({"base": "island", "density": {}}, "a graph or a density"),
        ({"density": {}, "shapes": [hw.shapes.Lake([(0, 0), (9, 0), (9, 9)])]}, "only water is the sea"),
        ({"shapes": [hw.shapes.Sphere((0, 0, 0))]}, r"give the recipe a \[density\] table"),
    ],
)
def test_faults_name_their_cause(make_world, keys, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        make_world(**keys)


@pytest.mark.seeds(20)
def test_the_start_is_dry_and_fit_to_stand_on_among_crags(make_world, seed):
    terrain = make_world("30 - length(x, z) / 12", base="wilds", seed=seed, density={"terms": ISLAND}).terrain
    ground = terrain.sample(*terrain.start[::2])
    assert (ground.water_depth, ground.slope < 25) == (0, True)
