"""Authored shapes: what they are, and what they do to the ground."""
