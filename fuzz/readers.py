"""What the fuzzer feeds. Each reader takes bytes, and may only succeed or raise a `HeadwaterError`."""

import contextlib
import copy
import hashlib
import struct
import warnings
import zipfile
import zlib
from pathlib import Path

import headwater as hw
from headwater.world.export.godot.overrides import Generated, origin_in, report_orphans
from headwater.world.export.godot.play import GENERATED, LEVEL
from headwater.world.importers.gltf.model import read_gltf
from headwater.world.importers.heights import load_heightmap
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.snapshots import container
from headwater.world.snapshots.summary import summarise

ENDLESS = Path(__file__).parents[1] / "tests/world/snapshots/format-2/endless.hws"
APART = b"<next file>"
SMALL = {"cells": 64, "rivers": {"count": 0}}
ODD = [None, True, -1, 0, 1, 2, 255, 2**31, 2**63, -1e308, 1e308, 1e-300, float("nan"), "", b"", [], {}, [[]]]


def _use(world, folder):
    with world:
        x, _, z = world.terrain.start
        world.terrain.instances((x - 2, z - 2, x + 2, z + 2))
        world.terrain.sample(x, z).biome.item()
        world.tick()
        world.save(folder / "again.hws")


def snapshot(data, folder):
    """The bytes are the document. It is sealed here, or the checksum would turn every case away."""
    (folder / "case.hws").write_bytes(container.with_header(data))
    with contextlib.suppress(hw.HeadwaterError):
        summarise(folder / "case.hws")
    _use(hw.World.load(folder / "case.hws", workers=0, check_ground=False), folder)


def province(data, folder):
    """The bytes are one province's record, which takes the place of that in a kept snapshot."""
    names, record = [], zlib.compress(data, 1)
    document = container.read(ENDLESS, lambda name, _: names.append(name))
    document["records"] = [[names[0], len(record), hashlib.sha256(record).digest()]]
    del document["format"]
    container.write(folder / "case.hws", document, [record])
    _use(hw.World.load(folder / "case.hws", workers=0, check_ground=False), folder)


def recipe(data, folder):
    """On a small map, since a large world is slow and no fault."""
    (folder / "case.toml").write_bytes(data)
    _use(hw.World(hw.Recipe(folder / "case.toml", **SMALL), workers=0), folder)


def raw(data, folder):
    """The first three bytes choose the keys."""
    choice, width, height = struct.unpack("3B", data[:3].ljust(3))
    path = folder / f"case.{('raw', 'r8', 'r16', 'r32')[choice & 3]}"
    path.write_bytes(data[3:])
    keys = {"bits": (None, 8, 16, 32)[choice >> 2 & 3], "byte_order": (None, "big")[choice >> 4 & 1]}
    keys |= {"size": (None, (width, height))[choice >> 5 & 1], "range": (None, (-5, 90))[choice >> 6 & 1]}
    heights = load_heightmap(HeightmapFile(file=str(path), **keys))[0].heights
    assert abs(heights).max() <= 50_000


def grid(data, folder):
    """The first byte chooses the format. The file beside it, and the heightmap, follow."""
    suffix, other = (("asc", "prj"), ("npy", "txt"), ("png", "json"))[sum(data[:1]) % 3]
    beside, _, own = data[1:].partition(APART)
    (folder / f"{suffix}.{other}").write_bytes(beside)
    (path := folder / f"{suffix}.{suffix}").write_bytes(own)
    assert abs(load_heightmap(HeightmapFile(file=str(path)))[0].heights).max() <= 50_000


def survey(data, folder):
    """The first byte chooses an SRTM tile, a GeoTIFF, or either in a zip."""
    name = ("N45E006.hgt", "case.tif")[sum(data[:1]) % 2]
    (path := folder / name).write_bytes(data[1:])
    if sum(data[:1]) & 2:
        with zipfile.ZipFile(path := folder / "case.zip", "w") as archive:
            archive.writestr(name, data[1:])
    assert abs(load_heightmap(HeightmapFile(file=str(path)))[0].heights).max() <= 50_000


def _drawing(data, path):
    path.write_bytes(data)
    _use(hw.World(hw.Recipe("blank", cells=64, shapes=[{"file": str(path)}]), workers=0), path.parent)


def svg(data, folder):
    _drawing(data, folder / "case.svg")


def geojson(data, folder):
    _drawing(data, folder / "case.geojson")


def osm(data, folder):
    """OpenStreetMap's XML, or a GPS track."""
    _drawing(data, folder / ("case.gpx" if b"<gpx" in data else "case.osm"))


def model(data, folder):
    (path := folder / ("case.glb" if data.startswith(b"glTF") else "case.gltf")).write_bytes(data)
    with hw.World(hw.Recipe("blank", cells=16), workers=0) as world:
        for clip in list(read_gltf(path).rig.clips)[:2]:
            world.spawn(hw.Transform(), hw.Model(str(path)), hw.Animation(clip))
        world.tick(0.1)


def scene(data, folder):
    """A Godot scene that an artist has changed."""
    for name in GENERATED, LEVEL:
        (folder / name).write_bytes(data)
    origin_in(folder)
    report_orphans(folder, {GENERATED: lambda: Generated({".", "Landmarks", "Landmarks/Hut"}, {12})})


READERS = {
    each.__name__: each
    for each in (snapshot, province, recipe, raw, grid, survey, svg, geojson, osm, model, scene)
}


def read(name, data, folder):
    """The error's message, or None if it was accepted."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return READERS[name](data, folder)
    except hw.HeadwaterError as error:
        return str(error)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def mutate_document(document, chance, mutate_bytes):
    """Change one part of what was read from msgpack or JSON."""
    places = list(_places(document))
    arrays = [(holder, key) for holder, key in places if isinstance(holder[key], bytes) and holder[key]]
    holder, key = chance.choice(arrays if arrays and chance.random() < 0.3 else places)
    old, other = holder[key], chance.choice(places)
    if isinstance(old, bytes) and old and chance.random() < 0.8:
        holder[key] = mutate_bytes(old, len(old)).ljust(len(old), b"\0")
    elif type(old) in (int, float) and abs(old) < 1e9 and chance.random() < 0.5:
        holder[key] = old * chance.choice((-1, 2, 1000, 10**6)) + chance.choice((-1, 0, 1))
    elif chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(chance.choice([*ODD, other[0][other[1]]]))
    return document
