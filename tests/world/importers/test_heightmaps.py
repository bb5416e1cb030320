import struct
import zlib

import numpy as np
import pytest
import rasterio
from PIL import Image

import headwater as hw

ROWS, COLUMNS = np.mgrid[:21, :34]
LEVELS = np.round(30_000 + 20_000 * np.sin(ROWS / 5) + 301 * COLUMNS).astype(np.uint16)
METRES = LEVELS / 65535 * 100 + 20
PLACED = {"range": [20, 120], "spacing": 30}


def png(path, pixels, depth=16, kind=0):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    rows = b"".join(b"\0" + row.astype(f">u{depth // 8}").tobytes() for row in pixels)
    head = struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), depth, kind, 0, 0, 0)
    chunks = chunk(b"IHDR", head), chunk(b"gAMA", b"\0\0\xb1\x8f"), chunk(b"IDAT", zlib.compress(rows))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks) + chunk(b"IEND", b""))
    return path


def at_samples(world, spacing=(30, 30)):
    x, z = (COLUMNS - 16.5) * spacing[0], (ROWS - 10) * spacing[1]
    low, high = np.reshape(world.terrain.bounds, (2, 2))
    return world.terrain.sample(np.clip(x, low[0], high[0]), np.clip(z, low[1], high[1])).height


@pytest.mark.parametrize(("kind", "channels"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_no_bit_of_sixteen_is_lost(make_world, tmp_path, kind, channels):
    ramp = (1000 + COLUMNS + 3 * ROWS).astype(np.uint16)
    pixels = np.stack([ramp] * channels, axis=-1)
    pixels[..., -1] //= 2 if kind in (4, 6) else 1
    file = png(tmp_path / "a.png", pixels, kind=kind)
    world = make_world(heightmap={"file": file, "range": [0, 6553.5], "spacing": 30})
    assert world.terrain.bounds == (-495, -300, 495, 300)
    assert np.abs(at_samples(world) - ramp / 10).max() < 0.001


def test_a_recipe_finds_its_file_and_a_snapshot_holds_it(tmp_path):
    (folder := tmp_path / "é b").mkdir()
    file = png(folder / "Höhe 1.PNG", LEVELS)
    (folder / "a.toml").write_text(
        'base = "blank"\n[heightmap]\nfile = "Höhe 1.PNG"\nrange = ["20", 120]\nspacing = 30', "utf-8"
    )
    (tmp_path / "b.toml").write_text("base = 'é b\\a.toml'\n[fields]\nheight = 'heightmap + 5'", "utf-8")
    with hw.World(tmp_path / "b.toml") as world:
        assert np.abs(at_samples(world) - METRES - 5).max() < 0.02
        world.save(tmp_path / "a.hws")
        file.unlink()
        with hw.World.load(tmp_path / "a.hws") as loaded:
            assert np.array_equal(at_samples(loaded), at_samples(world))


def test_eight_bits_have_no_steps(make_world, tmp_path):
    ramp = np.tile(np.round(50 + np.arange(400) / 20), (8, 1))
    file = png(tmp_path / "a.png", ramp, 8)
    world = make_world(heightmap={"file": file, "range": [0, 255], "spacing": 4})
    x = np.arange(-700, 700, 2.0)
    heights = world.terrain.sample(x, 0).height
    assert np.abs(heights - (50 + (x / 4 + 199.5) / 20)).max() < 0.1
    assert np.abs(np.diff(heights) / 2 * 80 - 1).max() < 0.25


def test_terrain_rgb_is_recognised(make_world, tmp_path):
    tenths = np.round((METRES + 10_000) * 10).astype(int)
    Image.fromarray(np.stack([tenths >> 16, tenths >> 8, tenths], -1).astype(np.uint8)).save(
        tmp_path / "a.png"
    )
    with pytest.warns(hw.HeadwaterWarning, match="Terrain-RGB"):
        world = make_world(heightmap={"file": tmp_path / "a.png", "spacing": 30})
    assert np.abs(at_samples(world) - METRES).max() < 0.07


@pytest.mark.filterwarnings("ignore:.*byte_order")
@pytest.mark.parametrize(("order", "keys"), [("<", {}), (">", {}), (">", {"byte_order": "big"})])
def test_raw_in_either_byte_order(make_world, tmp_path, order, keys):
    (tmp_path / "a.R16").write_bytes(LEVELS.astype(f"{order}u2").tobytes())
    world = make_world(heightmap={"file": tmp_path / "a.R16", "size": [34, 21], **PLACED, **keys})
    assert np.abs(at_samples(world) - METRES).max() < 0.02


@pytest.mark.parametrize(("driver", "name"), [("GTiff", "a.tif"), ("AAIGrid", "a.asc")])
def test_gis_files_in_degrees_with_gaps(make_world, tmp_path, driver, name):
    values = METRES.astype(np.float32)
    values[5:8, 9:12] = -32768
    place = rasterio.Affine(0.001, 0, 7, 0, -0.001, 60.0105)
    with rasterio.open(
        tmp_path / name, "w", driver, 34, 21, 1, "EPSG:4326", place, "float32", -32768
    ) as file:
        file.write(values, 1)
    with pytest.warns(hw.HeadwaterWarning, match=r"latitude 60.00; 9 cells with no data.*\[55.8, 111.412\]"):
        world = make_world(heightmap={"file": tmp_path / name})
    gaps = np.abs(at_samples(world, (55.8, 111.412)) - METRES)
    assert gaps[values > 0].max() < 0.06 and gaps.max() < 4
    (tmp_path / "a.geojson").write_text('{"type": "Point", "coordinates": [7.0025, 60.008]}')
    with pytest.warns(hw.HeadwaterWarning):
        house = {"file": tmp_path / "a.geojson", "kind": "landmark", "mesh": "house"}
        world = make_world(heightmap={"file": tmp_path / name}, shapes=[house])
    assert next(world.query(hw.Footprint))[1].position[::2] == pytest.approx(
        (-14.5 * 55.8, -8 * 111.412), abs=1
    )


GRID = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 0\ncellsize 10\nNODATA_value -1\n1.5 2 3\n4 -1 6\n"


@pytest.mark.parametrize(
    "data",
    [
        GRID.encode("utf-16"),
        GRID.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        GRID.replace(".", ",").replace(" ", "\t").encode(),
    ],
)
def test_an_ascii_grid_as_people_save_it(make_world, tmp_path, data):
    (tmp_path / "a.ASC").write_bytes(data)
    world = make_world(heightmap={"file": tmp_path / "a.ASC", "missing": 5})
    assert world.terrain.sample([-10, 0, 10], [-5, 5, 5]).height == pytest.approx([1.5, 5, 6], abs=0.05)


def test_a_picture_opens_by_itself_and_says_what_it_assumed(tmp_path):
    with pytest.warns(hw.HeadwaterWarning, match=r"assuming range = \[-2, \d+\] and spacing = 30"):
        world = hw.World(png(tmp_path / "alps.png", LEVELS))
    assert world.terrain.sample(*world.terrain.start[::2]).water_depth == 0
    assert len(world.terrain.instances((0, 0, 9, 9))["grass"].ids) > 100
    world.close()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.raw", bytes(1000), "1,000 bytes, but 22 × 22 samples of 16 bits would be 968 bytes.*size ="),
        ("a.png", b"", "not a PNG"),
        ("a.tif", b"<VRTDataset/>", "not a TIFF"),
        ("a.bmp", b"BM", "its format .* is not a raster that is read"),
        ("a.asc", GRID[:-3].encode(), "5 values, but its header promises 3 × 2"),
        ("a.asc", GRID.replace("6", "six").encode(), "line 8 .*'six'"),
        ("a.asc", GRID.replace("3\nnrows 2", "90000\nnrows 90000").encode(), "the limit is"),
        ("a.asc", GRID.replace("4", "3e38").encode(), "no-data value declared"),
    ],
)
def test_a_bad_file_is_named(make_world, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(hw.HeadwaterError, match=f"{name}: .*{message}"):
        make_world(heightmap={"file": tmp_path / name})


def test_a_picture_that_is_cut_short_or_too_large_is_refused(make_world, tmp_path):
    file = png(tmp_path / "a.png", LEVELS)
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(hw.HeadwaterError, match="damaged"):
        make_world(heightmap={"file": file})
    Image.new("1", (9000, 9000)).save(file)
    with pytest.raises(hw.HeadwaterError, match="the limit is"):
        make_world(heightmap={"file": file})
