"""A hill-shaded map of a region."""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from headwater.arrays import BoolArray, ByteArray, Float64Array, Region
from headwater.components.surface import LAYER_COLORS, LAYERS
from headwater.errors import HeadwaterError
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.geometry.aabb import grown
from headwater.world.geometry.polylines import right_normals
from headwater.world.maps.layers import Legend, color_layer, layer_values, ramp
from headwater.world.maps.places import draw_places
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.mesher import Mesher
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.provinces.store import MOST_ON_HORIZON
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.water.plan import Pond, WaterPlan

_ENDLESS_REGION = (-4000.0, -4000.0, 4000.0, 4000.0)
_MOST_IN_DETAIL = 16  # provinces
_RIVER_AREA, _RIVER_PIXELS = 6e5, 200  # that drain through a river of a rough map: in m², and in pixels
_FINEST_ROUGH_RIVER = 24.0  # metres a pixel, under which such a river would be a band of steps
_BAND_PIXELS = 2**18  # read at a time, to bound memory
_SEA = {0.0: (150, 208, 212), 4.0: (96, 168, 198), 20.0: (52, 116, 166), 55.0: (34, 84, 134)}  # by depth
_FRESH, _TRAIL = (58, 132, 200), (122, 88, 56)
_ESTUARY = 4.0  # metres of sea, in which a river is no longer drawn
_TRAIL_SCALE = 4.0  # metres a pixel, beyond which a path would hide its river
_SUPERSAMPLING = 3  # water is drawn this much larger, and scaled down


def map_region(terrain: Terrain, region: Region | None) -> Region:
    """Clip `region` to the world. The default is the whole world, or an endless one's playable area."""
    x0, z0, x1, z1 = area = terrain.parts[Shaper].playable(terrain.provider.grid.bounds)
    usual = terrain.bounds or (grown(area, max(x1 - x0, z1 - z0) / 4) if x1 < np.inf else _ENDLESS_REGION)
    if terrain.provider.provinces and not region and x1 == np.inf:
        usual = grown(terrain.start[::2] * 2, _ENDLESS_REGION[2])
    clipped = terrain.provider.grid.clip(region or usual)
    if clipped is None:
        raise HeadwaterError(f"the region {region} lies outside the world, whose bounds are {terrain.bounds}")
    return clipped


def draw_chart(
    terrain: Terrain,
    region: Region,
    size: int,
    layer: str = "height",
    scores: Callable[[Float64Array], Float64Array] | None = None,
    rough: bool = False,
    between_bands: Callable[[], None] = lambda: None,
) -> tuple[ByteArray, Legend]:
    """Draw a map with north up, and `size` pixels on its longer side. `scores` gives the layer "sites".

    A world of provinces is `rough` if asked, or if many are in view. It then shows only their horizon.
    `between_bands` may raise an error, to stop a picture that is no longer wanted.
    """
    spacing = max(region[2] - region[0], region[3] - region[1]) / size
    columns, rows = (max(round((region[k + 2] - region[k]) / spacing), 1) + 2 for k in (0, 1))
    flows: list[Float64Array] = []
    band, heights, values, paints = max(_BAND_PIXELS // columns, 1), [], [], []
    provider, revision = terrain.provider, terrain.provider.edits.over(region)
    if provinces := provider.provinces:
        provinces.check(region, MOST_ON_HORIZON)
        rough = rough or provinces.count(grown(region, 2 * spacing)) > _MOST_IN_DETAIL
        if not rough:
            provinces.expect(region)
        else:  # every field of a band is read before its horizons leave the cache
            band = min(band, math.ceil(provinces.layout.size / 4 / spacing))
    parts = provider.pipeline.parts_at(math.inf if rough else 0.0)
    shows_flow = provinces and rough and layer == "height" and spacing > _FINEST_ROUGH_RIVER
    for first in range(0, rows, band):
        between_bands()
        strip = Samples(spacing, 0.5, region[0], region[1], -1, first - 1, columns, min(band, rows - first))
        heights.append(parts[Mesher].read(strip, revision).cells.height)
        points = sample_points(strip, 0)
        read = scores(points) if scores else layer_values(parts, layer, points, heights[-1], revision)
        values.append(read.reshape(-1, columns))
        paints.append(_paint_over(parts, strip, revision))
        flows += [parts[Climate].field("flow", points).reshape(-1, columns)] if shows_flow else []
    height = np.concatenate(heights)
    colors, legend = color_layer(terrain.parts[Climate].biomes, layer, np.concatenate(values)[1:-1, 1:-1])
    if layer == "height":
        painted = np.concatenate(paints)[1:-1, 1:-1]
        colors += (painted[..., :3] - colors) * (painted[..., 3:] / 255)
    shade = _hill_shade(height, spacing)[..., None]
    depth = terrain.sea_level - height[1:-1, 1:-1]
    land = colors * (shade if layer == "height" else 0.5 + shade / 2)
    if flows:
        least = max(_RIVER_AREA, _RIVER_PIXELS * spacing * spacing)
        land += (_FRESH - land) * np.clip(np.concatenate(flows)[1:-1, 1:-1, None] / least - 0.6, 0, 0.9)
    colors = np.where(depth[..., None] > 0, ramp(depth, _SEA), land)
    chart = Image.fromarray(np.clip(colors, 0, 255).astype(np.uint8))
    plans = [each.plan for each in (provider.waters if rough else provider.networks(region))]
    plan = WaterPlan(sum((each.waters for each in plans), ()), sum((each.trails for each in plans), ()))
    _draw_water(chart, plan, region, spacing, depth < _ESTUARY)
    if not (provinces and rough):
        draw_places(chart, terrain, region, spacing)
    return np.asarray(chart), legend


def _paint_over(parts: Parts, samples: Samples, revision: Revision) -> ByteArray:
    """Return the sRGB colour and the coverage of roads and paint, indexed [row, column]."""
    count = samples.rows * samples.columns
    layers, tints = (
        np.zeros((count, len(parts[Blueprint].layer_colors)), np.uint8),
        np.full((count, 4), 160, np.uint8),
    )
    layers[:, 0], places = 255, (sample_points(samples, 0), np.ones(count, np.bool_))
    region = samples.region(0.0)
    if not revision.paint(parts[Shaper], region, samples.spacing, lambda: places, (layers, tints)):
        return np.zeros((samples.rows, samples.columns, 4), np.uint8)
    palette, main = np.round(255 * LAYER_COLORS), layers[:, 1:].argmax(axis=1) + 1
    palette[LAYERS.index("path")] = _TRAIL
    plain = main < len(LAYERS)
    tints[plain, :3], tints[:, 3] = palette[main[plain]], 255 - layers[:, 0]
    return tints.reshape(samples.rows, samples.columns, 4)


def _draw_water(
    chart: Image.Image, plan: WaterPlan, region: Region, spacing: float, ashore: BoolArray
) -> None:
    zoom = _SUPERSAMPLING if max(chart.size) <= 3000 else 1
    water, paths = (Image.new("L", (chart.width * zoom, chart.height * zoom)) for _ in range(2))
    scale = zoom / spacing

    def pixels(line: Float64Array) -> list[float]:
        return ((line - region[:2]) * scale).ravel().tolist()

    for each in plan.waters:
        if isinstance(each, Pond):
            ImageDraw.Draw(water).polygon(pixels(each.outline), 255)
            for island in each.islands:
                ImageDraw.Draw(water).polygon(pixels(island), 0)
            continue
        radii = np.maximum(each.half_width * scale, zoom * (0.1 * each.half_width + 0.25 * each.main + 0.1))
        for first in range(0, len(each.xz) - 1, 20):
            width = round(2 * radii[first : first + 22].min())
            ImageDraw.Draw(water).line(pixels(each.xz[first : first + 22]), 255, min(width, 4))
        out = right_normals(each.xz) * radii[:, None] / scale
        for n in np.flatnonzero(radii[:-1] > 2).tolist():  # a wide line would crack at its joints
            banks = each.xz[[n, n + 1, n + 1, n]] + out[[n, n + 1, n + 1, n]] * [[1], [1], [-1], [-1]]
            ImageDraw.Draw(water).polygon(pixels(banks), 255)
    for trail in plan.trails if spacing <= _TRAIL_SCALE else ():
        ImageDraw.Draw(paths).line(pixels(trail.xz), 200, zoom)
    chart.paste(_TRAIL, mask=paths.reduce(zoom))
    chart.paste(_FRESH, mask=Image.fromarray(np.asarray(water.reduce(zoom)) * ashore))


def _hill_shade(height: Float64Array, spacing: float) -> Float64Array:
    """Return the hill shade, lit from the north-west: 1 on level ground. It exaggerates gentle slopes."""
    east, south = height[1:-1, 2:] - height[1:-1, :-2], height[2:, 1:-1] - height[:-2, 1:-1]
    steepness = np.hypot(east, south) / (2 * spacing)
    towards_light = (east + south) / (2 * spacing * np.sqrt(2))
    return 1 + 0.42 * towards_light / (0.22 + steepness) - 0.2 * steepness / (1 + steepness)  # type: ignore[no-any-return]
