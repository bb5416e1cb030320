"""Snapshots, beside pickle."""

import pickle
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import headwater as hw
from benchmarks.timing import best_times


@dataclass
class Villager:
    name: str
    hunger: float
    home: int
    carrying: list[str]


def village(app):
    app.add_component(Villager)


def load(path):
    hw.World.load(path, plugins=[village], workers=0).close()


def snapshots():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "world.hws"
        with hw.World(plugins=[village]) as world:
            save, reload = best_times(partial(world.save, path), partial(load, path), rounds=3)
            size = f"{path.stat().st_size / 1e3:.0f} kB"
            yield "an untouched `continent`", f"{size}; save {save:.2f} s, load {reload:.2f} s", "1 MB"
        for count in (10_000, 100_000):
            with hw.World("blank", plugins=[village]) as world:
                for n, at in enumerate(np.random.default_rng(1).uniform(-4000, 4000, (count, 3))):
                    world.spawn(hw.Transform(at), Villager(f"villager {n}", n / 7, n // 4, ["axe"] * (n % 3)))
                rows = list(world.query(hw.Transform, Villager))
                peer = partial(pickle.dumps, rows), partial(pickle.loads, pickle.dumps(rows))
                times = best_times(partial(world.save, path), partial(load, path), *peer, rounds=3)
            result = "save {:.2f} s, load {:.2f} s; pickle {:.2f} and {:.2f} s".format(*times)
            yield f"{count:,} entities of two components", result, "about 1 s" if count > 10_000 else ""
