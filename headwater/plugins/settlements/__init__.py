"""Hamlets with the roads between them, tracks between farms, and the paths and plots of a park."""

import functools

import headwater as hw
from headwater.plugins.settlements import meshes
from headwater.plugins.settlements.hamlets import Hamlets, hamlets
from headwater.plugins.settlements.parks import Parkland, parkland
from headwater.plugins.settlements.tracks import Tracks, tracks

_chapel, _well, _garden = map(functools.cache, (meshes.chapel, meshes.well, meshes.garden))


def settlements(app: hw.Registry) -> None:
    app.add_mesh("kit.chapel", _chapel, radius=22)
    app.add_mesh("kit.well", _well, radius=3)
    app.add_mesh("kit.garden", _garden, variants=meshes.GARDENS, radius=18)
    for planner, settings in ((hamlets, Hamlets), (tracks, Tracks), (parkland, Parkland)):
        app.add_settings(settings, planner.__name__)
        app.add_planner(planner)
