"""Fuzzing for the readers of snapshots, recipes and RAW heightmaps."""
