import numpy as np

import headwater as hw
from headwater.world.geometry.simplification import simplified


def area(mesh):
    a, b, c = mesh.positions[mesh.triangles.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def test_a_far_form_keeps_the_walls_and_their_colour_and_drops_the_trim():
    trim = [hw.Mesh.box((0.1, 0.1, 0.1), "#0000ff").moved((n / 10 - 1.4, 5.3, 5)) for n in range(3)]
    walls = hw.Mesh.box((10, 8, 10), "#ff0000")
    far = simplified(hw.Mesh.join([walls, *trim]), 2.0)
    assert len(far.triangles) == 12 and area(far) == area(walls)
    assert (far.colors == (1, 0, 0)).all()


def test_a_mesh_inside_one_cube_has_no_far_form():
    assert simplified(hw.Mesh.box((1, 1, 1)).moved((-7, 3, 2)), 5.0) is None
