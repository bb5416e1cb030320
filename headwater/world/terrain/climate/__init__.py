"""Moisture, temperature and the blend of biomes."""
