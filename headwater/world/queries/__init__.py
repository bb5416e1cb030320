"""Questions about the ground, answered from its triangles."""
