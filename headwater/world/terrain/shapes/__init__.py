"""Authored shapes, and what they do to the ground's height, paint and biomes."""
