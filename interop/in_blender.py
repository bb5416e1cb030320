"""Open exports in Blender, ray-cast them, count their props and render some. The jobs come on stdin."""

import json
import sys

import bpy
from mathutils import Vector
from mathutils.bvhtree import BVHTree


def z_up(x, y, z):
    return Vector((x, -z, y))


def worst_miss(rays):
    chunks = bpy.data.objects["terrain"].children
    trees = [BVHTree.FromObject(each, bpy.context.evaluated_depsgraph_get()) for each in chunks]
    worst = 0.0
    for x, z, height in rays:
        hits = (tree.ray_cast(z_up(x, 400, z), Vector((0, 0, -1)))[0] for tree in trees)
        worst = max(worst, abs(max(hit.z for hit in hits if hit) - height))
    return worst


def render(eye, target, path):
    scene = bpy.context.scene
    camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    camera.location, camera.data.lens, camera.data.clip_end = z_up(*eye), 28, 5000
    camera.rotation_euler = (z_up(*target) - camera.location).to_track_quat("-Z", "Y").to_euler()
    sun.data.energy, sun.rotation_euler = 4, (0.7, 0.5, 0)
    for each in (camera, sun):
        scene.collection.objects.link(each)
    scene.world = bpy.data.worlds.new("sky")
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = 0.35, 0.5, 0.8, 1
    scene.camera, scene.render.engine, scene.cycles.samples = camera, "CYCLES", 12
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = 960, 540, path
    scene.view_settings.view_transform = "Standard"
    bpy.ops.render.render(write_still=True)


sound = True
for job in json.load(sys.stdin):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=job["file"], loglevel=40)
    groups = {group.name: len(group.children) for group in bpy.data.objects["props"].children}
    miss, counted = worst_miss(job["rays"]), {rule: groups.get(rule, 0) for rule in job["props"]}
    good = miss < 1e-3 and counted == job["props"]
    name, total = job["file"].rpartition("/")[2], sum(groups.values())
    found = f"rays within {miss * 1000:.2f} mm, {total:,} props"
    print(f"{'ok' if good else 'FAILED'}: {name} in Blender {bpy.app.version_string}: {found}")
    sound &= good
    if job["view"]:
        render(*job["view"], job["picture"])
sys.exit(not sound)
