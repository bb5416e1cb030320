"""Climate, and the biomes that it chooses."""
