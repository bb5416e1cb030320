"""The stages that make the ground from a recipe."""
