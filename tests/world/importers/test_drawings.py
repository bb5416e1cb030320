import json
import warnings

import numpy as np
import pytest
import rasterio.warp
import shapely

import headwater as hw
from headwater import shapes as s
from headwater.world.terrain.blueprint import Blueprint
from tests.world.importers.test_surveys import write

HEAD = 'xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
BOX = '<rect x="10" y="20" width="30" height="10"/>'
CORNERS = [[-400, -300], [-100, -300], [-100, -200], [-400, -200]]


def svg(body, page='viewBox="0 0 100 100"'):
    return f"<svg {HEAD} {page}>{body}</svg>"


def layer(label, body):
    return f'<g inkscape:groupmode="layer" inkscape:label="{label}">{body}</g>'


@pytest.fixture
def read(make_world, tmp_path):
    """The shapes in a file, on a world 1,000 m across."""

    def read(text, name="a.svg", encoding="utf-8", **keys):
        (tmp_path / name).write_bytes((text if isinstance(text, str) else json.dumps(text)).encode(encoding))
        world = make_world(cells=500, shapes=[{"file": tmp_path / name, **keys}])
        return world.terrain.parts[Blueprint].shapes

    return read


ILLUSTRATOR = """<?xml version="1.0" encoding="utf-16"?>\r
<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://www.w3.org/Graphics/SVG/1.1/DTD/svg11.dtd" [\r
  <!ENTITY ns_ai "http://ns.adobe.com/AdobeIllustrator/10.0/">\r
]><svg xmlns="http://www.w3.org/2000/svg" xmlns:i="&ns_ai;" viewBox="0 0 100 100">\r
<style>.st0{fill:none}</style><switch><foreignObject/><g i:extraneous="self"><g id="PLATEAUS">
<polygon id="height_x3D_25_1_" class="st0" points="40,20 10,20 10,30 10,30 40,30"/></g></g></switch></svg>"""


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (svg(layer("plateau height=25", BOX)), {}),
        (svg(layer("Plateau 2", BOX.replace("/>", " inkscape:label='Height = \"25\"'/>"))), {}),
        (svg(layer("Mesas", BOX)), {"layers": {"mesas": {"kind": "plateau", "height": 25}}}),
        (svg(BOX), {"kind": "plateau", "height": 25, "width": 3}),
        (svg(BOX.replace("/>", ' class="x plateau" data-height="25"/>')), {}),
        (svg('<path data-name="plateau height=25m" d="m10 20v10h30v-10"/>'), {}),
        (
            svg(
                layer("plateau height=25", '<rect x="1in" y="50.8mm" width="216pt" height="10%"/>'),
                'width="25.4cm" height="10in"',
            ),
            {},
        ),
        (
            svg(
                layer(
                    "plateau height=25",
                    '<g transform="translate(40 20) rotate(90)">'
                    '<rect transform="scale(2)" width="5" height="15"/></g>',
                )
            ),
            {},
        ),
        (
            svg(
                f'<defs><g id="a">{BOX}</g></defs><use href="#a" x="50" inkscape:label="plateau height=25"/>',
                'viewBox="50 0 100 100"',
            ),
            {},
        ),
        (ILLUSTRATOR, {"encoding": "utf-16", "name": "Ébauche 1.SVG"}),
    ],
)
def test_one_plateau_in_many_hands(read, text, keys):
    (plateau,) = read(text, **keys)
    assert (type(plateau), plateau.height, plateau.points.tolist()) == (s.Plateau, 25, CORNERS)


def test_curves_arcs_and_holes(read):
    ring = "M20 50A30 30 0 0 0 80 50a30 30 0 0 0-60 0ZM40 40h20v20h-20z M0 0h5v5z"
    body = layer("lake", f'<path d="{ring}"/>') + layer("road width=7", '<path d="M0 50Q50-50 100 50"/>')
    *lakes, road = read(svg(body))
    lake = max(lakes, key=lambda each: len(each.points))
    assert len(lakes) == 2 and np.allclose(np.hypot(*lake.points.T), 300, atol=0.002)
    assert shapely.Polygon(lake.points, lake.holes).area == pytest.approx(np.pi * 300**2 - 200**2, rel=1e-3)
    x, z = ((road.points[1:] + road.points[:-1]) / 2).T
    assert road.width == 7 and np.abs(z - (x * x / 500 - 500)).max() < 0.11


def test_each_kind_takes_what_it_needs_from_a_figure(read):
    spots = "".join(f'<circle cx="{x}" cy="50" r="1" inkscape:label="height={x}"/>' for x in (10, 30))
    house = '<circle cx="60" cy="60" r="2" inkscape:label="Mill mesh=house yaw=-30"/>'
    body = layer("height points", spots) + layer("ridge height=20, 60,30", '<line x2="20"/>')
    body += layer("landmarks", house) + layer(
        "paint layer=sand", '<path style="stroke-width:0.5" d="M0 0h9"/>'
    )
    spots, ridge, house, paint = read(svg(body))
    assert spots.points.tolist() == [[-400, 0], [-200, 0]] and spots.height.tolist() == [10, 30]
    assert ridge.height.tolist() == [20, 60, 30]
    assert (house.name, house.position, house.yaw, paint.width) == ("Mill", (100, 100), -30, 5)


def test_what_is_skipped_is_listed(read):
    body = layer("notes", f'{BOX}<text id="t1">hi</text>') + layer("lake", '<path id="dot" d="M1 1"/>')
    body += '<g id="old" style="display:none"/><use href="http://localhost:9/a.svg#b"/>'
    with pytest.warns(hw.HeadwaterWarning) as warned:
        assert read(svg(body)) == ()
    for part in (
        "text or a picture: notes / t1",
        "hidden: old",
        "no kind: notes",
        "few points: lake / dot",
        "a link",
    ):
        assert part in str(warned[0].message)


def bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE svg [<!ENTITY e0 "1 ">{entities}]>' + svg(layer("lake", '<path d="M&e12;"/>'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (bomb(), "entity, and those are never expanded"),
        ('<!DOCTYPE svg [<!ENTITY e SYSTEM "a.txt">]>' + svg('<path d="&e;"/>'), "never expanded"),
        (svg("<g>" * 500 + "</g>" * 500), "nested more than the limit"),
        (svg('<g id="a"><use href="#a"/></g>'), "uses itself"),
        (svg(f'<polyline points="{"1 " * 2_000_002}"/>'), "limit of 1,000,000 points"),
        (svg(layer("plateau", BOX)), "plateau / <rect>: height"),
        (svg(layer("plateau hieght=3", BOX)), "Did you mean 'height'"),
        (svg(layer("lake", '<path id="p" d="M0 0 L 5"/>')), "lake / p"),
        (svg(BOX, ""), "page has no size"),
        (svg(BOX)[:-3], "not valid SVG"),
    ],
    ids=range(10),
)
def test_a_bad_svg_is_refused(read, text, message):
    with pytest.raises(hw.HeadwaterError, match=f"a.svg: .*{message}"):
        read(text)


def feature(kind, coordinates, **properties):
    geometry = kind and {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties or None, "geometry": geometry}


def collection(*features):
    return {"type": "FeatureCollection", "features": features}


def test_geojson_geometries_and_properties(read):
    hole = [[-300, -260], [-200, -260], [-200, -240]]
    document = collection(
        feature(
            "MultiPolygon",
            [[CORNERS, hole], [np.add(CORNERS, 400).tolist()]],
            Kind="Plateau",
            HEIGHT="25",
            id=4,
        ),
        feature(None, None, name="lost"),
        feature("MultiLineString", [[[0, 0, 9], [90, 0, 12]], [[0, 50, 8], [90, 50, 3]]], width=None),
    )
    with pytest.warns(hw.HeadwaterWarning, match=r"1 with no geometry: feature 1 \(lost\)"):
        first, second, road, _ = read(document, "a.geojson", "utf-8-sig", kind="road", width=9)
    assert (first.points.tolist(), len(first.holes), second.height) == (CORNERS, 1, 25)
    assert (road.width, road.height.tolist()) == (9, [9, 12])


def test_properties_that_gis_tools_add_are_not_taken_for_settings(read):
    line = [[-200, 0], [200, 50]]
    merged = [
        feature("LineString", line, layer=name, path="C:/a.shp", width="7 m") for name in ("Roads", "rivers")
    ]
    road, river = read(collection(*merged), "a.geojson")
    assert (road.points.tolist(), road.layer, road.width, river.path) == (line, "path", 7, False)


def test_subpaths_that_overlap_are_joined(read):
    (plateau,) = read(svg(layer("plateau height=3", '<path d="M10 10h40v40h-40z M30 30h40v40h-40z"/>')))
    assert shapely.Polygon(plateau.points, plateau.holes).area == 280_000


def test_longitude_and_latitude_are_fitted_north_up_and_together(make_world, tmp_path):
    (tmp_path / "land.json").write_text(
        json.dumps(feature("Polygon", [[[10, 59.5], [14, 59.5], [14, 60.5]]]))
    )
    (tmp_path / "road.json").write_text(json.dumps(feature("LineString", [[12, 60], [14, 60.5]])))
    files = [
        {"file": tmp_path / "land.json", "kind": "coast"},
        {"file": tmp_path / "road.json", "kind": "road"},
    ]
    with pytest.warns(hw.HeadwaterWarning, match='units = "degrees"'):
        _, road = make_world(cells=500, shapes=files).terrain.parts[Blueprint].shapes
    assert np.allclose(road.points, [(0, 0), (450, -225)], atol=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"type": "Point", "coordinates": [1, 2],}', "not valid JSON.*line 1"),
        ("[" * 100_000, "nested more than the limit"),
        ('{"type": "Point", "coordinates": [1, NaN]}', "feature 0: .*NaN"),
        ('{"type": "Polygon", "coordinates": [[1, 2], [3, 4]]}', "must be positions"),
        ('{"type": "Topology"}', "unknown GeoJSON type"),
    ],
    ids=range(5),
)
def test_bad_geojson_is_refused(read, text, message):
    with pytest.raises(hw.HeadwaterError, match=f"a.geojson: .*{message}"):
        read(text, "a.geojson")


@pytest.mark.parametrize(
    ("symbol", "use"),
    [
        ('viewBox="0 0 3 1"><rect width="3" height="1"/>', 'x="10" y="20" width="30" height="10"'),
        (
            'viewBox="-3 -1 6 2"><rect x="-3" y="-1" width="100%" height="2"/>',
            'x="10" y="10" width="30" height="30"',
        ),
        ('viewBox="0 0 3 1" width="30" height="10"><rect width="3" height="1"/>', 'x="10" y="20"'),
        ('viewBox="0 0 10 10"><rect x="1" y="2" width="3" height="1"/>', ""),
        (
            'viewBox="0 0 1 1" preserveAspectRatio="none"><rect width="1" height="1"/>',
            'width="30" height="10" transform="translate(10 20)"',
        ),
    ],
)
@pytest.mark.parametrize("tag", ["symbol", "svg"])
def test_a_view_box_is_fitted_to_its_clone(read, tag, symbol, use):
    body = f'<defs><{tag} id="a" {symbol}</{tag}></defs><use href="#a" {use}/>'
    (plateau,) = read(svg(body), kind="plateau", height=25)
    assert plateau.points.tolist() == CORNERS


@pytest.mark.parametrize("attempt", range(3))
def test_a_coast_in_open_pieces_is_joined(read, attempt):
    chance, pieces = np.random.default_rng(attempt), []
    islands = [shapely.Point(-200, 0).buffer(150, 3), shapely.box(100, -100, 300, 100)]
    for island in islands:
        ring = np.round(island.exterior.coords)
        step = len(ring) // 4
        pieces += [ring[n : n + step + 1][:: chance.choice([-1, 1])] for n in range(0, len(ring) - 1, step)]
    lines = [feature("LineString", pieces[n].tolist(), name=str(n)) for n in chance.permutation(len(pieces))]
    coasts = read(collection(*lines), "a.geojson", kind="coastline")
    assert sorted(shapely.Polygon(coast.points).area for coast in coasts) == pytest.approx(
        sorted(island.area for island in islands), rel=0.01
    )


def test_pieces_join_across_small_gaps_and_other_areas_only_into_rings(read):
    halves = '<path d="M10 10h40v40"/><path d="M10 10.3V50H49.6"/>'
    coast, lake = read(svg(layer("coastline", halves) + layer("lake", halves)))
    assert shapely.Polygon(coast.points).area == pytest.approx(160_000)
    assert np.array_equal(lake.points, coast.points)
    assert len(read(svg(layer("plot", '<path d="M50 50h20v20"/><path d="M50 50h-20v-20"/>')))) == 2


@pytest.fixture
def house_at(make_world, tmp_path):
    """The (x, z) of a point that is drawn over a heightmap of 21 × 11 samples, 30 units apart."""

    def house_at(point, crs, corner, named=None, cell=30, **keys):
        dem = write(tmp_path / "a.tif", np.full((11, 21), 9, np.float32), crs, corner, cell)
        document = collection(feature("Point", list(point), layer="landmark", mesh="house"))
        document |= {"crs": {"type": "name", "properties": {"name": named}}} if named else {}
        (tmp_path / "a.geojson").write_text(json.dumps(document))
        with warnings.catch_warnings(action="ignore"):
            world = make_world(heightmap={"file": dem}, shapes=[{"file": tmp_path / "a.geojson", **keys}])
        (house,) = world.terrain.parts[Blueprint].shapes
        return np.divide(house.position, world.terrain.parts[Blueprint].heightmap.spacing)

    return house_at


@pytest.mark.parametrize(
    ("crs", "corner", "named"),
    [
        ("EPSG:32632", (500_000, 5_000_000), None),
        ("EPSG:32632", (500_000, 5_000_000), "urn:ogc:def:crs:EPSG::32632"),
        ("EPSG:2263", (980_000, 200_000), None),
        ("EPSG:3857", (1_000_000, 8_400_000), "EPSG:900913"),
        ("EPSG:32632", (-100, 400), None),
    ],
)
def test_projected_coordinates_are_placed_on_their_heightmap(house_at, crs, corner, named):
    point = corner[0] + 17.5 * 30, corner[1] - 2.5 * 30
    assert house_at(point, crs, corner, named) == pytest.approx((7, -3), abs=1e-3)


def test_degrees_and_web_mercator_are_placed_on_each_other(house_at):
    lonlat = np.ravel(rasterio.warp.transform("EPSG:3857", "EPSG:4326", [1_000_525], [8_399_925]))
    assert house_at(lonlat, "EPSG:3857", (1_000_000, 8_400_000)) == pytest.approx((7, -3), abs=1e-3)
    point = np.ravel(rasterio.warp.transform("EPSG:4326", "EPSG:3857", [7.0175], [59.9975]))
    assert house_at(point, "EPSG:4326", (7, 60), "EPSG:3857", 0.001) == pytest.approx((7, -3), abs=1e-3)


def test_a_drawing_in_another_projection_is_converted_unless_it_misses(house_at):
    point = np.ravel(rasterio.warp.transform("EPSG:32632", "EPSG:32633", [500_525], [4_999_925]))
    same = house_at((500_525, 4_999_925), "EPSG:32632", (500_000, 5_000_000))
    assert house_at(point, "EPSG:32632", (500_000, 5_000_000), "EPSG:32633") == pytest.approx(same, abs=1e-3)
    with pytest.raises(hw.HeadwaterError, match=r"a.geojson: it covers \[2600000, .* give a region"):
        house_at((2_600_000, 1_200_000), "EPSG:32632", (500_000, 5_000_000))
