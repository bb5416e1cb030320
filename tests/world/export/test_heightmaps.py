"""Heightmaps, and the way back."""

import json

import numpy as np
import pytest
import rasterio
from PIL import Image

import headwater as hw
from tests import oracles
from tests.walking import follow

s = hw.shapes
LAND, REGION = "20 + x / 20 - z / 50 + 6 * noise(90)", (100, -260, 356, -132)


def levels(path, said):
    if path.suffix == ".png":
        return np.array(Image.open(path))
    return np.fromfile(path, "<u2").reshape(said["size"][::-1])


@pytest.mark.parametrize("suffix", ["png", "r16", "tif"])
def test_it_holds_the_surface_and_opens_again_the_same_way_up(make_world, tmp_path, suffix):
    world, path = make_world(LAND, shapes=[s.Road([(120, -250), (120, -150)])]), tmp_path / f"a.{suffix}"
    hw.export(world, path, REGION)
    said, (z, x) = json.loads((tmp_path / "a.json").read_bytes()), np.mgrid[-260:-131:2, 100:357:2]
    ground = world.terrain.sample(x, z)
    if suffix == "tif":
        with rasterio.open(path) as file:
            heights, step = file.read(1), 2e-5
            assert file.xy(0, 0) == (100, 260)
    else:
        step = np.ptp(said["range"]) / 65535
        heights = said["range"][0] + step * levels(path, said)
    assert np.abs(heights - ground.height).max() <= 0.51 * step
    assert (said["region"], said["spacing"], list(said["masks"])) == (list(REGION), [2, 2], ["grass", "path"])
    mask = np.array(Image.open(tmp_path / said["masks"]["path"]))
    assert np.array_equal(mask > 127, ground.layer == "path")
    again = make_world(heightmap={"file": path}).terrain
    assert again.bounds == (-128, -64, 128, 64)
    assert np.abs(again.sample(x - 228, z + 196).field("heightmap") - ground.height).max() <= step


@pytest.mark.parametrize(
    ("engine", "size", "name"),
    [("unity", [129, 129], "a.raw"), ("unreal", [253, 127], "a.png"), ("terrain3d", [129, 65], "a.r16")],
)
def test_each_engine_gets_its_size_and_its_settings(make_world, tmp_path, engine, size, name):
    done = hw.export(make_world(LAND), tmp_path / "a", REGION, engine=engine, range=(-100, 412))
    said = json.loads((tmp_path / "a.json").read_bytes())
    assert (done.files[0].name, said["size"], said["region"]) == (name, size, list(REGION))
    assert levels(done.files[0], said).shape == tuple(size[::-1])
    wanted = {"unity": "X 256, Y 512, Z 128", "unreal": "Z 100", "terrain3d": "-100, 412"}[engine]
    assert any(value.endswith(wanted) for value in done.settings.values())


@pytest.mark.full
def test_unity_is_tiled_beyond_4097_with_edges_that_agree(make_world, tmp_path):
    hw.export(make_world(LAND), tmp_path / "a", (0, 0, 64, 2), engine="unity", spacing=0.015)
    west, east = (np.fromfile(tmp_path / f"a_{n}_0.raw", "<u2").reshape(4097, 4097) for n in (0, 1))
    assert np.array_equal(west[:, -1], east[:, 0])
    assert np.ptp(west) > 100


def test_lost_overhangs_are_warned_of(make_world, tmp_path):
    with pytest.warns(hw.HeadwaterWarning, match="overhangs are lost"):
        hw.export(make_world(base="arches"), tmp_path / "a.png", (-70, -30, -30, 40))


def sculpted(world, path, region):
    """With a hill 12 m high in its middle."""
    hw.export(world, path, region)
    said = json.loads(path.with_suffix(".json").read_bytes())
    pixels = levels(path, said)
    out = (
        np.linalg.norm(np.indices(pixels.shape).T - (np.array(pixels.shape) - 1) / 2, axis=2).T
        * said["spacing"][0]
        / 36
    )
    pixels = np.round(pixels + 12 * np.maximum(1 - out**2, 0) ** 2 * 65535 / np.ptp(said["range"])).astype(
        "<u2"
    )
    Image.fromarray(pixels).save(path) if path.suffix == ".png" else pixels.tofile(path)


@pytest.mark.parametrize(("base", "name"), [("continent", "a.png"), ("park", "a.r16")])
@pytest.mark.few("park")
def test_a_hill_comes_back_is_climbed_and_moves_nothing_else(make_world, tmp_path, base, name):
    plain = make_world(base=base)
    x, y, z = hw.find_sites(plain, 1, 30)[0].position
    sculpted(plain, tmp_path / name, oracles.square(x, z, 128))
    (tmp_path / "mine.toml").write_text(f'base = "{base}"\n[[more_shapes]]\nkind = "patch"\nfile = "{name}"')
    by_recipe, by_edit = make_world(base=tmp_path / "mine.toml"), make_world(base=base)
    by_edit.edit(s.Patch(tmp_path / name))
    (tmp_path / name).unlink()
    for world in (by_recipe, by_edit):
        assert world.terrain.sample(x, z).height == pytest.approx(y + 12, abs=0.1)
        assert world.terrain.start == plain.terrain.start
        for region in (x + 64, z - 300, x + 300, z + 300), (x - 300, z - 300, x + 300, z - 64):
            assert oracles.digest(world.terrain.mesh(region)) == oracles.digest(plain.terrain.mesh(region))
        way = hw.find_path(world, (x - 45, z), (x, z))
        follow(world, way)
        assert way[-1, 1] > y + 11.5
        world.save(tmp_path / "a.hws")
        with hw.World.load(tmp_path / "a.hws") as loaded:
            assert loaded.terrain.sample(x + 5, z).height == world.terrain.sample(x + 5, z).height


def test_a_patch_is_blended_at_its_rim_and_may_have_been_resized(make_world, tmp_path):
    world = make_world(10)
    hw.export(world, path := tmp_path / "a.png", (0, 0, 100, 100), range=(0, 40))
    Image.fromarray(np.full((201, 201), 32768, np.uint16)).save(path)
    with pytest.warns(hw.HeadwaterWarning, match="resized"):
        world.edit(s.Patch(path, falloff=30))
    assert world.terrain.sample([-2, 15, 50], 50).height == pytest.approx([10, 15, 20], abs=0.05)


def test_a_patch_keeps_the_edits_made_since_its_export(make_world, tmp_path):
    world = make_world(10)
    sculpted(world, tmp_path / "a.png", (0, 0, 200, 200))
    world.edit(hw.brushes.Raise((40, 40), 12, 5))
    mound = world.terrain.sample(40, 40).height
    world.edit(s.Patch(tmp_path / "a.png"))
    assert mound > 14
    assert world.terrain.sample([40, 100], [40, 100]).height == pytest.approx([mound, 22], abs=0.1)


@pytest.mark.parametrize("has_original", [True, False])
def test_a_patch_from_a_baked_tile_keeps_later_edits(make_world, tmp_path, has_original):
    world, path = make_world(10), tmp_path / "tile_x0_y0.png"
    hw.bake(world, tmp_path, (0, 0, 128, 128), tile_size=64, range=(0, 100))
    pixels = np.array(Image.open(path))
    pixels[40:55, 40:55] += 6554
    Image.fromarray(pixels).save(path)
    if not has_original:
        (tmp_path / "tile_x0_y0.original.png").unlink()
    world.edit(hw.brushes.Raise((40, 40), 12, 5))
    mound = world.terrain.sample(40, 40).height
    world.edit(s.Patch(path))
    assert mound > 14 and world.terrain.sample([40, 94], [40, 94]).height == pytest.approx(
        [mound, 20], abs=0.1
    )


def test_terrain3d_is_given_the_corner_of_one_of_its_regions(make_world, tmp_path):
    settings = hw.export(
        make_world(LAND), tmp_path / "a", (300, -700, 400, -600), engine="terrain3d"
    ).settings
    assert (settings["Vertex Spacing"], settings["Region Size"], settings["Import Position"]) == (
        "2",
        "256",
        "512, -512",
    )
    assert settings["Shift from the world's x and z"] == "212, 188"


@pytest.mark.parametrize(("size", "bits"), [(257, 16), (65, 16), (129, 8)])
def test_resizing_or_losing_bits_moves_no_untouched_cliff(make_world, tmp_path, size, bits):
    cliff = s.Cliff([(20, -50), (45, 300)], 9)
    world, path = make_world(LAND, shapes=[cliff]), tmp_path / "a.png"
    sculpted(world, path, (0, 0, 256, 256))
    pixels = np.array(Image.open(path).convert("F").resize((size, size), Image.Resampling.LANCZOS))
    Image.fromarray(
        np.round(pixels / 257).astype(np.uint8) if bits == 8 else np.round(pixels).astype("<u2")
    ).save(path)
    before = world.terrain
    with pytest.warns(hw.HeadwaterWarning, match="left out"):
        world.edit(s.Patch(path))
    assert world.terrain.sample(128, 128).height == pytest.approx(
        before.sample(128, 128).height + 12, abs=0.5
    )
    assert oracles.digest(world.terrain.mesh((0, 0, 60, 256))) == oracles.digest(before.mesh((0, 0, 60, 256)))


def test_force_leaves_no_mask_of_the_export_before(make_world, tmp_path):
    hw.export(make_world(LAND, shapes=[s.Road([(120, -250), (120, -150)])]), tmp_path / "a.png", REGION)
    (tmp_path / "a.notes.png").write_text("mine")
    done = hw.export(make_world(LAND), tmp_path / "a.png", REGION, force=True)
    assert set(tmp_path.iterdir()) == {*done.files, tmp_path / "a.notes.png"}


def test_a_patchs_faults_name_their_cause(make_world, tmp_path):
    world = make_world(LAND)
    hw.export(world, path := tmp_path / "a.png", REGION)
    with pytest.warns(hw.HeadwaterWarning, match="changes nothing"):
        world.edit(s.Patch(path))
    with pytest.raises(hw.HeadwaterError, match="outside this world"):
        make_world(cells=50).edit(s.Patch(path))
    Image.open(path).crop((0, 0, 60, 60)).save(tmp_path / "b.png")
    for patch, message in (
        (s.Patch(tmp_path / "b.png"), "has no sidecar"),
        (s.Patch(tmp_path / "b.png", sidecar=tmp_path / "a.json"), "do not crop"),
        (s.Patch(tmp_path / "c.png"), "cannot read"),
        (s.Patch(tmp_path / "a.grass.png", sidecar=tmp_path / "a.json"), "is a mask"),
        (s.Patch(path, sidecar=path), "not a text file"),
    ):
        with pytest.raises(hw.HeadwaterError, match=message):
            world.edit(patch)
