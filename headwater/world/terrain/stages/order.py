"""The terrain pipeline's stages, in order. Each one's annotations are its inputs and outputs."""

from headwater.world.terrain.stages import (
    climate,
    edits,
    erosion,
    mesh,
    paint,
    provinces,
    relief,
    scatter,
    shapes,
    water,
)

FOUNDATION = (
    shapes.index_shapes,
    relief.meet_water_fraction,
    erosion.erode,
    relief.compile_fields,
    relief.build_relief,
    water.plan_rivers,
    water.describe_water,
    erosion.follow_rivers,
    climate.map_water_distance,
    shapes.place_stamps,
)
"""Run once, from the `Blueprint` with its `Settings`, its `Grid` and its class of `Mesher`."""

PROVINCES = (
    shapes.index_shapes,
    provinces.open_provinces,
    relief.compile_fields,
    relief.build_relief,
    provinces.join_water,
)
"""Run in the place of `FOUNDATION` for a world of provinces. Each province has a foundation of its own."""

HORIZON = (provinces.take_horizon, relief.compile_fields, relief.build_relief)
"""Run on a world of provinces, and followed by `COMPLETION`, for the coarse ground of its horizon."""

COMPLETION = (
    shapes.shape_fields,
    climate.build_climate,
    mesh.build_mesher,
    shapes.describe_shapes,
    scatter.build_scatterer,
    paint.compile_paint,
)
"""Run next, and again whenever a planner adds shapes. `CELLS` sees only what precedes the mesher."""

LANDFORM = (water.sink_valleys, relief.cut_terraces, shapes.sculpt)
"""The part of `CELLS` that quick readings of the height run too."""

CELLS = (
    climate.map_biomes,
    water.find_valleys,
    relief.read_height,
    erosion.add_gullies,
    climate.add_detail,
    *LANDFORM,
    water.cut_channels,
    edits.apply_edits,
)
"""Run to generate a block of a lattice, from its `Samples`, its `Revision` and the `Checkpoints`.

All but the first and the last also run for the `Windows` round scattered points, so they take `Sampled`.
"""

SURFACE = (mesh.triangulate, paint.overlay_layers, paint.paint_shapes, water.add_ribbons, mesh.make_surface)
"""Run to refine a block of any ground, from its `Draft`."""
