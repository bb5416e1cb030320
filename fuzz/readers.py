"""What the fuzzer feeds. Each reader takes bytes, and may only succeed or raise a `HeadwaterError`."""

import contextlib
import random
import struct
import warnings

import msgpack

import headwater as hw
from headwater.world.importers.heights import load_heightmap
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.snapshots import container
from headwater.world.snapshots.summary import summarise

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


READERS = {each.__name__: each for each in (snapshot, recipe, raw)}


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


def mutate_document(data, seed, mutate_bytes):
    """Change one part, and leave it msgpack."""
    chance, document = random.Random(seed), msgpack.unpackb(data, strict_map_key=False)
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
        holder[key] = chance.choice([*ODD, msgpack.unpackb(msgpack.packb(other[0][other[1]]))])
    return msgpack.packb(document)
