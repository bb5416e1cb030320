"""What a game asks of a world: colliders, picking, neighbours and random streams."""
