"""Name what is notable in the land, build a few things for a walker to find, and pick a first view."""

import functools
from typing import Any

import headwater as hw
from headwater.plugins.optional.places import meshes
from headwater.plugins.optional.places.crossings import crossings
from headwater.plugins.optional.places.first_view import first_view
from headwater.plugins.optional.places.landforms import landforms
from headwater.plugins.optional.places.monuments import monuments
from headwater.plugins.optional.places.naming import named
from headwater.plugins.optional.places.survey import Survey

_MESHES = {
    functools.cache(meshes.cairn): 4,
    functools.cache(meshes.ruined_tower): 19,
    functools.cache(meshes.standing_stones): 13,
    functools.cache(meshes.mill): 11,
    functools.cache(meshes.stepping_stones): 6,
}


def landmarks(planning: hw.Planning) -> list[Any]:
    """The planner of places, with what stands at them."""
    survey = Survey(planning)
    spots = list(landforms(survey))
    spots += monuments(survey, spots)
    built = [spot.landmark for spot in spots if spot.landmark]
    return [*built, *crossings(survey), *named(planning, spots)]


def places(app: hw.Registry) -> None:
    for make, radius in _MESHES.items():
        app.add_mesh(make.__name__, make, radius=radius)
    app.add_planner(landmarks, "places")
    app.add_planner(first_view)
