"""Maps, exports and bakes of a world of provinces."""

import json
import os

import numpy as np
import pytest

import headwater as hw
from headwater.world.maps.chart import draw_chart
from tests import oracles
from tests.world.provinces import small

LOGGER = """
import os

def log(planning):
    with open(os.path.join(os.path.dirname(__file__), "solved.txt"), "a") as file:
        print(os.getpid(), planning.seed, file=file)

def plugin(app):
    app.add_planner(log)
"""


def test_a_wide_map_solves_no_province_and_shows_the_same_coast_as_a_close_one():
    with hw.World(small.bare(), workers=0) as world:
        wide = draw_chart(world.terrain, oracles.square(0, 0, 12_000), 240)[0]
        assert not world.terrain.provider.provinces.seen
        close = draw_chart(world.terrain, oracles.square(0, 0, 3000), 60)[0]
        seas = [each[..., 2] > each[..., 1] for each in (wide[90:150, 90:150], close)]
        assert 0.02 < seas[1].mean() < 0.9 and (seas[0] == seas[1]).mean() > 0.9
        with pytest.raises(hw.HeadwaterError, match="the limit is 400"):
            draw_chart(world.terrain, oracles.square(0, 0, 1e6), 100)


@pytest.mark.full
def test_an_export_has_the_features_of_provinces_whether_or_not_they_are_awake(tmp_path):
    with hw.World(small.recipe(), workers=0) as world:
        region = oracles.square(*world.terrain.start[::2], 1200)

        def kinds():
            hw.export(world, path := tmp_path / "a.geojson", region, force=True)
            return sorted(each["properties"]["kind"] for each in json.loads(path.read_text())["features"])

        asleep = kinds()
        assert {"river", "settlement", "landmark", "place", "plot"} <= set(asleep)
        world.spawn(hw.Transform(world.terrain.start), hw.Walker())
        world.tick()
        assert kinds() == asleep
        for entity, _ in world.query(hw.Settlement):
            world.despawn(entity)
        assert kinds() == [kind for kind in asleep if kind != "settlement"]


@pytest.mark.parametrize("executor", ["processes", "cluster"])
@pytest.mark.few("processes")
def test_a_bake_solves_each_province_once_on_its_workers(tmp_path, executor, monkeypatch):
    (plugin := tmp_path / f"log_{executor}.py").write_text(LOGGER)
    options = {"region": (-4200, 0, 4200, 600), "format": "r16", "tile_size": 64, "spacing": 10}
    with hw.World(small.bare(plugins=[plugin])) as world:
        if executor == "cluster":
            distributed = pytest.importorskip("distributed")
            monkeypatch.syspath_prepend(tmp_path)  # its workers inherit that
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
            with distributed.LocalCluster(n_workers=2, **local) as cluster:
                hw.bake(world, tmp_path / "far", scheduler=cluster.scheduler_address, **options)
        else:
            hw.bake(world, tmp_path / "far", workers=2, **options)
        processes, seeds = zip(
            *map(str.split, (tmp_path / "solved.txt").read_text().splitlines()), strict=True
        )
        assert len(set(seeds)) == len(seeds) > 3 and str(os.getpid()) not in processes
        manifest = json.loads(hw.bake(world, tmp_path / "here", workers=1, **options).read_text())
        for tile in manifest["tiles"]:
            assert len({(tmp_path / name / tile["file"]).read_bytes() for name in ("far", "here")}) == 1
        (low, high), tile = manifest["range"], manifest["tiles"][5]
        baked = np.fromfile(tmp_path / "far" / tile["file"], "<u2")[0] / 65535 * (high - low) + low
        assert baked == pytest.approx(world.terrain.sample(*tile["region"][:2]).height, abs=0.02)


@pytest.mark.full
def test_a_godot_bake_has_a_provinces_places_and_solves_nothing_in_the_client(tmp_path):
    with hw.World(small.recipe()) as world:
        town = world.terrain.marks(hw.Settlement, region := oracles.square(*world.terrain.start[::2], 1500))[
            0
        ]
    with hw.World(small.recipe()) as world:
        region = oracles.square(*town.position[::2], 100)
        hw.bake(world, tmp_path, region, format="godot", tile_size=64, workers=1)
        assert not world.terrain.provider.provinces.seen
    name = town.name.split()[0]
    assert sum(name in path.read_text() for path in tmp_path.glob("tile_*.tscn")) >= 1
    assert 'name="start"' in (tmp_path / "world.tscn").read_text()
