import contextlib
import hashlib
import os
import random
import signal
import struct
import sys
import tracemalloc
import warnings
import zlib

import msgpack
import pytest

import headwater as hw
from headwater.world.snapshots import container
from headwater.world.snapshots.summary import summarise
from tests.world.snapshots import busy_game

posix_only = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork and resource limits")


def bare(app):
    for name in [*app.rules, *list(app.biomes)[1:]]:
        app.disable(name)


@pytest.fixture
def small(make_world, tmp_path):
    world = make_world(cells=2, plugins=[bare], workers=0)
    world.spawn(hw.Transform())
    world.save(tmp_path / "small.hws")
    return world, tmp_path / "small.hws"


def sealed(payload, version=2, size=None):
    """Written from the manual's description of the format."""
    body = zlib.compress(payload)
    header = b"\x89HWS\r\n\x1a\n" + struct.pack("<IQQ", version, len(body), size or len(payload))
    header += hashlib.sha256(body).digest()
    return header + struct.pack("<I", zlib.crc32(header)) + body


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(hw.HeadwaterError) as caught:
        hw.World.load(path)
    assert path.name in str(caught.value)
    return str(caught.value)


def test_the_manuals_format_is_the_real_one(small):
    payload = zlib.decompress(small[1].read_bytes()[64:])
    assert msgpack.unpackb(payload)["components"][0]["name"] == "headwater.transform"
    small[1].write_bytes(sealed(payload))
    assert hw.World.load(small[1]).has(1, hw.Transform)


def test_every_truncation_and_every_flipped_bit_is_refused(small):
    path, data = small[1], small[1].read_bytes()
    for length in range(len(data)):
        assert "truncated" in refusal(path, data[:length])
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        assert ("not a Headwater snapshot" if bit < 64 else "altered") in refusal(path, flipped)
    assert "altered" in refusal(path, data + b"\n")


def test_foreign_newer_and_missing_files_are_told_apart(small):
    path, document = small[1], container.read(small[1])
    assert "not a Headwater snapshot" in refusal(path, b'base = "blank"\n')
    assert "newer" in refusal(path, sealed(b"\x80", version=3))
    document["land"]["versions"]["mesher"] = 99
    assert "newer" in refusal(path, sealed(msgpack.packb(document)))
    with pytest.raises(hw.HeadwaterError, match="No such file"):
        hw.World.load(path.with_name("other.hws"))
    with pytest.raises(hw.HeadwaterError, match=r"World\.load"):
        hw.World(path)


def test_limits_are_checked_before_allocating(small):
    path, document = small[1], container.read(small[1])
    bomb = sealed(bytes(50_000_000), size=1000)
    tracemalloc.start()
    assert "limit" in refusal(path, sealed(b"\x80", size=2**40))
    assert "malformed" in refusal(path, bomb)
    assert "malformed" in refusal(path, sealed(b"\xdd\x02\x00\x00\x00" * 500))
    assert "malformed" in refusal(path, sealed(b"\x91" * 100_000 + b"\x00"))
    document["fingerprint"]["heights"][1] = [10**9, 3]
    assert "malformed" in refusal(path, sealed(msgpack.packb(document)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
    for _ in range(70):
        document["land"]["seed"] = ["list", document["land"]["seed"]]
    assert "limit of 64" in refusal(path, sealed(msgpack.packb(document)))


def places_in(value, depth=0):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key, depth
        yield from places_in(value[key], depth + 1)


ODD = [
    None,
    True,
    -1,
    0,
    2**63,
    1e308,
    float("nan"),
    "",
    "os.system",
    b"",
    b"\xff" * 8,
    [],
    {},
    [[]],
    ["record", "Popen", {}],
]


def test_malformed_documents_with_right_checksums_are_refused_or_load(seed, sweep, tmp_path):
    path, chance = tmp_path / "game.hws", random.Random(str(seed))
    fields = {"height": "curve(20 - length(x, z) / 30 + 2 * noise(300), [[-9, -9], [40, 40]])"}
    recipe = hw.Recipe("blank", cells=700, fields=fields, rivers={"count": 1, "min_length": 300})
    with hw.World(recipe, plugins=[bare, busy_game.plugin], workers=0) as world:
        assert list(world.query(hw.River))
        busy_game.play(world, 30)
        world.save(path)
    payload, refused = zlib.decompress(path.read_bytes()[64:]), 0
    for _ in (tries := sweep(range(400), 100)):
        document = msgpack.unpackb(payload)
        places = list(places_in(document))
        holder, key, _ = chance.choices(places, [1 / (1 + depth) for *_, depth in places])[0]
        if isinstance(holder[key], bytes) and holder[key] and chance.random() < 0.7:
            at = chance.randrange(len(holder[key]))
            holder[key] = holder[key][:at] + chance.randbytes(1) + holder[key][at + chance.randrange(2) :]
        elif chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(ODD)
        path.write_bytes(sealed(msgpack.packb(document)))
        with contextlib.suppress(hw.HeadwaterError):
            summarise(path)
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                hw.World.load(path, plugins=[busy_game.plugin], workers=0) as world,
            ):
                world.tick()
                world.save(path)
        except hw.HeadwaterError:
            refused += 1
    assert 0.375 < refused / len(tries) < 1


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.full
def test_a_kill_at_any_line_of_writing_leaves_the_old_file_or_the_new(small):
    (world, path), counts = small, []
    world.spawn(hw.Transform())
    for lines in range(1, 200):
        if not (child := os.fork()):

            def trace(frame, event, _):
                nonlocal lines
                if not frame.f_code.co_filename.endswith(("files.py", "container.py")):
                    return None
                if not (lines := lines - (event == "line")):
                    os.kill(os.getpid(), signal.SIGKILL)
                return trace

            sys.settrace(trace)
            world.save(path)
            os._exit(0)
        killed = os.waitpid(child, 0)[1]
        counts.append(len(list(hw.World.load(path).query(hw.Transform))))
        if not killed:
            break
    assert counts == sorted(counts) and counts.count(1) > 10 and counts[-2:] == [2, 2]


@posix_only
def test_a_disk_that_fills_at_any_point_leaves_the_old_file(small):
    import resource

    (world, path), limits = small, resource.getrlimit(resource.RLIMIT_FSIZE)
    before = path.read_bytes()
    world.spawn(hw.Walker())
    for room in range(0, len(before), 37):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(hw.HeadwaterError, match=r"not saved.*too large"):
                world.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert path.read_bytes() == before
        assert list(path.parent.iterdir()) == [path]


@posix_only
def test_the_file_is_on_disk_before_it_is_renamed_and_the_folder_after(small, monkeypatch):
    (world, path), synced, real = small, [], os.fsync
    old = path.stat().st_ino
    monkeypatch.setattr(
        os, "fsync", lambda fd: (synced.append((os.fstat(fd).st_ino, path.stat().st_ino)), real(fd))
    )
    world.save(path)
    new = path.stat().st_ino
    assert synced == [(new, old), (path.parent.stat().st_ino, new)]
