"""Plan a world's water, by the way of choosing routes that suits its land."""

import warnings

from headwater.errors import HeadwaterWarning
from headwater.world.recipes.settings import Settings
from headwater.world.terrain.grid import ENDLESS, Grid
from headwater.world.terrain.relief.relief import Relief
from headwater.world.terrain.rivers.authored import authored_waters
from headwater.world.terrain.rivers.coastal_routes import CoastalPlanner
from headwater.world.terrain.rivers.routes import open_sea
from headwater.world.terrain.rivers.survey import Survey, ValleySurvey
from headwater.world.terrain.rivers.trails import with_trails
from headwater.world.terrain.rivers.valley_routes import ValleyPlanner
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.water.plan import WaterPlan, main_streams


def plan_water(settings: Settings, grid: Grid, relief: Relief, shaper: Shaper) -> WaterPlan:
    """Plan a world's rivers, lakes and trails. Warn if fewer main rivers fit than the recipe asks for."""
    wanted, survey = settings.rivers.count, Survey(settings, grid, relief, shaper)
    waters = authored = authored_waters(survey, shaper.shapes)
    if wanted and grid.bounds != ENDLESS:
        if settings.erosion or settings.heightmap or not open_sea(survey).any():
            waters = ValleyPlanner(ValleySurvey(settings, grid, relief, shaper), authored).plan()
        else:
            waters = CoastalPlanner(survey, authored).plan()
    if grid.territory:  # its count is a limit
        return with_trails(survey, waters)
    if wanted != "all" and (found := len(main_streams(waters[len(authored) :]))) < wanted:
        reason = "is endless, so it has" if grid.bounds == ENDLESS else "has room for"
        message = f"this world {reason} {found} of the {wanted} main rivers that rivers.count asks for"
        remedy = ". They need bounds, and land that falls over rivers.min_length"
        warnings.warn(message + remedy, HeadwaterWarning, stacklevel=4)
    return with_trails(survey, waters)
