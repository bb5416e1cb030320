"""Find plugins, and collect what they add."""
