"""A walker against the triangles of the ground."""
