"""Noise, and field graphs that are compiled to a tape for one kernel to run."""
