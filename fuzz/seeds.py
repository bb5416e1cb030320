"""The valid cases that fuzzing starts from, for each reader."""

import base64
import io
import json
import re
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

import headwater as hw
from fuzz.readers import APART, ENDLESS
from headwater.world.snapshots import container

ROOT = Path(__file__).parents[1]
WKT = (
    'PROJCS["UTM 32N",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],'
    'UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],UNIT["metre",1],'
    'AUTHORITY["EPSG","32632"]]'
)
SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" width="10cm">
<defs><symbol id="s" viewBox="0 0 2 2"><circle r="1" cx="1" cy="1"/></symbol></defs>
<g id="coastline" transform="rotate(5 50 50) scale(0.9)">
<path d="M5 5H95C99 40 80 90 50 95A20 30 0 0 1 5 80z"/></g>
<g id="plateau height=12"><rect x="20" y="20" width="15" height="10" rx="2"/>
<polygon points="60,20 70,25 65,35"/></g>
<polyline class="road" data-width="3" points="10,50 40,55 80,50"/>
<line class="river" x1="50" y1="40" x2="50" y2="96"/>
<use class="lake" href="#s" x="30" y="65" width="12" height="12"/></svg>"""
OSM = """<?xml version="1.0" encoding="UTF-8"?><osm version="0.6">
<node id="1" lat="46.0" lon="7.0"/><node id="2" lat="46.0" lon="7.0002"/>
<node id="3" lat="46.0002" lon="7.0002"/>
<node id="4" action="delete" lat="46.0003" lon="7.0"><tag k="natural" v="tree"/></node>
<way id="5"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="1"/><tag k="building" v="yes"/>
<tag k="height" v="7 m"/></way>
<way id="6"><nd lat="45.9998" lon="7.0"/><nd lat="45.9998" lon="7.0004"/><tag k="highway" v="service"/></way>
</osm>"""
GPX = """<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><name>Walk</name>
<trkseg><trkpt lat="46.0" lon="7.0"><ele>9</ele></trkpt><trkpt lat="46.0003" lon="7.0002"/></trkseg>
<trkseg><trkpt lat="46.0004" lon="7.0002"/></trkseg></trk></gpx>"""
LEVEL = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://generated.tscn" id="1"]
[node name="Level" instance=ExtResource("1")]
hidden_props = PackedInt64Array(12, 345)
metadata/origin = Vector3(10, 0, -2.5e+03)
[node name="Mill \\"A\\"" parent="Landmarks" index="0"]
[node name="Lamp" type="OmniLight3D" parent="Landmarks/Hut"]
"""


def snapshot():
    small = "blank", "island", "valley", "arches"
    files = [(ROOT / f"tests/world/snapshots/format-2/{each}.hws").read_bytes() for each in small]
    recipe = hw.Recipe("blank", cells=64, fields={"height": "30 + 20 * noise(40)"}, erosion={})
    with hw.World(recipe) as world:
        world.spawn(hw.Transform(), hw.Walker(), hw.Light(), hw.Player(index=1))
        world.save(eroded := io.BytesIO())
    return [zlib.decompress(data[64:]) for data in (*files, eroded.getvalue())]


def province():
    records = []
    container.read(ENDLESS, lambda _, record: records.append(zlib.decompress(record)))
    return records[:1]


def recipe():
    manual = b"".join(page.read_bytes() for page in ROOT.glob("docs/*.md"))
    presets = [path.read_bytes() for path in ROOT.glob("headwater/plugins/presets/*.toml")]
    return [*re.findall(rb"```toml\n(.*?)```", manual, re.DOTALL), *presets]


def raw():
    return [bytes([choice, 4, 4, *range(size)]) for choice in range(0, 128, 5) for size in (16, 32, 64)]


def grid():
    heights, array = np.arange(20, dtype=np.float32).reshape(4, 5), io.BytesIO()
    np.save(array, heights)
    rows = "\n".join(" ".join(map(str, row)) for row in heights)
    text = (
        f"ncols 5\nnrows 4\nxllcorner 500000\nyllcorner 5000000\ncellsize 30\nNODATA_value 7\n{rows}".encode()
    )
    place = {
        "size": [5, 4],
        "region": [0, 0, 40, 30],
        "spacing": [10, 10],
        "range": [0, 90],
        "orientation": "",
    }
    Image.fromarray(heights.astype(np.uint16)).save(png := io.BytesIO(), "PNG")
    cases = (text, WKT.encode()), (array.getvalue(), b""), (png.getvalue(), json.dumps(place).encode())
    return [bytes([kind]) + beside + APART + data for kind, (data, beside) in enumerate(cases)]


def survey():
    from rasterio import Affine, MemoryFile

    heights = np.add.outer(np.arange(121), np.arange(121)).astype(">i2")
    heights[5, 7] = -32768
    place = {"crs": "EPSG:32632", "transform": Affine(30, 0, 5e5, 0, -30, 5e6), "nodata": -32768}
    with MemoryFile() as memory:
        with memory.open(driver="GTiff", width=9, height=8, count=1, dtype="int16", **place) as file:
            file.write(heights[:8, :9].astype("i2"), 1)
        tiff = memory.read()
    return [bytes([kind]) + (heights.tobytes(), tiff)[kind % 2] for kind in range(4)]


def osm():
    return [OSM.encode(), GPX.encode()]


def svg():
    return [SVG.encode()]


def geojson():
    ring = [[7.0, 46.0], [7.001, 46.0], [7.001, 46.001], [7.0, 46.001], [7.0, 46.0]]
    drawn = [
        ({"kind": "coastline"}, "Polygon", [ring]),
        ({"kind": "road", "width": 3}, "LineString", ring[:3]),
        ({"kind": "landmark", "mesh": "rock", "yaw": 20}, "Point", ring[0]),
        ({"kind": "height_points"}, "MultiPoint", [[*each, 9] for each in ring[:3]]),
    ]
    mapped = [
        ({"highway": "residential", "name": "Mill Lane", "width": "4 m"}, "MultiLineString", [ring[:3]]),
        ({"building": "yes", "building:levels": "2", "height": "21'"}, "MultiPolygon", [[ring]]),
        ({"waterway": "stream"}, "LineString", ring[1:4]),
    ]
    collections = [
        [
            {"type": "Feature", "properties": tags, "geometry": {"type": kind, "coordinates": at}}
            for tags, kind, at in each
        ]
        for each in (drawn, mapped)
    ]
    return [json.dumps({"type": "FeatureCollection", "features": each}).encode() for each in collections]


def model():
    data = (ROOT / "examples/workshop_assets/woodcutter.glb").read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])
    document["buffers"][0]["uri"] = "data:;base64," + base64.b64encode(data[28 + length :]).decode()
    return [data, json.dumps(document).encode()]


def scene():
    return [LEVEL.encode()]
