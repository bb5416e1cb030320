"""Turning cells into triangles. Stage functions take arrays and return arrays."""
