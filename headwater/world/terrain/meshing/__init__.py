"""Turn cells that have heights into triangles, with curved contours and walls."""
