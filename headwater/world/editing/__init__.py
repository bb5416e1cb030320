"""Edits: brushes, their index, what they do to a chunk, and their history."""
