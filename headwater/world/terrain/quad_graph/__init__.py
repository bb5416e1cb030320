"""Irregular graphs of quads, with a level for each cell."""
