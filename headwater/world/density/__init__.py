"""Ground as a density in space: its function, its sectors, and marching cubes."""
