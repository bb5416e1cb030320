"""Files that are written once, and are then the artist's: their scene, one to play it, and the project."""

import numpy as np

from headwater.world.export.godot.library import Library
from headwater.world.export.godot.resources import (
    External,
    Resource,
    SceneNode,
    Struct,
    color,
    transform,
    vector,
)
from headwater.world.export.godot.text_format import scene_text
from headwater.world.terrain.paint.lighting import lighting_at
from headwater.world.terrain.paint.palette import srgb_of

GENERATED, LEVEL, PLAY, PROJECT = "world.tscn", "level.tscn", "play.tscn", "project.godot"
_PROJECT = """config_version=5

[application]

config/name="Headwater"
run/main_scene="res://play.tscn"

[display]

window/size/viewport_width=1280
window/size/viewport_height=720

[rendering]

anti_aliasing/quality/msaa_3d=1
"""
_SKY, _AMBIENT_COLOR, _NO_REFLECTIONS, _HAZE_DISTANCE = 2, 2, 1, 7500.0


def starter_files(library: Library, hour: float, as_project: bool) -> dict[str, bytes]:
    level = SceneNode("Level", External("PackedScene", GENERATED))
    files = {LEVEL: scene_text(level), PLAY: scene_text(_play(library, hour))}
    return files | ({PROJECT: _PROJECT.encode()} if as_project else {})


def _play(library: Library, hour: float) -> SceneNode:
    lighting = lighting_at(hour % 24)
    sunlight, skylight, bounce, zenith, horizon, glow, haze = lighting.colors
    values = {"zenith": zenith, "horizon": horizon, "glow": glow, "sunlight": sunlight, "skylight": skylight}
    sky = {"shader": library.source("sky.gdshader"), "shader_parameter/mottle": library.pattern("mottle")}
    sky_material = Resource(
        "ShaderMaterial", sky | {f"shader_parameter/{k}": vector(v) for k, v in values.items()}
    )
    environment = {
        "background_mode": _SKY,
        "sky": Resource("Sky", {"sky_material": sky_material, "radiance_size": 0}),
        "ambient_light_source": _AMBIENT_COLOR,
        "ambient_light_color": color(srgb_of(0.8 * skylight + 0.2 * bounce)),
        "ambient_light_energy": 1.05,
        "reflected_light_source": _NO_REFLECTIONS,
        "fog_enabled": True,
        "fog_light_color": color(srgb_of(0.7 * haze + 0.3 * horizon)),
        "fog_density": 1 / _HAZE_DISTANCE,
        "fog_sky_affect": 0.0,
    }
    across = np.cross((0, 1, 0), lighting.light)
    across /= np.linalg.norm(across)
    axes = np.column_stack([across, np.cross(lighting.light, across), lighting.light])
    energy = max(float(sunlight.max()), 1e-6)
    sun = {"transform": Struct("Transform3D", (*axes.ravel().tolist(), 0, 0, 0)), "light_energy": energy}
    sun |= {"light_color": color(srgb_of(sunlight / energy)), "shadow_enabled": True}
    sun |= {
        "directional_shadow_mode": 1,
        "directional_shadow_max_distance": 260.0,
        "directional_shadow_split_1": 0.18,
    }
    body = {
        "transform": transform((0, 0.9, 0)),
        "shape": Resource("CapsuleShape3D", {"radius": 0.35, "height": 1.8}),
    }
    view = {"transform": transform((0, 1.65, 0)), "fov": 60.0, "near": 0.2, "far": 40_000.0}
    parts = [SceneNode("shape", "CollisionShape3D", body), SceneNode("camera", "Camera3D", view)]
    children = [
        SceneNode("level", External("PackedScene", LEVEL)),
        SceneNode("environment", "WorldEnvironment", {"environment": Resource("Environment", environment)}),
        SceneNode("sun", "DirectionalLight3D", sun),
        SceneNode("player", "CharacterBody3D", {"script": library.source("player.gd")}, parts),
    ]
    return SceneNode("Play", "Node3D", {"script": library.source("play.gd")}, children)
