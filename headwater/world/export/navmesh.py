"""A navigation mesh of convex polygons, few enough for a game engine's search to cross them all."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float32Array, Float64Array, Region
from headwater.errors import HeadwaterWarning
from headwater.world.gameplay.navigation.grid import WalkGrid
from headwater.world.gameplay.navigation.obstructed import Obstructed
from headwater.world.gameplay.navigation.walkability import Limits
from headwater.world.geometry.aabb import grown, intersection
from headwater.world.terrain.terrain import Terrain

MOST_POLYGONS = 4000
"""In one connected part. Godot's search gives up after 4,096."""
_INSET = 0.6  # the share of the way from a corner to the middles of the cells that meet there
_EAST, _SOUTH = 1, 2  # bits of a node's links
_SNAP = 0.25  # metres; Godot takes vertices that are closer than this for one
_SMALLEST_PART = 6  # cells


class _Detail(NamedTuple):
    """How much of the walkable area a mesh keeps, in metres where cells are 2 m."""

    obstacle: float  # those that are smaller across, such as trunks, are left to an agent's own avoidance
    tolerance: float  # by which an outline may be straightened
    square: float  # the side of the squares that it is cut into, to follow the ground's height


_DETAILS = [
    _Detail(*each)
    for each in (
        (0, 0.3, 8),
        (0, 0.4, 16),
        (7, 0.5, 16),
        (7, 0.7, 32),
        (9, 1.2, 48),
        (12, 1.8, 64),
        (24, 3, 96),
        (40, 5, 192),
    )
]


class _Cells(NamedTuple):
    heights: Float64Array  # [row, column]; NaN where a walker cannot stand
    corner: Float64Array  # the x and z of the first one's north-west corner
    size: float


def navmesh_of(
    terrain: Terrain, region: Region, origin: Float64Array
) -> tuple[Float32Array, list[list[int]]]:
    """Return vertices and polygons, counter-clockwise from above, of where the default walker can go."""
    import shapely

    wider = intersection(grown(region, 2 * terrain.cell_size), terrain.provider.grid.bounds)
    cells, outlines = _walkable(terrain, wider)
    box = shapely.box(*np.subtract(region, np.tile(origin[::2], 2)))
    parts = shapely.get_parts(
        shapely.get_parts(shapely.intersection(shapely.transform(outlines, lambda at: at - origin[::2]), box))
    )
    parts = parts[shapely.area(parts) > _SMALLEST_PART * terrain.cell_size**2]
    polygons = [each for part in parts for each in _polygons_of(part, min(terrain.cell_size / 2, 1.0))]
    numbers = dict[Any, int]()
    indexed = [[numbers.setdefault(point, len(numbers)) for point in polygon] for polygon in polygons]
    if not indexed:
        return np.zeros((0, 3), np.float32), []
    points, inward = np.array(list(numbers)), np.zeros((len(numbers), 2))
    for polygon in indexed:
        ways = points[polygon].mean(axis=0) - points[polygon]
        inward[polygon] += ways / np.maximum(np.hypot(*ways.T), 1e-9)[:, None]
    heights = _heights_at(terrain, cells, points + origin[::2], inward)
    return np.insert(points, 1, heights, axis=1).astype(np.float32), indexed


def _polygons_of(part: Any, scale: float) -> list[list[Any]]:
    """Return one connected area as convex polygons, in as much detail as the limit allows."""
    import shapely

    holes = shapely.get_rings(part)[1:]
    x0, z0, x1, z1 = shapely.bounds(holes).T
    for detail in _DETAILS:
        kept = np.hypot(x1 - x0, z1 - z0) >= detail.obstacle * scale
        is_last, squares = detail is _DETAILS[-1], part.area / detail.square**2
        if squares + 2 * kept.sum() > MOST_POLYGONS and not is_last:
            continue
        area = shapely.Polygon(part.exterior, holes[kept]).simplify(detail.tolerance * scale)
        if squares + 0.5 * shapely.get_num_coordinates(area) > MOST_POLYGONS and not is_last:
            continue
        if len(polygons := _convex_pieces(area, detail.square)) <= MOST_POLYGONS:
            return polygons
    message = f"the navigation mesh has {len(polygons):,} polygons: raise agents' path_search_max_polygons"
    warnings.warn(message, HeadwaterWarning, stacklevel=2)
    return polygons


def _convex_pieces(area: Any, square: float) -> list[list[Any]]:
    import shapely

    x0, z0, x1, z1 = area.bounds
    xs, zs = (np.arange(np.ceil(low / square), high / square) * square for low, high in ((x0, x1), (z0, z1)))
    cuts = [shapely.LineString([(x, z0 - 1), (x, z1 + 1)]) for x in xs]
    cuts += [shapely.LineString([(x0 - 1, z), (x1 + 1, z)]) for z in zs]
    faces = shapely.get_parts(
        shapely.polygonize([shapely.union_all([area.boundary, *cuts], grid_size=_SNAP)])
    )
    shapely.prepare(area)
    faces = faces[shapely.contains(area, shapely.point_on_surface(faces))]
    triangulated = map(shapely.get_parts, shapely.constrained_delaunay_triangles(faces))
    return [
        each
        for parts in triangulated
        for each in _merged(shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3])
    ]


def _merged(triangles: Float64Array) -> list[list[Any]]:
    """Join triangles, longest edges first, wherever that stays convex (Hertel and Mehlhorn 1983)."""
    owners: dict[tuple[Any, Any], list[Any]] = {}

    def adopt(ring: list[Any]) -> None:
        owners.update(dict.fromkeys(zip(ring, ring[1:] + ring[:1], strict=True), ring))

    for corners in triangles.tolist():
        ring = list(map(tuple, corners))
        adopt(ring if _turn(*ring) > 0 else ring[::-1])
    for a, b in sorted(
        owners, key=lambda edge: -((edge[0][0] - edge[1][0]) ** 2 + (edge[0][1] - edge[1][1]) ** 2)
    ):
        if (one := owners.get((a, b))) and (other := owners.get((b, a))) and one is not other:
            one, other = (
                one[one.index(b) :] + one[: one.index(b)],
                other[other.index(a) :] + other[: other.index(a)],
            )
            if _turn(one[-2], a, other[1]) >= 0 and _turn(other[-2], b, one[1]) >= 0:
                del owners[a, b], owners[b, a]
                adopt(one[:-1] + other[:-1])
    return [_from_a_corner(ring) for ring in {id(ring): ring for ring in owners.values()}.values()]


def _from_a_corner(ring: list[Any]) -> list[Any]:
    """Start a ring so that its first three points are not in line, since those give Godot its plane."""
    first = max(range(len(ring)), key=lambda n: _turn(ring[n - 3], ring[n - 2], ring[n - 1]))
    return ring[first:] + ring[:first]


def _turn(a: Any, b: Any, c: Any) -> float:
    """Return twice a triangle's area, which is positive if it is counter-clockwise from above."""
    return float((b[1] - a[1]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[1] - a[1]))


def _heights_at(terrain: Terrain, cells: _Cells, points: Float64Array, inward: Float64Array) -> Float64Array:
    """Return the floor's height at each vertex, on its own side of any wall."""
    inward = inward / np.maximum(np.hypot(*inward.T), 1)[:, None] * cells.size
    heights = np.full(len(points), np.nan)
    for share in (0.3, 0.8, 0.0, 1.6, 3.0):
        column, row = np.floor((points + share * inward - cells.corner) / cells.size).astype(np.int64).T
        found = cells.heights[row.clip(0, len(cells.heights) - 1), column.clip(0, cells.heights.shape[1] - 1)]
        heights = np.where(np.isnan(heights), found, heights)
    ground = terrain.sample(*(points + 0.05 * inward).T).height
    is_deck = np.abs(ground - heights) > 0.6 * cells.size  # or it is across a wall
    return np.nan_to_num(np.where(is_deck | np.isnan(ground), heights, ground))


def _walkable(terrain: Terrain, region: Region) -> tuple[_Cells, Any]:
    """Return the cells and their area. They share a corner if linked round it, and are otherwise inset."""
    import shapely

    grid, size = terrain.provider.grid, terrain.cell_size
    walkable = WalkGrid(Obstructed.of(terrain), grid.blocks(region), Limits.of(None, terrain.sea_level))
    across, down = grid.ranges(region, 0, 1)
    rows, columns = np.mgrid[down[0] - 1 : down[-1] + 2, across[0] - 1 : across[-1] + 2]
    x, z = (columns + 0.5) * size + grid.offset_x, (rows + 0.5) * size + grid.offset_z
    nodes = walkable.nodes_under(x.ravel(), z.ravel()).reshape(x.shape)
    inside = np.pad(np.ones_like(x[2:, 2:], bool), 1)
    links = np.where(inside & (nodes >= 0), walkable.graph.links[nodes], 0)
    east = (links & _EAST != 0) & np.roll(links != 0, -1, 1)
    south = (links & _SOUTH != 0) & np.roll(links != 0, -1, 0)
    # Round each corner: the north-west, north-east, south-west and south-east cell.
    middles = np.dstack([x, z])
    cells = np.array([middles[:-1, :-1], middles[:-1, 1:], middles[1:, :-1], middles[1:, 1:]])
    groups = np.broadcast_to(np.arange(4)[:, None, None], cells.shape[:-1]).copy()
    edges = (0, 1, east[:-1, :-1]), (0, 2, south[:-1, :-1]), (2, 3, east[1:, :-1]), (1, 3, south[:-1, 1:])
    for a, b, joined in 3 * edges:
        groups[[a, b]] = np.where(joined, np.minimum(groups[a], groups[b]), groups[[a, b]])
    corners, vertices = cells.mean(axis=0), np.empty_like(cells)
    for group in range(4):
        members = (groups == group)[..., None]
        vertices[group] = (cells * members).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
    vertices += (corners - vertices) * (1 - _INSET)
    ids = groups * groups[0].size + np.arange(groups[0].size).reshape(groups[0].shape)
    quads = np.stack([ids[3, :-1, :-1], ids[1, 1:, :-1], ids[0, 1:, 1:], ids[2, :-1, 1:]], axis=-1)
    starts = quads[links[1:-1, 1:-1] != 0]
    first, second = starts.ravel(), np.roll(starts, -1, axis=1).ravel()
    is_outer = ~np.isin(first * ids.size + second, second * ids.size + first)
    outer = vertices.reshape(-1, 2)[np.column_stack([first, second])[is_outer]]
    heights = np.where(links != 0, walkable.heights[nodes], np.nan)
    area = (
        shapely.build_area(shapely.multilinestrings(shapely.linestrings(outer)))
        if len(outer)
        else shapely.Polygon()
    )
    return _Cells(heights, middles[0, 0] - size / 2, size), shapely.make_valid(area)
