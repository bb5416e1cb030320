"""Hand the land to other tools."""
