"""Recipes: the data that a world is made from."""
