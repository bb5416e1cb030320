"""Tools that planners use to choose where things go."""
