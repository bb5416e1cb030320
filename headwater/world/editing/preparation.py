"""Make a shape or a brush into an `Edit`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import headwater.world.terrain.shapes.distances as op
from headwater.arrays import Float64Array, Region
from headwater.errors import HeadwaterError
from headwater.world.ecs.entities import FIRST_EDITED_ID
from headwater.world.editing import brushes
from headwater.world.editing.levels import level_height
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.polylines import lengths, smoothed
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import Edit
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.authored import authored_waters
from headwater.world.terrain.rivers.survey import Survey
from headwater.world.terrain.rivers.trails import with_trails
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.components import marks_of
from headwater.world.terrain.shapes.footprints import footprints_of
from headwater.world.terrain.shapes.grading import settle
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.shapes.table import ShapeContext
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.network import WaterNetwork


class GroundReadings:
    """Keeps what an edit reads of the world; or, given what it once read, tells it the same again."""

    def __init__(self, terrain: Terrain, kept: Float64Array | None = None) -> None:
        self._terrain, self._kept, self._read = terrain, kept, [np.zeros(0)]

    @property
    def readings(self) -> Float64Array:
        return np.concatenate(self._read)

    def numbers(self, count: int, find: Callable[[], Any]) -> Float64Array:
        if self._kept is None:
            values = np.ravel(find()).astype(np.float64)
        else:
            values, self._kept = self._kept[:count], self._kept[count:]
        if values.size != count or not np.isfinite(values).all():
            raise HeadwaterError("an edit does not have the readings of the ground that it needs")
        self._read.append(values)
        return values

    def heights(self, points: Float64Array) -> Float64Array:
        """At points (..., 2). In a river or a lake, it is the height of the banks."""

        def find() -> Float64Array:
            terrain = self._terrain
            ground = terrain.sample(
                *np.clip(points[..., :2], *np.reshape(terrain.parts[Grid].bounds, (2, 2))).T
            )
            freeboard = terrain.parts[WaterNetwork].gauge.freeboard
            bank = np.where(ground.water_kind == "sea", np.nan, ground.water_level + freeboard)
            return np.nan_to_num(np.fmax(ground.height, bank), nan=terrain.sea_level).T

        return self.numbers(points[..., 0].size, find).reshape(points.shape[:-1])


class _EditedSurvey(Survey):
    def __init__(self, parts: Parts, reader: GroundReadings) -> None:
        super().__init__(parts[Settings], parts[Grid], parts[Relief], parts[Shaper])
        self._reader = reader

    def heights(self, points: Float64Array) -> Float64Array:
        return self._reader.heights(points)


def prepare(number: int, thing: Any, terrain: Terrain, kept: Float64Array | None = None) -> Edit:
    """`kept` is what it read when it was first made."""
    parts, reader, entity = terrain.parts, GroundReadings(terrain, kept), FIRST_EDITED_ID + number
    settings, mesher = parts[Settings], parts[Mesher]
    mesher.check(thing)
    shaper = Shaper(
        [_placed(thing, mesher, reader)], settings, parts[ShapeContext]._replace(first_storey=~number)
    )
    row, more = shaper.table.rows[0], dict[str, Any]()
    box: Any = tuple(row["box"].tolist())
    settle(shaper, settings, lambda x, z, _: (reader.heights(np.array([[x, z]])).item(),) * 2)
    if isinstance(thing, kinds.River | kinds.Lake):
        survey = _EditedSurvey(parts, reader)
        plan = with_trails(survey, authored_waters(survey, [thing]))
        more["water"] = water = WaterNetwork(plan, settings, parts[Relief].terrace_edges)
        box = water.box
    elif isinstance(thing, kinds.Landmark):
        (more["footprint"],) = footprints_of(shaper).values()
    elif isinstance(thing, brushes.RemoveLandmark):
        target, *box = reader.numbers(5, lambda: _nearest_landmark(terrain, thing)).tolist()
        more["removes"], more["removes_shape"] = (
            int(target),
            parts[ShapeEntities].shape_indices.get(int(target), -1),
        )
    elif isinstance(thing, brushes.Smooth):
        west, north, pitch, side = row["tilt"]
        z, x = np.mgrid[: int(side), : int(side)] * pitch
        heights = reader.heights(np.stack([x + west, z + north], axis=-1))
        shaper.table.segments[row["stop"] :, op.VALUE] = smoothed(smoothed(heights, 1).T, 1).T.ravel()
    elif isinstance(thing, brushes.SetLevel):
        row["op"], row["height"] = mesher.level_effect, level_height(parts, thing.level)
    elif not isinstance(thing, kinds.Shape) and kept is None:  # a plugin's fault shows now, not on a worker
        trial = np.array([np.linspace(box[0], box[2], 5), np.linspace(box[1], box[3], 5)])
        shaper.shaped(trial, np.zeros(5))
    for mark in marks_of(shaper, reader.heights):
        more["mark"] = mark
    if isinstance(thing, kinds.Settlement | kinds.Crowd):
        box = (*thing.plan()[0].tolist(),) * 2
    box = mesher.edit_box(box, row["op"] in (op.LEVEL, op.STEP))
    if row["claims"] or "removes" in more:
        box = grown(box, FARTHEST_CLAIM / 2)
    box = grown(box, 3 * parts[Climate].pitch if row["biome"] >= 0 else 0.0)
    return Edit(number, thing, reader.readings, box, shaper, entity=entity, **more)


def _placed(thing: Any, mesher: Mesher, reader: GroundReadings) -> Any:
    """With what a brush leaves to the ground filled in."""
    if isinstance(thing, brushes.Flatten) and thing.height is None:
        return dataclasses.replace(thing, height=reader.heights(np.array([thing.position])).item())
    if isinstance(thing, brushes.SetLevel):
        middle, least = mesher.cell_at(*thing.position)
        return dataclasses.replace(thing, position=middle, radius=max(thing.radius, least))
    return thing


def _nearest_landmark(terrain: Terrain, brush: brushes.RemoveLandmark) -> tuple[float, ...]:
    """Its entity, and a box round its footprint."""
    import shapely

    near: Region = grown(brush.position * 2, brush.radius)
    found = [
        (gap, float(lengths(np.subtract(each.position[::2], brush.position))), entity, *outline.bounds)
        for landmarks in terrain.landmarks
        for entity, each in landmarks.within(near)
        if (
            gap := (outline := shapely.polygons(each.outline[:, ::2])).distance(
                shapely.points(brush.position)
            )
        )
        <= brush.radius
    ]
    if not found:
        x, z = brush.position
        raise HeadwaterError(f"no landmark has its footprint within {brush.radius:g} m of ({x:g}, {z:g})")
    return min(found)[2:]
