"""Draw a world from a camera, into the current GL context."""

import math

import numpy as np

from headwater.arrays import ByteArray, Float64Array
from headwater.components.chunk import ChunkTable
from headwater.components.daylight import TimeOfDay
from headwater.components.light import Light
from headwater.components.places import Settlement
from headwater.components.plants import GrassTable
from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.errors import number
from headwater.render import textures
from headwater.render.backdrop import sea_pass, sky_pass
from headwater.render.buffers import DrawStats
from headwater.render.chunk_passes import ChunkPasses
from headwater.render.context import delete, gl
from headwater.render.frame import FrameUniforms
from headwater.render.grass_pass import GrassPass
from headwater.render.lamps import Lamps
from headwater.render.land_light import LandLight
from headwater.render.models import Models
from headwater.render.program import bind_texture
from headwater.render.prop_pass import PropPass
from headwater.render.quality import Quality
from headwater.render.scene import Scene
from headwater.render.shadows import ShadowMaps
from headwater.render.spray import SprayPass
from headwater.render.surround import surround_of
from headwater.render.target import RenderTarget
from headwater.world.geometry.view import View
from headwater.world.recipes.scatter_rule import BLADES
from headwater.world.runtime.seeds import derive
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.viewers import PlantViewer
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.paint.lighting import lighting_at
from headwater.world.terrain.paint.textures import facets, mottle, strata
from headwater.world.terrain.queries.sampling import water_level_at
from headwater.world.world import World

_MIN_NEAR_PLANE = 0.15  # metres
_TREETOPS = 30.0  # metres above the ground


class Renderer:
    def __init__(self, world: World, quality: Quality) -> None:
        is_a_game = world.registry.is_a_game  # so its first light or model must not wait for shaders
        quality = quality._replace(lamps=quality.lamps or is_a_game or _has_lights(world))
        self.world, self.quality, self.tally, self._lamps = world, quality, DrawStats(), Lamps()
        self.wireframe = False
        planter = world.terrain.planter
        self.props = PropPass(planter.scatterer.catalogue, quality, self.tally)
        if is_a_game:
            self.props.prepare_models()
        self.grass = GrassPass(self.props.store, quality, self.tally)
        if planter.grass_reach:
            self.grass.shape(world.terrain.meshes(BLADES)[0])
        self._blueprint, self._revised = world.terrain.parts[Blueprint], 0
        self._models = Models(self.props.store, self._blueprint.catalogue)
        self.scene = Scene(self.props.store, self.tally)
        self.scene.add_scenery(surround_of(world.terrain))
        self._passes, self._shadows = ChunkPasses(self.scene, quality), ShadowMaps(quality)
        self._sky, self._sea = sky_pass(quality.fine, self.tally), sea_pass(quality, self.tally)
        self._textures = {m.__name__: textures.upload(m(), quality.fine) for m in (mottle, facets, strata)}
        self._land_light = LandLight(world)
        self._spray = SprayPass(world.terrain, quality.fine, self.tally)
        self._frame, self.target = FrameUniforms(), RenderTarget((1, 1))
        self._weather = derive(self._blueprint.settings.seed, "weather") % 4096  # each has its own sky
        self._near, self._now = _MIN_NEAR_PLANE, 0.0

    @property
    def is_outdated(self) -> bool:
        """Whether the world has been replaced, or has gained a light that these shaders cannot draw."""
        lacks_lamps = not self.quality.lamps and _has_lights(self.world)
        return lacks_lamps or self.world.terrain.parts[Blueprint] is not self._blueprint

    def successor(self, quality: Quality | None = None) -> "Renderer":
        """Return a new renderer for the world as it is now, and close this one unless that fails."""
        other = Renderer(self.world, quality or self.quality)
        self.close()
        return other

    def draw(self, entity: int, dt: float | None = None) -> None:
        """Draw what the entity's `Camera` sees, at its viewport's size, into `target`.

        `dt` is the time since the last frame. Without it the picture is a still: nothing dissolves or waits.
        """
        world, camera = self.world, self.world.get(entity, Camera)
        view = View.of(world.get(entity, Transform), camera)
        viewer = PlantViewer.of(world.state.entities, entity)
        if self.target.size != camera.viewport:
            target = RenderTarget(camera.viewport, self.quality.samples)
            self.target.close()
            self.target = target
        self._now += dt or 0.0
        self.tally.clear()
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glDisable(gl.GL_BLEND)
        gl.glDisable(gl.GL_CULL_FACE)
        self.scene.update(world, view.eye, self._now, dt is None)
        self.scene.limit_scenery(view.eye, (world.try_get(entity, Viewer) or Viewer()).distance)
        planes = view.planes()
        cover = self.grass.update(world.resource(GrassTable), planes, self._now, dt is None)
        self.props.update(viewer, dt)
        self.props.store.hide(world.terrain.planter.removed.ids)
        changed = self._models.update(world, entity, view.eye, self.quality.shadow_radii[0])
        revised, self._revised = self._revised, world.resource(ChunkTable).revised
        changed |= revised != self._revised
        meshes = self.props.load(world.resource(Workers), dt is None)
        if self.props.models and self._models.palette.size:
            self.props.models.set_bones(self._models.palette.matrices())
        self._lamps.update(world, self._frame, view.eye, planes)
        self._update_lighting(view, self.scene.version + meshes + self._models.version, changed, dt is None)
        self._flush()
        self._set_camera(view)
        # What is near and cheap to shade goes first, and hides some of the ground.
        thinning = viewer.thinning(world.terrain.planter.grass_reach)
        self.grass.draw(world.resource(GrassTable), view.eye, thinning)
        self._flush()
        of_chunks = self.props.runs_of(self.scene.near(planes))
        self.props.draw(np.concatenate([cover, self._models.runs, of_chunks]), planes)
        self._flush()
        self._draw_land(self.scene.visible(world, planes), view.eye)
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def colors(self) -> ByteArray:
        return self.target.colors()

    def depths(self) -> Float64Array:
        """Return each pixel's view depth in metres, to ground, a plant or fresh water; otherwise inf."""
        with np.errstate(divide="ignore"):
            return self._near / (1 - self.target.depths().astype(np.float64))

    def close(self) -> None:
        parts = self.scene, self._passes, self.props, self.grass, self._shadows, self._sky, self._sea
        for part in (*parts, self._land_light, self._spray, self._lamps, self._frame, self.target):
            part.close()
        delete(gl.glDeleteTextures, *self._textures.values())

    def _flush(self) -> None:
        """Flush at `low`, so that a software renderer's threads fill one pass while the next is set up."""
        if not self.quality.fine:
            gl.glFlush()

    def _update_lighting(self, view: View, version: int, changed: bool, still: bool) -> None:
        lighting = lighting_at(number("TimeOfDay.hour", self.world.resource(TimeOfDay).hour))
        self._frame.set_environment(view.eye, self.world.time + self._weather, lighting)
        self._land_light.update(self._frame, view.eye, lighting.light, still)
        self._frame.block["nearby"][:3] = _paved_circle(self.world, view.eye)
        for sampler, texture in self._textures.items():
            bind_texture(sampler, gl.GL_TEXTURE_2D, texture)
        columns = self.world.resource(ChunkTable).columns
        nearest = float(columns.distance[columns.shown].min(initial=1e5)) if columns.shown.any() else 0.0
        self._shadows.update(
            self._frame, view.eye, lighting.light, nearest, self._now, version, changed, self._cast, still
        )

    def _cast(self, planes: Float64Array, texels: float) -> None:
        """Draw the shadow casters inside the planes."""
        slots = self.scene.near(planes)
        slots = slots[slots["row"] > 0]
        slots["shows"] = 0, 1
        # Only back faces cast shadows, so lit ground never gets shadow acne.
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glCullFace(gl.GL_FRONT)
        self._passes.cast_shadows(slots)
        gl.glCullFace(gl.GL_BACK)
        gl.glDisable(gl.GL_CULL_FACE)
        self.props.draw(np.concatenate([self._models.casters, self.props.runs_of(slots)]), planes, texels)

    def _set_camera(self, view: View) -> None:
        (x, y, z), sea, block = view.eye.tolist(), self.world.terrain.sea_level, self._frame.block
        room = min(_clearance(self.world, y) - _TREETOPS, abs(y - sea))
        if room > 8 * _MIN_NEAR_PLANE:
            room = min(room, self._models.gap(view.eye, self.props.extents))
        self._near = max(_MIN_NEAR_PLANE, room / 8)
        block["sea_height"], block["submerged"] = sea - y, y < sea or _in_fresh_water(self.world, x, y, z)
        block["pixel_size"] = 2 * view.half_height / self.target.size[1]
        self._frame.set_perspective(view, self._near)
        self.target.bind()
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)

    def _draw_land(self, slots: np.ndarray, eye: Float64Array) -> None:
        gl.glEnable(gl.GL_CULL_FACE)
        self._passes.draw_ground(slots, self.wireframe)
        gl.glDisable(gl.GL_CULL_FACE)
        self._sky.draw()
        self._flush()
        self.target.bind_reflection()
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._passes.draw_water(slots)
        gl.glDepthMask(False)
        self._sea.draw()
        self.props.draw_blended()
        self._spray.draw(eye)
        gl.glDisable(gl.GL_BLEND)
        gl.glDepthMask(True)


def _has_lights(world: World) -> bool:
    return bool(world.state.entities.join(Transform, Light).ids.size)


def _paved_circle(world: World, eye: Float64Array) -> tuple[float, float, float]:
    """Return the x and z from the eye, and the radius, of the nearest circle in which paths are paved."""
    if world.terrain.parts[Blueprint].settings.ground.paving == "everywhere":
        return 0.0, 0.0, 1e9
    (x, _, z), towns = eye.tolist(), [town for _, town in world.query(Settlement)]
    towns += (town for each in world.terrain.loaded_provinces(eye) for town in each.of_kind(Settlement))
    circles = ((town.position[0] - x, town.position[2] - z, town.radius) for town in towns)
    return min(circles, key=lambda circle: math.hypot(*circle[:2]) - circle[2], default=(0.0, 0.0, -1e9))


def _in_fresh_water(world: World, x: float, y: float, z: float) -> bool:
    """Return whether a point is under fresh water. Only cached ground counts, since a frame must not wait."""
    provider = world.terrain.provider
    blocks = provider.grid.blocks((x - 0.1, z - 0.1, x + 0.1, z + 0.1))
    return all(map(provider.cached, blocks)) and y < water_level_at(provider, x, z)


def _clearance(world: World, height: float) -> float:
    """Return the eye's height above all visible ground. It lets the near plane move out, for finer depth."""
    columns = world.resource(ChunkTable).columns
    return height - float(columns.box[columns.visible, 4].max(initial=world.terrain.sea_level))
