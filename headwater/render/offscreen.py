"""Take pictures without a window."""

import gc
import math
from typing import Self

import numpy as np

from headwater.arrays import ByteArray
from headwater.components.transform import Transform
from headwater.components.viewer import Camera, Viewer
from headwater.render.context import open_window, renderer_name
from headwater.render.quality import choose_quality
from headwater.render.renderer import Renderer
from headwater.render.surround import sight_in
from headwater.world.fields.grids import sample_points
from headwater.world.geometry.view import aim
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.stages.shapes import BroadHeight
from headwater.world.terrain.terrain import Terrain
from headwater.world.world import World

Point = tuple[float, float, float]


class Offscreen:
    """A hidden GL context that renders pictures of one world."""

    def __init__(self, world: World, size: tuple[int, int], quality: str | None = "high") -> None:
        self.world, self.size = world, size
        self._window = open_window((16, 16))
        self.renderer = Renderer(world, choose_quality(quality, renderer_name()))
        self.plants = self.renderer.quality.plants

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._window.switch_to()
        self.renderer.close()
        self._window.close()

    def through(self, entity: int) -> ByteArray:
        """Render what an entity's camera sees, once the ground has streamed in."""
        camera = self.world.get(entity, Camera)
        camera.viewport, camera.pixel_ratio = self.size, 1.0
        self.world.settle()
        self._window.switch_to()
        if self.renderer.is_outdated:
            self.renderer = self.renderer.successor()
            gc.collect()  # the world that it drew has cycles
        self.renderer.draw(entity)
        return self.renderer.colors()

    def shoot(self, eye: Point, target: Point, fov: float = 60.0) -> ByteArray:
        transform, camera = Transform(eye), Camera(height=0.0, fov=fov)
        aim(transform, camera, target)
        distance = max(sight_in(self.world.terrain), 2 * math.dist(eye, target))
        cell_pixels = self.renderer.quality.cell_pixels * _cell_pixels_factor(eye, target)
        viewer = Viewer(distance=distance, cell_pixels=cell_pixels, plants=self.plants)
        entity = self.world.spawn(transform, camera, viewer)
        try:
            return self.through(entity)
        finally:
            self.world.despawn(entity)


def _cell_pixels_factor(eye: Point, target: Point) -> float:
    """Return a factor that makes cells finer from high up, where no near ground uses up triangles."""
    return 0.4 if eye[1] - target[1] > 1000 else 1.0


def overview(terrain: Terrain) -> tuple[Point, Point]:
    """Return an eye and a target that frame the whole world, or the middle of an endless one."""
    grid = terrain.provider.grid
    (x, z), half = grid.middle, min(float(grid.half_size.max()), 50_000.0) if terrain.bounds else 3000.0
    x0, z0, x1, z1 = terrain.parts[Shaper].playable(grid.bounds)
    if terrain.provider.provinces:
        x, _, z = terrain.start
    if not terrain.bounds and x1 < math.inf:
        x, z, half = (x0 + x1) / 2, (z0 + z1) / 2, 0.7 * max(x1 - x0, z1 - z0)
    if terrain.bounds:  # an island in a wide sea fills the picture
        places = sample_points(grid.coarse_lattice(1, 64), 0)
        dry = places[:, terrain.parts[BroadHeight].at(places) > terrain.sea_level]
        if dry.size and (reach := float(np.abs(dry.T - (x, z)).max())) < 0.75 * half:
            half = max(0.9 * reach, half / 8)
    ground = float(np.fmax(terrain.sample(x, z).height, terrain.sea_level))
    return (x, ground + 1.05 * half, z + 1.12 * half), (x, ground, z + 0.3 * half)
