"""The core plugin: the built-in components, events and resources, and the systems in order."""

import contextlib
from typing import Any

import numpy as np

from headwater.components.animation import Animation, Parent
from headwater.components.crowd import Crowd
from headwater.components.daylight import TimeOfDay
from headwater.components.events import (
    AreaEntered,
    AreaLeft,
    Arrived,
    BiomeChanged,
    Clicked,
    PlaceReached,
    Quit,
    Saved,
    Started,
    Stuck,
    WaterEntered,
    WaterLeft,
)
from headwater.components.hud import Hud
from headwater.components.light import Light
from headwater.components.model import MAX_TINT, Collider, Model
from headwater.components.sound import Ambience, Sound
from headwater.components.transform import Transform
from headwater.components.viewer import Camera, FollowsQuality, Viewer
from headwater.components.walker import Player, Route, Walker
from headwater.systems.animation import animation, attachments
from headwater.systems.areas import Areas, AreaSystem
from headwater.systems.arrivals import Visits, arrivals
from headwater.systems.camera import CameraSystem
from headwater.systems.controls import ACTIONS, AXES, controls
from headwater.systems.cover import CoverSystem
from headwater.systems.crowds import CrowdSystem
from headwater.systems.culling import culling
from headwater.systems.daylight import daylight
from headwater.systems.distance import distance
from headwater.systems.facing import facing
from headwater.systems.following import FollowingSystem
from headwater.systems.generation import GenerationSystem
from headwater.systems.handover import handover
from headwater.systems.lod import lod
from headwater.systems.movement import movement
from headwater.systems.prefetch import PrefetchSystem
from headwater.systems.provinces import SolvingSystem, residents
from headwater.systems.refinement import RefinementSystem
from headwater.systems.revising import RevisingSystem
from headwater.systems.scatter import ScatterSystem
from headwater.systems.sounds import SoundSystem
from headwater.systems.streaming import streaming
from headwater.systems.surroundings import Surroundings, into_arrays, surroundings
from headwater.systems.thinning import thinning
from headwater.world.assembly.registry import Registry
from headwater.world.gameplay.input import Pressed, Scrolled, Turned
from headwater.world.gameplay.walking.riding import Riders
from headwater.world.gameplay.walking.tiles import WalkingGround


def _name(cls: type) -> str:
    """Return a class's name in snapshots. A class that is renamed must keep its old one here."""
    return f"headwater.{cls.__name__.lower()}"


def _clamp_tint(model: dict[str, Any]) -> dict[str, Any]:
    """Migrate a `Model` from version 1, which held any tint and drew the nearest that is in range."""
    with contextlib.suppress(TypeError, ValueError):  # it is text, or was never drawn
        if (np.asarray(model["tint"], float) != (tint := np.clip(model["tint"], 0, MAX_TINT))).any():
            return model | {"tint": tuple(tint.tolist())}
    return model


def core(app: Registry) -> None:
    for component in (Transform, Walker, Player, Route, Viewer, FollowsQuality, Camera, Collider, Crowd):
        app.add_component(component, _name(component))
    for effect in (Animation, Parent, Light, Sound):
        app.add_component(effect, _name(effect))
    app.add_component(Model, _name(Model), version=2, migrations={1: _clamp_tint})
    walker_events = WaterEntered, WaterLeft, BiomeChanged, PlaceReached, Arrived, Stuck
    for event in (
        Started,
        Saved,
        Quit,
        *walker_events,
        AreaEntered,
        AreaLeft,
        Pressed,
        Turned,
        Scrolled,
        Clicked,
    ):
        app.add_event(event, _name(event))
    for resource in (TimeOfDay, Visits, Areas, Riders):
        app.add_resource(resource, _name(resource))
    app.add_resource(Surroundings, _name(Surroundings), version=2, migrations={1: into_arrays})
    app.add_resource(Hud, save=False)
    app.add_resource(Ambience, save=False)
    app.add_resource(WalkingGround, save=False)
    for action, keys in ACTIONS.items():
        app.add_action(action, keys)
    for axis, ends in AXES.items():
        app.add_axis(axis, *ends)
    app.add_system(controls, phase="input")
    app.add_system(residents, phase="simulate", name="province_entities")
    app.add_system(facing, phase="simulate")
    app.add_system(FollowingSystem(), phase="simulate", name="following")
    app.add_system(movement, phase="simulate")
    app.add_system(CrowdSystem(), phase="simulate", name="crowds")
    app.add_system(surroundings, phase="simulate")
    app.add_system(arrivals, phase="simulate")
    app.add_system(AreaSystem(), phase="simulate", name="areas")
    app.add_system(daylight, phase="simulate")
    app.add_system(animation, phase="simulate")
    app.add_system(SoundSystem(), phase="simulate", name="sounds")
    app.add_system(attachments, phase="simulate", last=True)
    app.add_system(CameraSystem(), phase="stream", name="camera")
    app.add_system(distance, phase="stream")
    app.add_system(SolvingSystem(), phase="stream", name="province_solving")
    app.add_system(PrefetchSystem(), phase="stream", name="prefetch")
    app.add_system(streaming, phase="stream")
    app.add_system(GenerationSystem(), phase="generate", name="generation")
    app.add_system(RefinementSystem(), phase="refine", name="refinement")
    app.add_system(RevisingSystem(), phase="refine", name="revising")
    app.add_system(ScatterSystem(), phase="scatter", name="scatter")
    app.add_system(CoverSystem(), phase="scatter", name="cover")
    app.add_system(lod, phase="lod")
    app.add_system(handover, phase="lod")
    app.add_system(thinning, phase="lod")
    app.add_system(culling, phase="cull")
