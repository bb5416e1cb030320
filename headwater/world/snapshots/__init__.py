"""Save a world to a file, and load it again. docs/snapshots.md describes the format."""
