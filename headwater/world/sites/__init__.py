"""Where something could stand: a coarse overview of the land, and the sites screened from it."""
