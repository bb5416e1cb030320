"""The built-in plugins. They are found through the same entry points as anyone else's."""
