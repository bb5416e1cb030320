"""Rivers and lakes: their shapes, the valleys that they carve, and their surfaces."""
