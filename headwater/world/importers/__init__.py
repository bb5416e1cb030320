"""Read users' heightmaps, drawings and models."""
