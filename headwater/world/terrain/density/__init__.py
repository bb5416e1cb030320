"""Ground that can overhang: a 3D density, meshed by marching cubes."""
