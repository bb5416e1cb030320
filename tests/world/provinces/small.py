"""The `endless` preset with provinces that are quick to solve."""

import threading

import numpy as np

import headwater as hw
from headwater.world.terrain.provinces.eroding import Eroder


def recipe(seed=0, **keys):
    settings = {"hamlets": {"count": 2, "spacing": 600}}
    return hw.Recipe("endless", seed=seed, provinces={"size": 4000}, settings=settings, **keys)


def bare(**keys):
    """With no rivers and no planners."""
    fields = {"height": "40 + 70 * fbm(3000)"}
    keys = {"cells": "endless", "provinces": {"size": 4000}, "fields": fields, **keys}
    return hw.Recipe("blank", **keys)


def on_borders(terrain, count):
    """Rows (x, z) on dry land, along the border of the province that has the start."""
    provinces = terrain.provider.provinces
    territory = provinces.layout.territory(provinces.layout.first)
    points = territory.lattice.points()
    points = points[
        :, (np.abs(territory.depth(points)) < 0.35) & (provinces.horizon.read("height", *points) > 4)
    ]
    return points.T[:: max(points.shape[1] // count, 1)][:count]


def put(world, entity, x, z):
    world.get(entity, hw.Transform).position = x, float(world.terrain.sample(x, z).height), z
    world.tick()


def eroding_threads(monkeypatch):
    """A set that gains each thread that erodes a province from now on."""
    erode, threads = Eroder.erode, set()
    monkeypatch.setattr(Eroder, "erode", lambda *a: (threads.add(threading.current_thread()), erode(*a))[1])
    return threads
