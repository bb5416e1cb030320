"""Finished chunks and their props, from a cache or built on the spot."""
