"""Read back what the real vertex shaders make of each instance, by transform feedback."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import headwater as hw
from headwater.components.plants import GrassTable

AWKWARD = 53_101  # half precision has nothing between 53,088 and 53,120


def srgb_to_linear(color):
    return np.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


def capture(program, owner, outputs):
    """Records the vertices of each later `owner.draw` under `program`, into the list that it returns."""
    from headwater.render.context import delete, generate, gl

    layout, draw, calls = np.dtype([("index", "i4"), *((name, "f4", 3) for name in outputs)]), owner.draw, []
    program.link(layout.names)

    def recording(*arguments):
        current, written, out = gl.GLint(), gl.GLuint(), np.zeros(3_000_000, layout)
        gl.glGetIntegerv(gl.GL_CURRENT_PROGRAM, current)
        if current.value != program.id:
            return draw(*arguments)
        buffer, query = generate(gl.glGenBuffers), generate(gl.glGenQueries)
        gl.glBindBufferBase(gl.GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer)
        gl.glBufferData(gl.GL_TRANSFORM_FEEDBACK_BUFFER, out.nbytes, None, gl.GL_STREAM_READ)
        gl.glBeginQuery(gl.GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, query)
        gl.glBeginTransformFeedback(gl.GL_TRIANGLES)
        draw(*arguments)
        gl.glEndTransformFeedback()
        gl.glEndQuery(gl.GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN)
        gl.glGetQueryObjectuiv(query, gl.GL_QUERY_RESULT, written)
        gl.glGetBufferSubData(gl.GL_TRANSFORM_FEEDBACK_BUFFER, 0, out.nbytes, out.ctypes.data)
        delete(gl.glDeleteBuffers, buffer)
        delete(gl.glDeleteQueries, query)
        return calls.append(out[: 3 * written.value])

    owner.draw = recording
    return calls


def test_each_of_100_000_blades_has_its_own_index_transform_and_colour(make_world, offscreen):
    grass = {
        "spacing": 0.1,
        "density": "threshold(x, 0) * threshold(z, 0)",
        "tint": [[0.3, 1.9, 0.5], [1.9, 0.3, 1.6]],
    }
    world = make_world(
        "5 + x / 9", cells=[32, 32], scatter={"grass": {**grass, "scale": [0.3, 2], "lean": 0}}
    )
    eye = np.array([16.0, 26.0, 16.01])
    with offscreen(world, (1200, 1200)) as camera:
        camera.plants = 3  # so that none is thinned
        program, pattern = camera.renderer.grass.forms[0]
        calls = capture(program, pattern, ["root", "upright", "albedo"])
        camera.shoot(eye, (16, 0, 16), fov=100)
    vertices, placed = max(calls, key=len).reshape(-1, 27), world.terrain.instances((0, 0, 32, 32))["grass"]
    vertices = vertices[np.argsort(vertices["index"][:, 0])]
    assert len(placed) > 100_000 > AWKWARD
    assert (vertices["index"] == np.arange(len(placed))[:, None]).all()

    cover = max(world.resource(GrassTable).covers, key=lambda cover: len(cover.blades))
    assert np.abs(vertices["root"][:, 0] + eye - cover.blades["position"] - cover.origin).max() < 1e-4
    gaps, which = KDTree(placed.positions).query(vertices["root"][:, 0] + eye)
    assert gaps.max() < 1e-4 and len(set(which)) == len(placed)
    mesh = world.terrain.meshes("grass")[0]
    local = mesh.positions[mesh.triangles.ravel()] * placed.scales[which, None]
    expected = np.einsum("nij,nkj->nki", Rotation.from_quat(placed.rotations[which]).as_matrix(), local)
    assert np.abs(vertices["upright"] - expected).max() < 1e-3
    color = vertices["albedo"][:, 0]
    assert np.abs(color - srgb_to_linear(np.minimum(placed.tints[which], 1))).max() < 0.01
    assert (np.abs(np.diff(color, axis=0)).max(axis=1) > 0.01).mean() > 0.95  # so an index one out would fail
    assert np.abs(color[AWKWARD] - color[int(np.float16(AWKWARD))]).max() > 0.01


def test_each_of_60_000_props_has_its_own_index_transform_and_colour(make_world, offscreen):
    mesh = hw.Mesh([(0.1, 0, 0), (0.3, 0.1, 0.2), (0, 0.4, -0.1)], [(0, 1, 2)], (0.5, 0.4, 0.3))

    def shards(app):
        app.add_mesh("shard", mesh)
        looks = {"scale": (0.6, 2), "stretch": 0.4, "tint": (0.2, (1.9, 1.5, 1.0)), "lean": 1}
        app.add_scatter(hw.Scatter("shard", pattern="grid", spacing=0.25, reach=100, **looks))

    world, eye = make_world("9 + noise(20)", cells=[32, 32], plugins=[shards]), np.array([0.0, 50.0, 0.01])
    with offscreen(world, (900, 900)) as camera:
        camera.plants, props = 3, camera.renderer.props
        calls = capture(props.programs["prop", False], props.pool, ["position", "albedo"])
        camera.shoot(eye, (0, 0, 0), fov=90)
    (vertices,), placed = calls, world.terrain.instances((-32, -32, 32, 32))["shard"]
    vertices = vertices.reshape(-1, 3)
    assert len(placed) > 60_000 > AWKWARD
    assert (vertices["index"] == np.arange(len(placed))[:, None]).all()
    turns = Rotation.from_quat(placed.rotations).as_matrix()
    expected = (
        np.einsum("nij,nkj->nki", turns, mesh.positions * placed.scales[:, None]) + placed.positions[:, None]
    )
    gaps, which = KDTree(expected.reshape(-1, 9)).query((vertices["position"] + eye).reshape(-1, 9))
    assert gaps.max() < 1e-3 and len(set(which)) == len(placed)
    color = vertices["albedo"][:, 0]
    assert np.abs(color - srgb_to_linear(placed.tints[which] * mesh.colors[0])).max() < 0.01
    assert (np.abs(np.diff(color, axis=0)).max(axis=1) > 0.01).mean() > 0.9


def test_a_removed_blade_is_not_drawn_until_it_is_restored(make_world, offscreen):
    world = make_world(5, cells=32, fields={"plants": 1})
    near = world.terrain.instances((-1, -1, 1, 1))["grass"]
    player = world.spawn(hw.Transform((0, 8, 0)), hw.Viewer(), hw.Camera(pitch=-89))
    with offscreen(world, (64, 64), "low") as camera:
        program, pattern = camera.renderer.grass.forms[0]
        calls = capture(program, pattern, ["root"])

        def drawn():
            calls.clear()
            camera.through(player)
            roots = np.concatenate([call["root"] for call in calls])[:, ::2]
            return (KDTree(roots).query(near.positions[:, ::2])[0] < 1e-3).tolist()

        assert len(near) > 3 and all(drawn())
        world.remove_prop(int(near.ids[2]))
        assert drawn() == [row != 2 for row in range(len(near))]
        world.restore_prop(int(near.ids[2]))
        assert all(drawn())


@pytest.mark.parametrize("count", [0, 4, 8, 12, 64])
def test_a_buffer_texture_keeps_its_data_and_never_has_a_power_of_two_for_a_size(
    make_world, offscreen, count
):
    from headwater.render.buffers import BufferTexture
    from headwater.render.context import gl

    with offscreen(make_world(), (8, 8)):
        texture, size, data = BufferTexture("lamps"), gl.GLint(), np.arange(1, count + 1, dtype=np.float32)
        if count:
            texture.write(data)
        gl.glGetBufferParameteriv(gl.GL_TEXTURE_BUFFER, gl.GL_BUFFER_SIZE, size)
        found = np.empty(size.value // 4, np.float32)
        gl.glGetBufferSubData(gl.GL_TEXTURE_BUFFER, 0, found.nbytes, found.ctypes.data)
        texture.close()
    assert size.value.bit_count() > 1 and size.value % 16 == 0
    assert (found[:count] == data).all() and not found[count:].any()
