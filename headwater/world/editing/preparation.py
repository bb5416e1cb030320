"""Make a shape or a brush into an `Edit`."""

import dataclasses
from collections.abc import Callable
from functools import partial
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
from headwater.world.terrain.shapes.grading import grade_shapes, point_by_point
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.surface_effects import FARTHEST_CLAIM
from headwater.world.terrain.shapes.table import ShapeContext
from headwater.world.terrain.stages.shapes import ShapeEntities
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.network import WaterNetwork


class GroundReadings:
    """Records the values that an edit reads from the terrain, or replays those recorded earlier."""

    def __init__(self, terrain: Terrain, recorded: Float64Array | None = None) -> None:
        self._terrain, self._recorded, self._read = terrain, recorded, [np.zeros(0)]

    @property
    def readings(self) -> Float64Array:
        return np.concatenate(self._read)

    def numbers(self, count: int, read: Callable[[], Any]) -> Float64Array:
        """Return the next `count` values: from the recording if there is one, and otherwise from `read`."""
        if self._recorded is None:
            values = np.ravel(read()).astype(np.float64)
        else:
            values, self._recorded = self._recorded[:count], self._recorded[count:]
        if values.size != count or not np.isfinite(values).all():
            raise HeadwaterError("an edit does not have the readings of the ground that it needs")
        self._read.append(values)
        return values

    def heights(self, points: Float64Array) -> Float64Array:
        """Return the heights at points (..., 2). In a river or a lake, that is the height of the banks."""

        def find() -> Float64Array:
            terrain = self._terrain
            low, high = np.reshape(terrain.parts[Grid].bounds, (2, 2))
            ground = terrain.sample(*np.clip(points[..., :2], low, high).T)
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


def prepare_edit(edit_id: int, shape: Any, terrain: Terrain, recorded: Float64Array | None = None) -> Edit:
    """Return the `Edit` for a shape or a brush. `recorded` is what it read when it was first made."""
    parts, reader, entity = terrain.parts, GroundReadings(terrain, recorded), FIRST_EDITED_ID + edit_id
    settings, mesher = parts[Settings], parts[Mesher]
    mesher.check(shape)
    context = parts[ShapeContext]._replace(first_storey=~edit_id)
    shaper = Shaper([_placed(shape, mesher, reader)], settings, context)
    row, extras = shaper.table.rows[0], dict[str, Any]()
    box: Any = tuple(row["box"].tolist())
    grade_shapes(
        shaper,
        settings,
        partial(point_by_point, lambda x, z, _: (reader.heights(np.array([[x, z]])).item(),) * 2),
    )
    if isinstance(shape, kinds.River | kinds.Lake):
        survey = _EditedSurvey(parts, reader)
        plan = with_trails(survey, authored_waters(survey, [shape]))
        extras["water"] = water = WaterNetwork(plan, settings, parts[Relief].terrace_edges)
        box = water.box
    elif isinstance(shape, kinds.Landmark):
        (extras["footprint"],) = footprints_of(shaper).values()
    elif isinstance(shape, brushes.RemoveLandmark):
        target, *box = reader.numbers(5, lambda: _nearest_landmark(terrain, shape)).tolist()
        extras["removes"] = int(target)
        extras["removes_shape"] = parts[ShapeEntities].shape_indices.get(int(target), -1)
    elif isinstance(shape, brushes.Smooth):
        west, north, pitch, side = row["tilt"]
        z, x = np.mgrid[: int(side), : int(side)] * pitch
        heights = reader.heights(np.stack([x + west, z + north], axis=-1))
        shaper.table.segments[row["stop"] :, op.VALUE] = smoothed(smoothed(heights, 1).T, 1).T.ravel()
    elif isinstance(shape, brushes.SetLevel):
        row["op"], row["height"] = mesher.level_effect, level_height(parts, shape.level)
    elif not isinstance(shape, kinds.Shape) and recorded is None:
        # Try a plugin's shape now, so that a fault in it shows here and not on a worker.
        trial = np.array([np.linspace(box[0], box[2], 5), np.linspace(box[1], box[3], 5)])
        shaper.shaped(trial, np.zeros(5))
    for mark in marks_of(shaper, reader.heights).values():
        extras["mark"] = mark
    if isinstance(shape, kinds.Settlement | kinds.Place | kinds.Crowd):
        box = (*shape.plan()[0].tolist(),) * 2
    box = mesher.edit_box(box, row["op"] in (op.LEVEL, op.STEP))
    if row["claims"] or "removes" in extras:
        box = grown(box, FARTHEST_CLAIM / 2)
    box = grown(box, 3 * parts[Climate].pitch if row["biome"] >= 0 else 0.0)
    return Edit(edit_id, shape, reader.readings, box, shaper, entity=entity, **extras)


def _placed(shape: Any, mesher: Mesher, reader: GroundReadings) -> Any:
    """Return a brush with the values that depend on the ground filled in."""
    if isinstance(shape, brushes.Flatten) and shape.height is None:
        return dataclasses.replace(shape, height=reader.heights(np.array([shape.position])).item())
    if isinstance(shape, brushes.SetLevel):
        middle, least = mesher.cell_at(*shape.position)
        return dataclasses.replace(shape, position=middle, radius=max(shape.radius, least))
    return shape


def _nearest_landmark(terrain: Terrain, brush: brushes.RemoveLandmark) -> tuple[float, ...]:
    """Return the entity of the nearest landmark in reach, and then its footprint's bounding box."""
    import shapely

    near: Region = grown(brush.position * 2, brush.radius)
    found = []
    for landmarks in terrain.landmarks_near(near):
        for entity, each in landmarks.within(near):
            outline = shapely.polygons(each.outline[:, ::2])
            if (gap := outline.distance(shapely.points(brush.position))) <= brush.radius:
                to_centre = float(lengths(np.subtract(each.position[::2], brush.position)))
                found.append((gap, to_centre, entity, *outline.bounds))
    if not found:
        x, z = brush.position
        raise HeadwaterError(f"no landmark has its footprint within {brush.radius:g} m of ({x:g}, {z:g})")
    return min(found)[2:]
