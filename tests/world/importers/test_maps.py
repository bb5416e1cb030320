"""A test town: a UTM raster, and vectors in other systems that other libraries write."""

import json
import sys
import zipfile

import numpy as np
import osmium
import pyogrio
import pyproj
import pytest
import shapely
from typer.testing import CliRunner

import headwater as hw
from headwater.cli import app
from tests.world.importers.test_rasters import EAST, NORTH, U, write

pytestmark = pytest.mark.filterwarnings("ignore")
STREET = [(-400, 100), (0, 100), (300, 140)]
ELL = [(-60, 20), (-30, 20), (-30, 30), (-50, 30), (-50, 50), (-60, 50)]


def ring(x, z, wide, deep):
    return [(x, z), (x + wide, z), (x + wide, z + deep), (x, z + deep), (x, z)]


TOWN = [
    (STREET, {"highway": "residential", "name": "Rue de l'Été"}),
    ([(-400, 300), (-200, 310)], {"highway": "footway"}),
    ([(-400, -300), (-200, -300)], {"highway": "primary", "tunnel": "yes"}),
    ([(100, 500), (150, 0), (200, -500)], {"waterway": "river", "name": "Arve", "width": "9 m"}),
    (
        [(-200, 80), (-184, 68), (-178, 76), (-194, 88), (-200, 80)],
        {"building": "house", "building:levels": "2"},
    ),
    ([*ELL, ELL[0]], {"building": "yes", "name": "Mairie"}),
    (ring(-700, -400, 90, 70), {"natural": "water"}),
    (ring(400, -400, 200, 200), {"landuse": "forest"}),
    (ring(400, 300, 150, 100), {"landuse": "farmland"}),
    ([(-100, 0)], {"place": "village", "name": "Vallon"}),
    ([(-90, 0)], {"amenity": "bench"}),
]


def mapped(points, crs=4326):
    x, z = np.transpose(points)
    convert = pyproj.Transformer.from_crs(32632, crs, always_xy=True)
    return np.column_stack(convert.transform((x + EAST + 915).tolist(), (NORTH - 615 - z).tolist()))


def geometry(points, crs=4326):
    kind = (
        shapely.Point
        if len(points) == 1
        else shapely.Polygon
        if points[0] == points[-1]
        else shapely.LineString
    )
    return kind(mapped(points, crs))


def write_town(path):
    if path.suffix == ".geojson":
        members = [
            {"type": "Feature", "properties": t, "geometry": geometry(p).__geo_interface__} for p, t in TOWN
        ]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": members}))
        return path
    ids = {at: n for n, at in enumerate(dict.fromkeys(at for points, _ in TOWN for at in points), 1)}
    tagged = {points[0]: tags for points, tags in TOWN if len(points) == 1}
    with osmium.SimpleWriter(path) as writer:
        for at, n in ids.items():
            writer.add_node(
                osmium.osm.mutable.Node(id=n, location=tuple(mapped([at])[0]), tags=tagged.get(at, {}))
            )
        for n, (points, tags) in enumerate(TOWN, 1):
            if len(points) > 1:
                writer.add_way(osmium.osm.mutable.Way(id=n, nodes=[ids[at] for at in points], tags=tags))
    return path


@pytest.fixture
def town(tmp_path):
    land = {"file": write(tmp_path / "land.tif", (500 + 0.3 * U).astype("f4"))}
    return lambda file, **keys: hw.World(
        hw.Recipe("earth", heightmap=land, shapes=[{"file": file, **keys}]), workers=0
    )


def strays(road, points):
    return shapely.hausdorff_distance(shapely.LineString(road.course[:, ::2]), shapely.LineString(points))


@pytest.mark.parametrize("name", ["a.osm", "a.osm.pbf", "a.geojson"])
def test_a_mapped_town_is_built_in_its_true_place(town, tmp_path, name):
    with pytest.warns(hw.HeadwaterWarning, match=r"skipped 2 features: 1 \w+, 1 \w+\.$"):
        world = town(write_town(tmp_path / name))
    with world:
        terrain, houses = world.terrain, [each for _, each in world.query(hw.Footprint)]
        street, path = terrain.marks(hw.Road)
        assert (
            strays(street, STREET) < 0.05 and street.name == "Rue de l'Été" and street.width > 2 * path.width
        )
        (river,) = terrain.marks(hw.River)
        assert (
            river.name == "Arve" and river.course[0, 2] > 490 > -490 > river.course[-1, 2]
        )  # though the land rises
        assert len(terrain.marks(hw.Lake)) == 1 and terrain.sample(-650, -365).water_kind == "lake"
        assert terrain.sample(500, -300).biome == "forest" and terrain.sample(470, 350).layer == "field"
        assert len(terrain.instances((420, -380, 580, -220))["tree.oak"]) > 60
        assert {(each.name, each.kind) for each in terrain.marks(hw.Place)} == {
            ("Vallon", "village"),
            ("Mairie", "building"),
        }
        built = shapely.union_all(
            [shapely.Polygon(each.outline[:, ::2]) for each in houses if "town" in each.mesh]
        )
        drawn = shapely.Polygon(TOWN[4][0]) | shapely.Polygon(ELL)
        assert (built ^ drawn).area < 0.06 * drawn.area
        assert terrain.raycast((-45, 503 + 7, 40), (-1, 0, 0)).distance == pytest.approx(5, abs=0.6)
        assert (
            terrain.credit == "© OpenStreetMap contributors" and terrain.sample(*terrain.start[::2]).claimed
        )
        feet = hw.Transform((110, 520, 114.7))
        walker = world.spawn(feet, hw.Walker(move=(3, 0.4)))
        for _ in range(40):  # over the bridge
            world.tick(0.5)
            assert not world.events(hw.WaterEntered) and not world.get(walker, hw.Walker).swimming
        assert feet.position[0] > 165
        world.save(tmp_path / "a.hws")
    with hw.World.load(tmp_path / "a.hws", workers=0) as world:
        assert [each.stretch for _, each in world.query(hw.Footprint)] == [each.stretch for each in houses]
        hw.export(world, tmp_path / "a.gltf", (-70, 10, -20, 60), props=False)
    assert "OpenStreetMap" in json.loads((tmp_path / "a.gltf").read_bytes())["asset"]["copyright"]


@pytest.mark.parametrize(
    "name", ["road.shp 2056", "road.zip 3857", "road.gpkg 32633", "road.kml 4326", "road.geojson 2154"]
)
def test_each_format_and_crs_lands_on_the_heightmap(town, tmp_path, name):
    path, crs = tmp_path / name.split()[0], int(name.split()[1])
    written = path.with_suffix(".shp") if path.suffix == ".zip" else path
    shapes = shapely.to_wkb([geometry(STREET, crs), geometry([(90_000, 0), (90_100, 0)], crs)])[
        : 1 if "json" in name else 2
    ]
    columns = [np.array(["Grüner Weg", "Far"], object)[: len(shapes)], np.full(len(shapes), 7.5)]
    pyogrio.raw.write(
        written,
        shapes,
        columns,
        ["name", "width"],
        geometry_type="LineString",
        crs=f"EPSG:{crs}",
        driver="LIBKML" if "kml" in name else None,
    )
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for part in set(tmp_path.glob("road.*")) - {path}:
                archive.write(part, f"data/{part.name}")
    with town(path, **({"kind": "road"} if "json" in name else {})) as world:
        (road,) = world.terrain.marks(hw.Road)
        assert strays(road, STREET) < 0.05 and (road.name, road.width) == ("Grüner Weg", 7.5)


def test_a_gpx_track_is_a_path_and_a_waypoint_a_place(town, tmp_path):
    points = "".join(f'<trkpt lon="{x}" lat="{y}"><ele>9000</ele></trkpt>' for x, y in mapped(STREET))
    hut = '<wpt lon="{}" lat="{}"><name>Hütte</name></wpt>'.format(*mapped([(5, 6)])[0])
    pause = '<trkseg><trkpt lon="{}" lat="{}"/></trkseg>'.format(*mapped([(9, 9)])[0])
    body = f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{hut}<trk><trkseg>{points}</trkseg>{pause}</trk></gpx>'
    text = f'<?xml version="1.0" encoding="UTF-16"?>{body}'
    (tmp_path / "a.gpx").write_text(text, encoding="utf-16")
    with town(tmp_path / "a.gpx") as world:
        (road,), (place,) = world.terrain.marks(hw.Road), world.terrain.marks(hw.Place)
        assert strays(road, STREET) < 0.05 and road.course[:, 1].max() < 600
        assert place.name == "Hütte" and place.position[::2] == pytest.approx((5, 6), abs=0.01)


def test_xml_from_an_editor_or_from_overpass_and_a_river_as_wide_as_its_area(town, tmp_path):
    def inline(points, first=None):
        refs = [f'ref="{first + points.index(at)}" ' if first else "" for at in points]
        places = zip(refs, mapped(points), strict=True)
        return "".join(f'<nd {ref}lat="{lat:.7f}" lon="{lon:.7f}"/>' for ref, (lon, lat) in places)

    def way(number, points, more="", **tags):
        tags = "".join(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items())
        return f'<way id="{number}" {more}>{inline(points, 100 * number)}{tags}</way>'

    ways = [
        way(1, STREET, highway="residential"),
        way(2, [(-400, 300), (0, 300)], 'action="delete"', highway="primary"),
        way(3, [(600, 500), (600, -500)], waterway="river"),
        way(4, ring(570, -500, 60, 1000), natural="water", water="river"),
        way(5, ring(-700, 300, 60, 100), natural="water", water="river"),
        f'<relation id="1"><member type="way" ref="6" role="outer">{inline(ring(-700, -400, 90, 70))}'
        '</member><tag k="type" v="multipolygon"/><tag k="natural" v="water"/></relation>',
    ]
    (path := tmp_path / "a.osm").write_text(f'<osm version="0.6">{"".join(ways)}</osm>')
    with pytest.warns(hw.HeadwaterWarning, match="skipped 1 feature: 1 river area"):
        world = town(path)
    with world:
        (road,) = world.terrain.marks(hw.Road)
        assert strays(road, STREET) < 0.05 and len(world.terrain.marks(hw.Lake)) == 1
        assert list(world.terrain.sample([560, 580, 620, 640], 0).water_depth > 0) == [0, 1, 1, 0]


def test_a_map_by_itself_has_its_true_size_and_a_crs(tmp_path):
    with hw.World(path := write_town(tmp_path / "a.geojson"), workers=0) as world:
        street = world.terrain.marks(hw.Road)[0].course[:, ::2]
        assert np.linalg.norm(street[0] - street[-1]) == pytest.approx(np.hypot(700, 40), rel=0.002)
        assert world.terrain.to_lonlat(*street[0]) == pytest.approx(mapped(STREET)[0], abs=1e-7)
    lonlat = mapped([(-100, 100)])[0]
    done = CliRunner().invoke(app, ["query", str(path), "--lonlat", *map(str, lonlat), "--json"])
    facts = json.loads(done.stdout.splitlines()[-1])
    assert facts["claimed"] and [facts["longitude"], facts["latitude"]] == pytest.approx(lonlat)


def test_only_and_skip_choose_layers(town, tmp_path):
    path = write_town(tmp_path / "a.geojson")
    with town(
        path, only=["roads", "Buildings"], skip="footway", layers={"residential": {"width": 12}}
    ) as world:
        assert [each.width for each in world.terrain.marks(hw.Road)] == [12] and not world.terrain.marks(
            hw.River
        )
        assert any(world.query(hw.Footprint))
    with pytest.raises(hw.HeadwaterError, match=r"unknown layer 'biuldings'\. Did you mean 'buildings'"):
        town(path, skip=["biuldings"])
    layers = "".join(
        f'<g id="{name}" style="display:{shown}"><path class="road" d="M 10 {y} H 90"/></g>'
        for name, shown, y in (("Old", "none", 20), ("New", "inline", 50), ("Spare", "inline", 80))
    )
    (path := tmp_path / "a.svg").write_text(f'<svg viewBox="0 0 100 100">{layers}</svg>')
    for keys, found in (({"only": ["old", "new"]}, [-60, 0]), ({"skip": ["Spare", "Old"]}, [0])):
        with hw.World(hw.Recipe("blank", cells=100, shapes=[{"file": path, **keys}]), workers=0) as world:
            assert [each.course[0, 2] for each in world.terrain.marks(hw.Road)] == found


def test_what_cannot_be_placed_or_read_is_named(town, tmp_path, monkeypatch):
    far = shapely.to_wkb([shapely.LineString([(20, 20), (20.01, 20)])])
    for name in ("road.shp", "road.geojson"):
        pyogrio.raw.write(tmp_path / name, far, [], [], geometry_type="LineString", crs="EPSG:4326")
        with pytest.raises(hw.HeadwaterError, match=f"{name}: .*overlap"):
            town(tmp_path / name)
    shapes = shapely.to_wkb([geometry(STREET, 2056)])
    pyogrio.raw.write(tmp_path / "bare.shp", shapes, [], [], geometry_type="LineString")
    with pytest.raises(hw.HeadwaterError, match=r"lacks the bare\.prj"):
        town(tmp_path / "bare.shp")
    (tmp_path / "road.shx").unlink()
    with pytest.raises(hw.HeadwaterError, match=r"needs road\.shx beside it"):
        town(tmp_path / "road.shp")
    (cut := tmp_path / "cut.osm").write_bytes(write_town(tmp_path / "a.osm").read_bytes()[:-400])
    with pytest.raises(hw.HeadwaterError, match="damaged"):
        town(cut)
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(hw.HeadwaterError, match="needs the gis extra"):
        town(tmp_path / "a.osm")
