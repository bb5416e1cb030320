"""Fuzzing for the readers of each kind of file."""
