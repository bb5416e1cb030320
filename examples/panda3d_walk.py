"""Walk a streamed world in Panda3D, with the arrow keys. With no display, it saves a picture."""

import os
import sys

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3

import headwater as hw

OFFSCREEN = sys.platform == "linux" and "DISPLAY" not in os.environ
SUN, WATER = np.array([0.5, 0.75, 0.43]), (0.1, 0.42, 0.58)
p3.load_prc_file_data("", "coordinate-system y-up-right\naudio-library-name null")  # Headwater's axes
p3.load_prc_file_data(
    "", "window-type offscreen\nload-display p3tinydisplay TinyOffscreenGraphicsPipe" * OFFSCREEN
)


def add_mesh(parent, positions, colors, triangles):
    data = p3.GeomVertexData("", p3.GeomVertexFormat.get_v3c4(), p3.Geom.UH_static)
    rows = np.zeros(len(positions), [("at", "f4", 3), ("color", "u1", 3), ("alpha", "u1")])
    rows["at"], rows["color"], rows["alpha"] = positions, np.clip(colors, 0, 1) * 255, 255
    data.modify_array_handle(0).copy_data_from(rows.tobytes())
    faces, geom, node = p3.GeomTriangles(p3.Geom.UH_static), p3.Geom(data), p3.GeomNode("")
    faces.set_index_type(p3.Geom.NT_uint32)
    faces.modify_vertices().modify_handle().copy_data_from(triangles.astype("u4").tobytes())
    geom.add_primitive(faces)
    node.add_geom(geom)
    return parent.attach_new_node(node)


def node_of(surface):
    node, lit = app.render.attach_new_node("chunk"), 0.6 + 0.45 * (surface.normals @ SUN).clip(0)[:, None]
    node.set_pos(*surface.origin)
    colors = np.where(surface.positions[:, 1:2] < world.terrain.sea_level, WATER, surface.colors * lit)
    add_mesh(node, surface.positions, colors, surface.triangles[: surface.own])
    ends = surface.positions[surface.outline]  # a skirt hides the gap beside another level of detail
    corners = np.hstack([ends, ends[:, ::-1] - (0, surface.relief + 1, 0)]).reshape(-1, 3)
    quads = np.arange(0, len(corners), 4)[:, None] + (0, 1, 2, 0, 2, 3)
    add_mesh(node, corners, colors[surface.outline[:, [0, 1, 1, 0]].ravel()], quads).set_two_sided(True)
    if water := surface.water:
        add_mesh(node, water.vertices[:, :3], WATER, water.triangles[: water.own])
    return node


def step(task):
    held, dt = "arrow_up".__eq__ if OFFSCREEN else app.mouseWatcherNode.is_button_down, app.clock.dt
    feet.yaw += 90 * dt * (held("arrow_left") - held("arrow_right"))
    sin, cos = hw.geometry.sin_cos(feet.yaw)
    walker.move = -6 * sin * held("arrow_up"), -6 * cos * held("arrow_up")
    world.tick(0.1 if OFFSCREEN else dt)
    shown = {surface for _, chunk, surface in world.query(hw.Chunk, hw.Surface) if chunk.shown}
    for surface in nodes.keys() - shown:
        nodes.pop(surface).remove_node()
    nodes.update({surface: node_of(surface) for surface in shown - nodes.keys()})
    app.camera.set_pos_hpr(tuple(np.add(feet.position, (0, 1.7, 0))), (feet.yaw, 0, 0))
    return task.cont


with hw.World("valley") as world:
    feet, walker, nodes = hw.Transform(world.terrain.start, yaw=world.terrain.start_yaw), hw.Walker(), {}
    world.spawn(feet, walker, hw.Viewer(cell_pixels=20, plants=0))
    world.settle()
    app = ShowBase()
    app.disable_mouse()
    app.set_background_color(0.55, 0.72, 0.92, 1)
    app.camLens.set_near_far(0.5, 15_000)
    app.camLens.set_min_fov(60)
    app.task_mgr.add(step)
    for _ in range(30) if OFFSCREEN else app.run():
        app.task_mgr.step()
    print(f"Drew {len(nodes)} chunks to {app.screenshot('panda3d.png', defaultFilename=False)}.")
