"""Bounding boxes, polylines, triangles, point patterns and the view frustum."""
