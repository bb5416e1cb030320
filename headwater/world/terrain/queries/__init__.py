"""Points, rays, meshes and props, read from the full-detail triangles."""
