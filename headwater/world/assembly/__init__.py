"""Run plugins, and combine them with a recipe into a blueprint."""
