"""The World, its recipe, and the mathematics of its terrain."""
