"""Planners. Each reads only the terrain beneath it, and its result is plain shapes."""
