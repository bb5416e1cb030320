"""Elevation data as surveys and terrain tools write it: units, projections, voids, oceans and RAW."""

import sys

import numpy as np
import pytest
import rasterio
import rasterio.warp
from PIL import Image

import headwater as hw
from headwater.world.importers.heights import load_heightmap
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.runtime.input_files import on_reading
from headwater.world.terrain.blueprint import Blueprint

pytestmark = pytest.mark.filterwarnings(
    "ignore::headwater.HeadwaterWarning", "ignore::rasterio.errors.NotGeoreferencedWarning"
)
FOOT, US_FOOT = 0.3048, 1200 / 3937
UTM = "EPSG:32632"


def hills(width=34, height=21):
    """Rough land from 0.1 to 0.9."""
    rows, columns = np.mgrid[:height, :width]
    grit = np.random.default_rng(1).normal(0, 0.002, rows.shape)
    land = np.sin(rows / 17 + columns / 41) + np.cos(columns / 13 - rows / 29) + rows / height + grit
    return 0.1 + 0.8 * (land - land.min()) / np.ptp(land)


LAND = np.round(hills() * 1000).astype(np.float32)


def write(path, values, crs=None, corner=(500_000, 5_000_000), cell=30, unit=None, scale=None, **options):
    bands = values if values.ndim == 3 else values[None]
    place = crs and rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])
    driver = "AAIGrid" if path.suffix == ".asc" else "GTiff"
    with rasterio.open(path, "w", driver, *bands.shape[::-1], crs, place, bands.dtype, **options) as file:
        file.write(bands)
        if unit:
            file.units = (unit,)
        if scale:
            file.scales = (scale,)
    return path


def read(path, **keys):
    return load_heightmap(HeightmapFile(file=path, **keys))[0]


@pytest.mark.parametrize("name", ["a.tif", "a.asc"])
@pytest.mark.parametrize(
    ("crs", "across", "up"),
    [
        ("EPSG:2263+6360", US_FOOT, US_FOOT),
        ("EPSG:26910+8228", 1, FOOT),
        ("EPSG:2222+5703", FOOT, 1),
        ("EPSG:2263", US_FOOT, US_FOOT),
        ("EPSG:2222", FOOT, FOOT),
        ("EPSG:32632+5715", 1, -1),
        (UTM, 1, 1),
    ],
)
def test_lengths_are_in_the_units_of_the_crs(tmp_path, name, crs, across, up):
    heightmap = read(path := write(tmp_path / name, LAND, crs))
    assert heightmap.spacing == pytest.approx((30 * across,) * 2, rel=1e-9)
    assert np.allclose(heightmap.heights, LAND * up, rtol=3e-7)
    assert np.array_equal(np.abs(read(path, height_unit="m").heights), LAND)


@pytest.mark.parametrize(("unit", "metres"), [("ft", FOOT), ("Foot_US", US_FOOT), ("cm", 0.01), ("?", 1)])
def test_a_band_may_give_the_unit(tmp_path, unit, metres):
    heights = read(write(tmp_path / "a.tif", LAND, UTM, unit=unit)).heights
    assert np.allclose(heights, LAND * metres, rtol=3e-7)


@pytest.mark.parametrize("vertical_crs", [None, 5103, 5703, 6360])
def test_the_vertical_units_key_counts_whatever_the_vertical_crs(tmp_path, vertical_crs):
    keys = {1024: 1, 1025: 1, 3072: 26910, 4096: vertical_crs, 4099: 9003}
    rows = [(key, 0, 1, value) for key, value in keys.items() if value]
    tags = {
        33550: (10.0, 10.0, 0.0),
        33922: (0.0, 0.0, 0.0, 5e5, 5e6, 0.0),
        34735: sum(rows, (1, 1, 0, len(rows))),
    }
    Image.fromarray(LAND).save(tmp_path / "a.tif", tiffinfo=tags)
    assert np.allclose(read(tmp_path / "a.tif").heights, LAND * US_FOOT, rtol=3e-7)


def test_units_that_disagree_are_refused(tmp_path):
    with pytest.raises(hw.HeadwaterError, match=r"0\.3048 m, but its CRS says 1 m: give height_unit"):
        read(write(tmp_path / "a.tif", LAND, "EPSG:26910+5703", unit="ft"))


@pytest.mark.parametrize(
    "text",
    [
        "Projection  STATEPLANE\r\nFipszone    3104\r\nZunits      FEET\r\nUnits       FEET\r\nParameters",
        rasterio.CRS.from_user_input("EPSG:2263+6360").to_wkt(version="WKT2_2019"),
        rasterio.CRS.from_user_input("EPSG:2263+6360").to_wkt(),
    ],
    ids=["ArcInfo", "WKT 2", "WKT 1"],
)
def test_a_prj_of_any_dialect_is_read_without_the_gis_extra(tmp_path, monkeypatch, text):
    path, told = write(tmp_path / "a.asc", LAND, UTM), []
    (tmp_path / "a.prj").unlink()
    (tmp_path / "a.PRJ").write_text(text, "utf-8")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    token = on_reading.set(told.append)
    heightmap = read(path)
    on_reading.reset(token)
    assert heightmap.spacing == pytest.approx((30 * US_FOOT,) * 2, rel=1e-9)
    assert np.allclose(heightmap.heights, LAND * US_FOOT, rtol=3e-7)
    assert {each.name.lower() for each in told} == {"a.asc", "a.prj"}


@pytest.mark.parametrize("name", ["a.tif", "a.asc"])
@pytest.mark.parametrize(
    ("crs", "northing"), [("EPSG:3857", 8_400_000), ("EPSG:3395", -8_400_000), ("EPSG:3994", -6_000_000)]
)
def test_mercator_is_measured_on_the_ground(tmp_path, name, crs, northing):
    heightmap = read(write(tmp_path / name, LAND, crs, (1e6, northing + 315)))
    places = [1e6, 1e6 + 30, 1e6], [northing, northing, northing + 30]
    middle, *others = np.transpose(rasterio.warp.transform(crs, "EPSG:4978", *places, [0, 0, 0]))
    assert heightmap.spacing == pytest.approx(np.linalg.norm(others - middle, axis=1), rel=1e-4)


def test_floats_from_0_to_1_span_the_range_unless_they_are_georeferenced(tmp_path):
    shares = hills(33, 33).astype("<f4")
    shares[0, 0] = 1.005
    shares.tofile(tmp_path / "a.r32")
    heights = read(write(tmp_path / "a.tif", shares)).heights
    assert np.ptp(heights) > 100 and np.array_equal(heights, read(tmp_path / "a.r32").heights)
    assert np.allclose(read(tmp_path / "a.tif", range=(20, 120)).heights, 20 + 100 * shares)
    assert np.array_equal(read(write(tmp_path / "a.tif", shares, UTM)).heights, shares)


def test_an_rgb_tiff_is_a_picture(tmp_path):
    tenths = np.round((LAND + 10_000) * 10).astype(int)
    terrain = np.stack([tenths >> 16, tenths >> 8, tenths]).astype(np.uint8)
    grey = (LAND / 4).astype(np.uint8)
    colors = np.stack([255 - grey, grey, grey])
    for bands in (terrain, colors, np.stack([grey] * 3)):
        Image.fromarray(np.dstack(bands)).save(tmp_path / "a.png")
        assert np.array_equal(
            read(write(tmp_path / "a.tif", bands)).heights, read(tmp_path / "a.png").heights
        )
    assert np.array_equal(read(write(tmp_path / "a.tif", terrain, UTM)).heights, LAND)
    with pytest.raises(hw.HeadwaterError, match=r"in colour, which holds no heights.*encoding"):
        read(write(tmp_path / "a.tif", colors, UTM))


@pytest.mark.parametrize(
    ("name", "dtype", "mark"),
    [
        ("a.tif", "i2", -32768),
        ("a.tif", "u2", 65535),
        ("a.tif", "f4", -9999),
        ("a.tif", "f4", 3.4e38),
        ("a.tif", "f8", -1.7e308),
        ("a.asc", "i4", -32768),
        ("a.asc", "f4", -3.4028235e38),
        ("a.r32", "<f4", -9999),
        ("a.raw", ">f4", -3.4028235e38),
        ("a.raw", ">i2", -32768),
    ],
)
def test_a_void_that_is_not_declared_is_filled(tmp_path, name, dtype, mark):
    land = np.round(hills(40, 40) * 1000)
    values = land.astype(dtype)
    values[5:8, 9:12] = mark
    values.tofile(tmp_path / name) if ".r" in name else write(tmp_path / name, values, UTM)
    errors = np.abs(read(tmp_path / name).heights - land)
    assert errors[values != values[5, 9]].max() == 0 and errors.max() < 25


def test_a_void_is_found_before_scaling_and_a_real_depth_is_none(tmp_path):
    values = (LAND * 10).astype(np.int16)
    values[5, 9] = -32768
    assert np.abs(read(write(tmp_path / "a.tif", values, UTM, scale=0.1)).heights - LAND).max() < 15
    trench = LAND - LAND.min() - 9999
    assert np.array_equal(read(write(tmp_path / "a.tif", trench, UTM)).heights, trench)


COAST = np.maximum(0, (np.arange(65) - 32) * 4) + np.zeros((65, 1), np.int16)


@pytest.mark.parametrize("form", ["plain", "declared no data", "picture"])
def test_an_ocean_at_exactly_zero_is_sea(make_world, tmp_path, form):
    values = COAST.astype(np.uint8)
    values[20, 30:40] = values[40, 50] = 0  # a channel, and a hollow inland
    if form == "picture":
        Image.fromarray(values).save(tmp_path / "a.png")
        keys = {"file": tmp_path / "a.png", "range": [0, 255], "spacing": 30}
    else:
        keys = {"file": write(tmp_path / "a.tif", values, UTM, nodata=None if form == "plain" else 0)}
    terrain = make_world(base="wilds", heightmap=keys).terrain
    x, z = np.meshgrid(np.arange(-100, 0, 7.0), np.arange(0, 100, 7.0))
    assert (terrain.sample(x, z).water_kind == "sea").all()
    assert (terrain.sample(x + 130, z).water_kind == "none").all()
    heights = terrain.parts[Blueprint].heightmap.heights
    assert heights[20, 39] == -2 and np.abs(heights - values)[21:, 33:].max() < 0.5


def test_zero_is_left_alone_where_it_is_not_the_ocean(tmp_path):
    shore = (np.arange(34.0) - 9) + np.zeros((21, 1))
    assert np.array_equal(read(write(tmp_path / "a.tif", shore, UTM)).heights, shore)
    plain = HeightmapFile(file=write(tmp_path / "a.tif", COAST.astype(np.int16), UTM))
    assert np.array_equal(load_heightmap(plain, sea_level=-20)[0].heights, COAST)
    clipped = np.where(np.arange(34) < 9, 0, LAND)
    assert read(write(tmp_path / "a.tif", clipped, UTM, nodata=0)).heights.min() >= 100


@pytest.mark.parametrize("size", [(64, 64), (65, 65), (128, 64), (64, 128), (129, 65)])
@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "<f4", ">f4", "<f8"])
def test_a_raw_file_tells_its_bits_and_its_shape(tmp_path, size, dtype):
    top = 1 if "f" in dtype else np.iinfo(dtype).max
    samples = (hills(*size) * top).astype(dtype)
    samples.tofile(tmp_path / "a.raw")
    heights = read(tmp_path / "a.raw", range=(0, 100), smooth=False).heights
    assert heights.shape == size[::-1] and np.allclose(heights, samples / top * 100)


def test_a_raw_file_of_another_shape_is_refused_with_its_likely_size(tmp_path):
    (hills(256, 64) * 65535).astype("<u2").tofile(tmp_path / "a.r16")  # as long as 128 × 128
    with pytest.raises(hw.HeadwaterError, match=r"looks like size = \[256, 64\] and bits = 16"):
        read(tmp_path / "a.r16")


@pytest.mark.parametrize("pattern", ["noise", "north to south", "west to east", "level", "widened bytes"])
def test_a_square_raw_file_stays_a_square_whatever_it_holds(tmp_path, pattern):
    rows, columns = np.mgrid[:120, :120]
    samples = {
        "noise": np.random.default_rng(2).integers(0, 65536, rows.shape),
        "north to south": 500 * rows,
        "west to east": 500 * columns,
        "level": 0 * rows + 32768,
        "widened bytes": (hills(120, 120) * 255).astype(int) * 257,
    }[pattern]
    samples.astype("<u2").tofile(tmp_path / "a.raw")
    assert np.allclose(read(tmp_path / "a.raw", range=(1, 6554.5)).heights, 1 + samples / 10)
