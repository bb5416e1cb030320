"""What a release stored opens whole. Never store these files again to make this pass."""

import json

import numpy as np
import pytest
import shapely

import headwater as hw
from headwater.world.snapshots.container import FORMAT_VERSION
from tests.world.snapshots import busy_game
from tests.world.snapshots.kept_worlds import FOLDER, story_of


@pytest.mark.filterwarnings("error::headwater.HeadwaterWarning")
@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("format-*/*.hws")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
@pytest.mark.few("format-1-continent", "format-1-arches", "format-1-island", "format-2-valley")
def test_it_loads_to_the_same_ground_and_entities_and_plays_on(path):
    kept = json.loads(path.with_suffix(".json").read_text())
    with hw.World.load(path, plugins=[busy_game.plugin], workers=0) as world:
        assert story_of(world, *kept["at"]) == kept["story"]
        busy_game.play(world, 6)
        assert world.time > kept["story"][0]["time"]


@pytest.mark.parametrize("preset", ["valley", "tuscany", "island", "park", "continent"])
@pytest.mark.few("valley", "tuscany")
def test_saved_ground_does_not_depend_on_the_version_of_geos(preset, tmp_path, monkeypatch):
    """GEOS's buffers, simplifications and triangulations differ by version, as does any result's order."""
    with hw.World(preset, plugins=["tuscany"] * (preset == "tuscany"), workers=0) as world:
        world.edit(hw.shapes.HeightPoints([(0, 0), (90, 0.1), (200, 0), (80, 70)], [30, 40, 20, 35]))
        world.save(tmp_path / "a.hws")
        places = world.terrain.start[::2] + np.random.default_rng(0).uniform(-600, 600, (400, 2))
        places = np.vstack([places, np.random.default_rng(0).uniform(-50, 250, (100, 2))])
        before = world.terrain.sample(*places.T)
        heights, layers = before.height, before.layer
    for name in "buffer", "simplify", "delaunay_triangles", "difference", "intersection", "clip_by_rect":
        monkeypatch.setattr(shapely, name, None)
    for name in "convex_hull", "union_all", "make_valid":
        real = getattr(shapely, name)
        monkeypatch.setattr(
            shapely, name, lambda shapes, real=real: shapely.normalize(real(shapes)).reverse()
        )
    with hw.World.load(tmp_path / "a.hws", workers=0) as world:
        after = world.terrain.sample(*places.T)
        np.testing.assert_array_equal(after.height, heights)
        np.testing.assert_array_equal(after.layer, layers)


def test_every_preset_is_kept_in_the_current_format(make_world):
    kept = {path.stem for path in FOLDER.glob(f"format-{FORMAT_VERSION}/*.hws")}
    assert kept == set(make_world().registry.presets)
