"""Godot 4 scenes, written in the engine's own formats, so that they run with no import."""
