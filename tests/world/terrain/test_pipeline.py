"""The pipeline's stages declare what they read and write, and the blueprint carries its versions."""

from typing import NamedTuple

import headwater as hw
from headwater.world.fields.grids import Samples
from headwater.world.fields.windows import Sampled
from headwater.world.recipes.settings import Settings
from headwater.world.snapshots import container
from headwater.world.terrain.blueprint import VERSIONS, Blueprint
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.mesher import Checkpoints, Draft, Mesher
from headwater.world.terrain.parts import Parts, signature_of
from headwater.world.terrain.stages import order
from headwater.world.terrain.stages.mesh import build_mesher
from headwater.world.terrain.stages.relief import SmoothGround, read_height


def made_by(stages, given):
    """What there is after some stages, each of which must find its inputs."""
    for stage in stages:
        inputs, outputs = signature_of(stage)
        assert set(inputs) <= given, stage.__name__
        given = given | set(outputs)
    return given


def test_each_stage_reads_only_what_an_earlier_one_has_written():
    opening, given = (*order.FOUNDATION, *order.COMPLETION), {Parts, Blueprint, Settings, Grid, type[Mesher]}
    made_by(
        order.CELLS,
        made_by(opening[: opening.index(build_mesher)], given) | {Samples, Sampled, Revision, Checkpoints},
    )
    assert hw.Surface in made_by(order.SURFACE, made_by(opening, given) | {Draft})


def test_a_new_stage_needs_only_its_line_in_the_order(make_world, monkeypatch):
    class Uplift(NamedTuple):
        metres: float

    def plan_uplift(settings: Settings) -> Uplift:
        return Uplift(settings.cell_size * 3)

    def lift(uplift: Uplift, ground: SmoothGround) -> SmoothGround:
        ground[0] += uplift.metres
        return ground

    at = order.CELLS.index(read_height) + 1
    monkeypatch.setattr(order, "FOUNDATION", (*order.FOUNDATION, plan_uplift))
    monkeypatch.setattr(order, "CELLS", (*order.CELLS[:at], lift, *order.CELLS[at:]))
    assert make_world(10, cell_size=2).terrain.sample(3, 4).height == 16


def test_saved_land_keeps_its_versions_when_the_code_has_newer_ones(make_world, tmp_path, monkeypatch):
    make_world().save(tmp_path / "old.hws")
    old = dict(VERSIONS)
    monkeypatch.setitem(VERSIONS, "mesher", old["mesher"] + 1)
    monkeypatch.setitem(VERSIONS, "glaciers", 1)
    with hw.World.load(tmp_path / "old.hws") as world:
        assert world.terrain.parts[Blueprint].versions == old
        world.save(tmp_path / "again.hws")
    assert container.read(tmp_path / "again.hws")["land"]["versions"] == old
    assert make_world().terrain.parts[Blueprint].versions == VERSIONS != old
