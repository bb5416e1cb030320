"""Baking."""

import contextlib
import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import distributed
import numpy as np
import pytest
from PIL import Image

import headwater as hw
from tests import oracles
from tests.world.export.reading import children, contents, document, surface

REGION = (-192, 192, 192, 512)


@pytest.fixture
def world(make_world):
    def dunes(app):
        app.add_node(lambda x: np.abs(x % 40 - 20) / 10, "dunes")

    world = make_world(base="valley", plugins=[dunes], fields={"detail": "dunes(x)"})
    world.edit(hw.brushes.Raise((-64, 300), 20, 5))
    return world


def test_tiles_hold_the_surface_and_agree_at_their_edges(world, tmp_path):
    manifest = json.loads(hw.bake(world, tmp_path, REGION, tile_size=64).read_bytes())
    assert (manifest["complete"], len(manifest["tiles"])) == (True, 9)
    (low, high), whole = manifest["range"], np.full((161, 193), -1)
    for tile in manifest["tiles"]:
        (i, j), pixels = (
            (np.array(tile["region"][:2], int) - REGION[:2]) // 2,
            np.array(Image.open(tmp_path / tile["file"])),
        )
        part = whole[j : j + len(pixels), i : i + pixels.shape[1]]
        assert ((part == pixels) | (part < 0)).all()
        part[:] = pixels
    z, x = np.mgrid[192:513:2, -192:193:2]
    assert (
        np.abs(low + whole * (high - low) / 65535 - world.terrain.sample(x, z).height).max()
        < (high - low) / 65535
    )


def test_scene_tiles_close_up_and_hold_each_prop_once(world, tmp_path):
    hw.bake(world, tmp_path, (-128, 192, 128, 320), format="glb", tile_size=64)
    west, east = map(surface, paths := sorted(tmp_path.glob("*.glb")))
    both = SimpleNamespace(
        positions=np.vstack([west.positions, east.positions]),
        triangles=np.vstack([west.triangles, east.triangles + len(west.positions)]),
    )
    assert oracles.open_edges_inside(both, (-120, 200, 120, 312)) == 0
    count = sum(len(children(document(path), "props", "bush")) for path in paths)
    assert count == len(world.terrain.instances((-128, 192, 128, 320))["bush"])


def test_it_resumes_keeps_what_was_worked_on_and_will_not_mix_worlds(world, make_world, tmp_path):
    def interrupt(done, total, size):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hw.bake(world, tmp_path / "a", REGION, tile_size=64, progress=interrupt)
    assert not json.loads((tmp_path / "a/manifest.json").read_bytes())["complete"]
    earlier = json.loads((tmp_path / "a/manifest.json").read_bytes()) | {"written_by": "0.1.0"}
    (tmp_path / "a/manifest.json").write_text(json.dumps(earlier))
    (tmp_path / "a/tile_x0_y0.png").write_text("worked on")
    told = []
    hw.bake(world, tmp_path / "a", REGION, tile_size=64, progress=lambda *said: told.append(said))
    hw.bake(world, tmp_path / "b", REGION, tile_size=64, workers=2)
    assert [done for done, _, _ in told] == [4, 5, 6, 7, 8, 9]
    assert contents(tmp_path / "a") == contents(tmp_path / "b") | {"tile_x0_y0.png": b"worked on"}
    assert 0.5 < told[0][2] / sum(map(len, contents(tmp_path / "b").values())) < 2
    (tmp_path / "a/tile_x0_y0.grass.png").unlink()
    (tmp_path / "a/tile_x1_y1.png").write_bytes(b"")
    hw.bake(world, tmp_path / "a", REGION, tile_size=64)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") | {"tile_x0_y0.png": b"worked on"}
    with pytest.raises(hw.HeadwaterError, match="tile_size = 64"):
        hw.bake(world, tmp_path / "a", REGION, tile_size=128)
    world.undo()
    with pytest.raises(hw.HeadwaterError, match="another recipe, or other edits"):
        hw.bake(world, tmp_path / "a", REGION, tile_size=64)


@pytest.mark.skipif("WINELOADER" in os.environ, reason="dask's scheduler hangs under Wine")
def test_the_command_bakes_the_same_bytes_on_a_cluster_that_loses_a_worker(tmp_path):
    far, address = tmp_path / "far", tmp_path / "scheduler.json"
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], cwd=tmp_path, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def until(condition, process):
            while not condition():
                assert process.poll() is None
                time.sleep(0.01)

        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        scheduler = start("distributed.cli.dask_scheduler", *local, "--port", 0, "--scheduler-file", address)
        until(lambda: address.exists() and address.read_text().endswith("}"), scheduler)
        where = json.loads(address.read_text())["address"]
        workers = [
            start("distributed.cli.dask_worker", where, *local, "--no-nanny", "--nthreads", 1)
            for _ in range(2)
        ]
        with distributed.Client(where, set_as_default=False) as client:
            client.wait_for_workers(2)
        line = "bake", "valley", "--region", *REGION, "--tile-size", 32, "--spacing", 1, "-o", far
        bake = start("headwater", *line, "--scheduler", where, stderr=subprocess.PIPE, text=True)
        until(lambda: len(list(far.glob("tile_*.json"))) >= 50, bake)
        workers[0].kill()
        assert not json.loads((far / "manifest.json").read_bytes())["complete"]
        errors = bake.communicate()[1]
        assert bake.returncode == 0, errors
    with hw.World("valley") as world:
        manifest = hw.bake(world, tmp_path / "near", REGION, tile_size=32, spacing=1)
    assert len(json.loads(manifest.read_bytes())["tiles"]) == 120
    assert contents(far) == contents(tmp_path / "near")


def test_it_checks_for_room_first(make_world, tmp_path, monkeypatch):
    monkeypatch.setattr("headwater.world.export.bake.free_bytes", lambda _: 1_000_000)
    with pytest.raises(hw.HeadwaterError, match=r"needs about 8\d MB, and .* has 1 MB free"):
        hw.bake(make_world(), tmp_path / "a", format="r16")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("keys", "options", "there", "message"),
    [
        ({"cells": "endless"}, {}, None, "give a region"),
        ({}, {"format": "geojson"}, None, "unknown format"),
        ({}, {"format": "glb", "tile_size": 100}, None, "multiple of 32"),
        ({}, {}, "manifest.json", "not a bake's manifest"),
        ({}, {}, "tile_x0_y0.png", "but no manifest"),
    ],
)
def test_faults_name_their_cause(make_world, tmp_path, keys, options, there, message):
    if there:
        (tmp_path / there).write_text("mine")
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.bake(make_world(**keys), tmp_path, **options)
    assert contents(tmp_path) == ({there: b"mine"} if there else {})
