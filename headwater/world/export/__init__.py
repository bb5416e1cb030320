"""Export the land for other tools: as glTF, Godot scenes, heightmaps, GeoJSON or baked tiles."""
