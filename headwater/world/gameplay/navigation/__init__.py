"""Walkability, paths and flow fields."""
