"""Edit the land at run time: brushes, the preparation of edits, and undo."""
