"""Real elevation files, their tiles and windows, and painted masks. Other libraries write the files."""

import gzip
import http.server
import json
import sys
import threading
import zipfile

import numpy as np
import OpenEXR
import pyproj
import pytest
import rasterio
from PIL import Image

import headwater as hw
from headwater.world.importers import archives, raster
from headwater.world.importers.heights import load_heightmap
from headwater.world.recipes.settings import HeightmapFile
from headwater.world.terrain.blueprint import Blueprint

pytestmark = pytest.mark.filterwarnings("ignore")
V, U = np.mgrid[:41, :61]
LAND = np.round(900 + 14 * U + 230 * np.sin(V / 7 + U / 19)).astype("f4")
EAST, NORTH = 400_000, 5_100_000


def heights(file, **keys):
    return load_heightmap(HeightmapFile(file=file, **keys)).heightmap.heights


def write(path, values=LAND, driver="GTiff", crs=32632, corner=(EAST, NORTH), step=30, **more):
    profile = {"width": values.shape[1], "height": len(values), "count": 1, "dtype": values.dtype, "crs": crs}
    affine = rasterio.Affine(step, 0, corner[0], 0, -step, corner[1])
    with rasterio.open(path, "w", driver=driver, transform=affine, **profile, **more) as file:
        file.write(values, 1)
    return path


def terrarium(path, metres):
    code = ((metres.astype(float) + 32768) * 256).astype(int)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.dstack([code >> 16, code >> 8 & 255, code & 255]).astype("u1")).save(path)
    return path


@pytest.mark.parametrize("packing", ["plain", "zip", "gz"])
def test_srtm_is_read_as_gdal_reads_it_with_no_extra(tmp_path, monkeypatch, packing):
    values = (np.add.outer(np.arange(1201), 2 * np.arange(1201)) % 3000 + 5).astype(">i2")
    values.tofile(path := tmp_path / "S12W077.hgt")
    with rasterio.open(path) as file:
        expected, corner = file.read(1), file.xy(0, 0)
    if packing == "zip":
        with zipfile.ZipFile(packed := tmp_path / "s12w077.SRTMGL3.hgt.zip", "w") as archive:
            archive.write(path, path.name)
            archive.writestr("__MACOSX/._S12W077.hgt", "junk")
    elif packing == "gz":
        (packed := tmp_path / "S12W077.hgt.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    for name in ("rasterio", "pyproj"):
        monkeypatch.setitem(sys.modules, name, None)
    found = load_heightmap(HeightmapFile(file=path if packing == "plain" else packed))
    np.testing.assert_array_equal(found.heightmap.heights, expected)
    assert found.placement.projection.extent[::3] == pytest.approx(corner)


def test_exr_npy_and_terrarium_give_their_metres(tmp_path):
    OpenEXR.File({}, {"R": LAND, "G": 0 * LAND, "B": 0 * LAND}).write(str(tmp_path / "a.exr"))
    OpenEXR.File({}, {"Y": (LAND / 2048).astype("f2")}).write(str(tmp_path / "b.EXR"))
    np.save(tmp_path / "a.npy", np.asfortranarray(LAND.astype(">f8")))
    for path in (tmp_path / "a.exr", tmp_path / "a.npy", terrarium(tmp_path / "a.png", LAND)):
        np.testing.assert_array_equal(heights(path), LAND)
    np.testing.assert_array_equal(heights(tmp_path / "b.EXR", range=(0, 2048)), LAND)


def test_a_picture_in_colour_is_not_taken_for_terrarium(tmp_path):
    Image.fromarray(np.dstack([90 + U, 60 + U + V, 2 * V]).astype("u1")).save(tmp_path / "a.png")
    assert 0 < heights(tmp_path / "a.png", range=(0, 255)).max() < 255


@pytest.mark.parametrize(
    "name", ["a.bil EHdr", "a.img HFA", "a.bt BT", "a.sdat SAGA", "a.grd GS7BG", "a.dat ENVI"]
)
def test_other_rasters_open_through_gdal(tmp_path, name):
    path = write(tmp_path / name.split()[0], driver=name.split()[1])
    found = load_heightmap(HeightmapFile(file=path))
    np.testing.assert_array_equal(found.heightmap.heights, LAND)
    assert found.heightmap.spacing == pytest.approx((30, 30))


def test_no_file_makes_gdal_fetch_or_leave_its_folder(tmp_path):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    def vrt(source):
        band = (
            f"<VRTRasterBand band='1'><SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource>"
        )
        return f"<VRTDataset rasterXSize='61' rasterYSize='41'>{band}</VRTRasterBand></VRTDataset>"

    (inner := tmp_path / "inner").mkdir()
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"/vsicurl/http://127.0.0.1:{server.server_port}/a.tif"
        for source in (address, write(tmp_path / "secret.tif"), "../secret.tif"):
            for name in ("a.vrt", "a.tif", "a.img"):
                (inner / name).write_text(vrt(source))
                with pytest.raises(hw.HeadwaterError, match=r"own folder|not a TIFF|not a raster"):
                    heights(inner / name)
        write(inner / "b.bil", driver="EHdr")
        for name in ("b.bil.msk", "b.bil.ovr"):
            (inner / name).write_text(vrt(address))
        np.testing.assert_array_equal(heights(inner / "b.bil"), LAND)
        layer = f"<OGRVRTLayer name='a'><SrcDataSource>{address}</SrcDataSource></OGRVRTLayer>"
        for name in ("a.shp", "a.gpkg", "a.kml", "a.osm"):
            (inner / name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
            with pytest.raises(hw.HeadwaterError, match="it is not"):
                hw.World(inner / name)
        server.shutdown()
    assert asked == []
    write(inner / "c.tif")
    (inner / "a.vrt").write_text(vrt("c.tif"))
    np.testing.assert_array_equal(heights(inner / "a.vrt"), LAND)


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize("way", ["georeference", "names", "names from the south"])
def test_tiles_join_into_the_whole(tmp_path, shared, way):
    for y, x in np.ndindex(2, 2):
        part = LAND[20 * y : 41 if y else 20 + shared, 30 * x : 61 if x else 30 + shared]
        if way == "georeference":
            write(tmp_path / f"{(3 * y + x) % 5}.tif", part, corner=(EAST + 900 * x, NORTH - 600 * y))
        else:
            np.save(tmp_path / f"Land_x{x}_y{1 - y if 'south' in way else y}.npy", part)
    np.testing.assert_array_equal(heights(tmp_path / "*"), LAND)
    np.testing.assert_array_equal(heights(sorted(tmp_path.iterdir(), reverse=True)), LAND)
    np.testing.assert_array_equal(heights(tmp_path / "*", region=(-300, -150, 600, 0)), LAND[15:21, 20:51])


def test_web_tiles_are_placed_by_their_paths(tmp_path):
    for x in (0, 1):
        terrarium(tmp_path / f"12/{2126 + x}/1459.png", LAND[:30, 30 * x : 30 * x + 30])
    found = load_heightmap(HeightmapFile(file=tmp_path / "12/*/*.png"))
    np.testing.assert_array_equal(found.heightmap.heights, LAND[:30, :60])
    middle = 2127 / 4096 * 360 - 180, np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * 1459.5 / 4096))))
    assert found.placement.projection.to_crs(np.zeros((1, 2)), "EPSG:4326")[0] == pytest.approx(middle)


def test_tiles_that_do_not_fit_are_named(tmp_path):
    write(tmp_path / "a.tif")
    beside = {"corner": (EAST + 1830, NORTH)}
    for keys, fault in (
        ({"step": 25, **beside}, "apart"),
        ({"corner": (EAST + 1840, NORTH)}, "do not line up"),
        ({"crs": 32633, **beside}, "one coordinate system"),
        ({}, "one place"),
    ):
        write(tmp_path / "b.tif", **keys)
        with pytest.raises(hw.HeadwaterError, match=f"a.tif and b.tif do not fit: .*{fault}"):
            heights(tmp_path / "*.tif")
    np.save(tmp_path / "t_x0_y0.npy", LAND)
    for name, fault in (
        ("t", "no place in its name"),
        ("t_x2_y0", "none at x 1"),
        ("t_x1_y0", "61 × 41 and 61 × 40"),
    ):
        np.save(other := tmp_path / f"{name}.npy", LAND[1:])
        with pytest.raises(hw.HeadwaterError, match=fault):
            heights([tmp_path / "t_x0_y0.npy", other])
    with pytest.raises(hw.HeadwaterError, match="no file matches"):
        heights(tmp_path / "*.exr")


def test_a_bake_opens_as_the_same_land_with_its_masks(tmp_path):
    paint = [hw.shapes.Paint([(0, 0), (70, 0), (70, 60), (0, 60)], "sand")]
    with hw.World(hw.Recipe("wilds", cells=96, shapes=paint), workers=0) as world:
        manifest = hw.bake(world, tmp_path / "tiles", tile_size=40)
        x, z = np.mgrid[-94:96:6, -94:96:6]
        expected = world.terrain.sample(x, z).height
    sand = {"sandy": {"kind": "image", "file": str(tmp_path / "tiles/*.sand.png")}}
    for recipe in (manifest, hw.Recipe("blank", heightmap={"file": tmp_path / "tiles/*.png"}, fields=sand)):
        with hw.World(recipe, workers=0) as again:
            np.testing.assert_allclose(again.terrain.sample(x, z).height, expected, atol=0.03)
            assert again.terrain.bounds == (-96, -96, 96, 96)
            assert recipe is manifest or list(again.terrain.sample([30, -30], 30).field("sandy")) == [1, 0]
    (tmp_path / "tiles/tile_x1_y1.json").unlink()
    with pytest.raises(hw.HeadwaterError, match=r"no sidecar tile_x1_y1\.json"):
        hw.World(manifest)


def test_a_region_reads_only_its_window_of_a_file_past_the_limit(tmp_path):
    profile = {"width": 60_000, "height": 60_000, "count": 1, "dtype": "float32", "crs": 32632, "tiled": True}
    affine = rasterio.Affine(30, 0, EAST - 30_000, 0, -30, NORTH + 60_000)
    with rasterio.open(path := tmp_path / "a.tif", "w", transform=affine, sparse_ok=True, **profile) as file:
        file.write(LAND, 1, window=((2000, 2041), (1000, 1061)))
    with pytest.raises(hw.HeadwaterError, match=r"60,000 × 60,000.*give a region"):
        hw.World(path)
    np.testing.assert_array_equal(
        heights(path, region=(EAST + 15, NORTH - 1215, EAST + 1815, NORTH - 15)), LAND
    )
    lon, lat = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform(EAST + 915, NORTH - 615)
    window = heights(path, region=(lon - 0.002, lat - 0.002, lon + 0.002, lat + 0.002))
    assert len(window) < 20 and window[len(window) // 2, window.shape[1] // 2] == LAND[20, 30]
    with pytest.raises(hw.HeadwaterError, match="does not overlap"):
        heights(path, region=(100, 10, 100.1, 10.1))


def test_a_region_that_a_file_cannot_give_is_named(tmp_path):
    np.full((1201, 1201), 100, ">i2").tofile(path := tmp_path / "N10E010.hgt")
    with pytest.warns(hw.HeadwaterWarning, match="covers only 5.% of the region"):
        heights(path, region=(10.9, 10.1, 11.1, 10.2))
    with pytest.raises(hw.HeadwaterError, match="in degrees, but the file has no georeference"):
        heights(path.rename(tmp_path / "dem.hgt"), region=(10.1, 10.1, 10.2, 10.2))


def test_a_second_export_under_one_stem_leaves_the_first_as_it_was(tmp_path):
    with hw.World(hw.Recipe("blank", heightmap={"file": write(tmp_path / "a.tif")}), workers=0) as world:
        hw.export(world, tmp_path / "b.tif", (0, 0, 90, world.terrain.bounds[3]), spacing=7)
        with rasterio.open(tmp_path / "b.tif") as file:
            before = file.read(1)
        assert np.isfinite(before).all()
        hw.export(world, tmp_path / "b.png", (0, 0, 90, 90), force=True)
    np.testing.assert_array_equal(heights(tmp_path / "b.tif"), before)


@pytest.mark.parametrize("name", ["a.r16", "a.png", "a.npy"])
def test_a_large_file_with_no_georeference_is_cropped_in_metres(tmp_path, monkeypatch, name):
    levels = LAND[:, :41].astype("u2")
    (
        levels.tofile(tmp_path / "a.r16"),
        np.save(tmp_path / "a.npy", levels),
        Image.fromarray(levels).save(tmp_path / "a.png"),
    )
    for module in ("raster", "raw", "raster_files"):
        monkeypatch.setattr(f"{raster.__package__}.{module}.MAX_SAMPLES", 500)
    with pytest.raises(hw.HeadwaterError, match="give a region"):
        heights(tmp_path / name)
    found = heights(tmp_path / name, region=(-50, 0, 100, 200), spacing=10, range=(0, 32767.5))
    np.testing.assert_array_equal(found, levels[20:, 15:31] / 2)


def test_each_cause_is_named(tmp_path, monkeypatch):
    (tmp_path / "a.las").write_bytes(b"LASF\0\0\0")
    with pytest.raises(hw.HeadwaterError, match="its format is unknown"):
        hw.World(tmp_path / "a.las")
    write(tmp_path / "a.bil", driver="EHdr")
    (tmp_path / "a.hdr").unlink()
    with pytest.raises(hw.HeadwaterError, match=r"its \.hdr"):
        hw.World(tmp_path / "a.bil")
    for name in ("b.exr", "b.npy", "b.hgt", "b.zip", "b.hgt.gz"):
        (tmp_path / name).write_bytes(b"nothing of the kind")
        with pytest.raises(hw.HeadwaterError, match=f"{name}.*(damaged|SRTM tile|cannot be unpacked)"):
            hw.World(tmp_path / name)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("N10E010.hgt", bytes(5000))
    (tmp_path / "big.hgt.gz").write_bytes(gzip.compress(bytes(5000)))
    monkeypatch.setattr(archives, "MAX_UNPACKED", 4000)
    for name in ("big.zip", "big.hgt.gz"):
        with pytest.raises(hw.HeadwaterError, match="unpacks to over the limit"):
            hw.World(tmp_path / name)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(hw.HeadwaterError, match="needs the gis extra"):
        hw.World(tmp_path / "a.bil")


def test_a_real_place_opens_over_earth_with_its_samples_and_gullies_between(tmp_path):
    path, (x, z) = write(tmp_path / "a.tif"), (30 * (U - 30), 30 * (V - 20))
    with hw.World(path, workers=0) as world, hw.World(hw.Recipe(path, fields={"detail_scale": 0})) as based:
        assert world.terrain.parts[Blueprint].settings.erosion and not based.terrain.parts[Blueprint].eroded
        ground = world.terrain.sample(x, z)
        assert np.abs(ground.height - LAND)[ground.river_distance > 200].max() < 0.15
        between = [each.terrain.sample(x[1:, 1:] - 15, z[1:, 1:] - 15) for each in (world, based)]
        assert 0.4 < (between[0].height - between[1].height)[between[0].river_distance > 200].std() < 4
        world.save(tmp_path / "a.hws")
        expected = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform(
            EAST + 1015, NORTH - 415
        )
    with hw.World.load(tmp_path / "a.hws", workers=0) as world:
        assert world.terrain.to_lonlat(100, -200) == pytest.approx(expected, abs=1e-9)
        assert world.terrain.from_lonlat(*expected) == pytest.approx((100, -200), abs=1e-3)
        np.testing.assert_array_equal(world.terrain.sample(x, z).height, ground.height)


def test_the_tree_line_falls_towards_the_poles(tmp_path):
    for north, treeless in ((1_000_000, False), (7_500_000, True)):
        with hw.World(write(tmp_path / "a.tif", corner=(EAST, north)), workers=0) as world:
            biomes = set(world.terrain.sample(30 * (U - 30), 30 * (V - 20)).biome.ravel())
        assert ("snowfield" in biomes) == treeless and ("forest" in biomes) != treeless


def test_an_image_field_reads_a_channel_and_lasts_without_its_file(tmp_path):
    pixels = np.zeros((3, 5, 4), "u1")
    pixels[..., 1], pixels[0, :, 3] = np.arange(5) * 51, 255
    Image.fromarray(pixels).save(tmp_path / "splat.png")
    lines = ['base = "blank"', "cells = 100", "[fields]", 'height = "2 + 10 * forest"']
    lines += ['forest = { kind = "image", file = "splat.png", channel = "g" }']
    lines += ['north = { kind = "image", file = "splat.png", channel = "Alpha", region = [0, 0, 40, 20] }']
    (tmp_path / "a.toml").write_text("\n".join(lines))
    with hw.World(tmp_path / "a.toml", workers=0) as world:
        world.save(tmp_path / "a.hws")
    (tmp_path / "splat.png").unlink()
    with hw.World.load(tmp_path / "a.hws", workers=0) as world:
        assert world.terrain.sample([-100, 0, 75], 0).field("forest") == pytest.approx([0, 0.4, 0.7])
        assert world.terrain.sample([9, 9, -50], [0, 5, 0]).field("north") == pytest.approx([1, 0.5, 0])
        assert world.terrain.sample(0, 0).height == pytest.approx(6, abs=0.01)
    with pytest.raises(hw.HeadwaterError, match=r"image field: cannot read .*splat\.png"):
        hw.World(tmp_path / "a.toml")


def test_a_georeferenced_mask_lands_in_its_place_from_any_crs(tmp_path):
    lon, lat = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform(EAST + 1215, NORTH - 315)
    square = np.full((20, 20), 255, "u1")
    write(tmp_path / "same.tif", square, corner=(EAST + 1115, NORTH - 215), step=10)
    write(tmp_path / "other.tif", square, crs=4326, corner=(lon - 0.001, lat + 0.001), step=1e-4)
    fields = {name: hw.fields.image(tmp_path / f"{name}.tif") for name in ("same", "other")}
    with hw.World(hw.Recipe("blank", heightmap={"file": write(tmp_path / "a.tif")}, fields=fields)) as world:
        for name in fields:
            assert list(world.terrain.sample([300, 360, 420, 300], [-300, -300, -300, -150]).field(name)) == [
                1,
                1,
                0,
                0,
            ]


def test_exports_of_a_real_place_keep_its_crs_and_credit(tmp_path):
    shapes = [hw.shapes.Place((300, -300), name="Mill")]
    recipe = hw.Recipe(
        "blank", heightmap={"file": write(tmp_path / "a.tif")}, credit="© Survey", shapes=shapes
    )
    with hw.World(recipe, workers=0) as world:
        hw.export(world, tmp_path / "b.tif", (0, -600, 600, 0), spacing=30)
        hw.export(world, tmp_path / "b.geojson", lonlat=True)
        lonlat = world.terrain.to_lonlat(300, -300)
    with rasterio.open(tmp_path / "b.tif") as file:
        assert file.crs.to_epsg() == 32632 and file.tags()["TIFFTAG_COPYRIGHT"] == "© Survey"
        assert next(file.sample([(EAST + 1215, NORTH - 315)]))[0] == pytest.approx(LAND[10, 40], abs=0.1)
    document = json.loads((tmp_path / "b.geojson").read_bytes())
    (mill,) = (each for each in document["features"] if each["properties"].get("name") == "Mill")
    assert (
        mill["geometry"]["coordinates"][:2] == pytest.approx(lonlat, abs=1e-7)
        and document["copyright"] == "© Survey"
    )
    with hw.World("blank") as world, pytest.raises(hw.HeadwaterError, match="no coordinate reference system"):
        hw.export(world, tmp_path / "c.geojson", lonlat=True)


def test_an_archive_as_a_base_is_told_where_it_belongs(tmp_path):
    zipfile.ZipFile(tmp_path / "land.zip", "w").close()
    with pytest.raises(hw.HeadwaterError, match="Name it under heightmap or shapes"):
        hw.World(hw.Recipe(tmp_path / "land.zip"))
