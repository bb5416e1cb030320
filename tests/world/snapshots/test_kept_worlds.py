"""What a release stored opens whole. Never store these files again to make this pass."""

import json

import pytest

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


def test_every_preset_is_kept_in_the_current_format(make_world):
    kept = {path.stem for path in FOLDER.glob(f"format-{FORMAT_VERSION}/*.hws")}
    assert kept == set(make_world().registry.presets)
