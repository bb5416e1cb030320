"""The folder of meshed chunks."""

import pytest

import headwater as hw
from headwater.world.terrain.pipeline import TerrainPipeline
from tests import oracles

REGION = (-60, -60, 60, 60)
DIG = hw.shapes.Sphere((10, 2, 10), 5)


@pytest.fixture
def builds(monkeypatch):
    built, generate = [], TerrainPipeline.generate
    monkeypatch.setattr(
        TerrainPipeline,
        "generate",
        lambda land, block, *more: built.append(block) or generate(land, block, *more),
    )
    return built


def ground(folder, recipe="arches", edits=(), **options):
    with hw.World(recipe, disk_cache=folder, **options) as world:
        for edit in edits:
            world.edit(edit)
        return oracles.digest(world.terrain.mesh(REGION))


@pytest.mark.parametrize("preset", ["arches", "island"])
def test_a_second_world_streams_the_same_ground_without_building_it(tmp_path, builds, preset):
    def streamed():
        with hw.World(preset, disk_cache=tmp_path) as world:
            world.spawn(hw.Transform((0, 9, 0)), hw.Viewer(cell_pixels=40, plants=0))
            world.settle()
            depths = world.terrain.sample(range(-30, 30), 14).water_depth.tolist()
            waters = sorted(
                (c.block, s.water and s.water.vertices.tobytes())
                for _, c, s in world.query(hw.Chunk, hw.Surface)
            )
            return oracles.digest(world.terrain.mesh(REGION)), depths, waters

    first = streamed()
    assert builds
    builds.clear()
    assert streamed() == first
    assert not builds


def test_it_is_keyed_by_recipe_seed_and_edits(tmp_path, builds):
    worlds = [
        {},
        {"seed": 9},
        {"recipe": hw.Recipe("arches", ground={"shore_height": 0.1})},
        {"edits": [DIG]},
        {"edits": [hw.shapes.Sphere((10, 2, 10), 6)]},
    ]
    plain = [ground(None, **each) for each in worlds]
    assert [ground(tmp_path, **each) for each in worlds] == plain
    assert len(set(plain)) == len(worlds)
    builds.clear()
    assert ground(tmp_path, edits=[DIG]) == plain[3]
    assert not builds


def test_a_damaged_entry_is_rebuilt(tmp_path, builds):
    expected, files = ground(tmp_path), sorted(tmp_path.iterdir())
    data = [file.read_bytes() for file in files]
    files[0].write_bytes(b"")
    files[1].write_bytes(data[1][:-1])
    files[2].write_bytes(data[2][:999] + bytes([data[2][999] ^ 1]) + data[2][1000:])
    files[3].write_bytes(data[4])
    builds.clear()
    assert ground(tmp_path) == expected
    assert len(builds) == 4
    assert [file.read_bytes() for file in files] == data


def test_it_keeps_to_its_size_and_leaves_other_files_alone(tmp_path):
    (tmp_path / "notes.chunk").write_bytes(bytes(2**21))
    for seed in range(3):
        ground(tmp_path, seed=seed, disk_cache_mb=1)
        assert 2**19 < sum(file.stat().st_size for file in tmp_path.iterdir()) - 2**21 <= 2**20


def test_a_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(hw.HeadwaterError, match=r"cannot keep a disk cache in .*file"):
        hw.World("blank", disk_cache=tmp_path / "file")
    with hw.World("blank", disk_cache=tmp_path / "gone") as world:
        (tmp_path / "gone").rmdir()
        with pytest.warns(hw.HeadwaterWarning, match="cannot write to the disk cache") as warned:
            assert len(world.terrain.mesh(REGION).triangles)
    assert len(warned) == 1
