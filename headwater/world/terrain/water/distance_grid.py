"""Rasterise the distance to water, and its depth, over a lattice. It is far quicker than point queries."""

import math

import numpy as np

import headwater.world.terrain.water.segments as column
from headwater.arrays import Float32Array, Float64Array
from headwater.world.fields.grids import Samples, x_of, z_of
from headwater.world.geometry.aabb import touches
from headwater.world.runtime.kernels import inline, kernel, routine
from headwater.world.terrain.water.carving import cell_range
from headwater.world.terrain.water.segments import RUN, Segments, crossing_at, nearest_on, span_of


@inline
def _rasterise_segment(
    row: Float64Array, nodes: Samples, reach: float, distances: Float32Array, depths: Float32Array
) -> None:
    span, half_width = span_of(row), max(row[column.HALF_WIDTH], row[column.END_HALF_WIDTH])
    west, east, north, south = cell_range(nodes, row, reach + half_width)
    for j in range(north, south):
        for i in range(west, east):
            distance = nearest_on(span, x_of(nodes, i), z_of(nodes, j))[1]
            distances[j, i] = min(distances[j, i], max(distance - half_width, 0.0))
            if row[column.KIND] == column.RIVER and distance < max(0.6 * nodes.spacing, half_width):
                depths[j, i] = max(depths[j, i], row[column.DEPTH])


@routine
def _fill_lake(shore: Float64Array, nodes: Samples, crossings: Float64Array, planes: Float32Array) -> None:
    for j in range(nodes.rows):
        count = 0
        for row in shore:
            crossings[count] = crossing_at(row, z_of(nodes, j))
            count += crossings[count] < math.inf
        for i in range(nodes.columns if count else 0):
            inside = False
            for n in range(count):
                inside ^= crossings[n] < x_of(nodes, i)
            if inside:
                planes[0, j, i], planes[1, j, i] = 0.0, shore[0, column.DEPTH]


@kernel
def rasterise(segments: Segments, nodes: Samples, reach: float, planes: Float32Array) -> None:
    """Lower the first plane to the distance to any water within `reach`; raise the second to its depth."""
    west, north = x_of(nodes, 0) - reach, z_of(nodes, 0) - reach
    near = west, north, x_of(nodes, nodes.columns) + reach, z_of(nodes, nodes.rows) + reach
    for box in range(len(segments.river_boxes)):
        if touches(segments.river_boxes[box], near):
            for row in segments.table[box * RUN : min((box + 1) * RUN, segments.rivers)]:
                _rasterise_segment(row, nodes, reach, planes[0], planes[1])
    for lake in range(len(segments.lakes)):
        if touches(segments.lake_boxes[lake], near):
            shore = segments.table[segments.lakes[lake, 0] : segments.lakes[lake, 1]]
            for row in shore:
                _rasterise_segment(row, nodes, reach, planes[0], planes[1])
            _fill_lake(shore, nodes, np.empty(len(shore) + 1), planes)
