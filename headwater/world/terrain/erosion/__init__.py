"""Stream-power erosion of a grid of heights, and the gullies that are finer than the grid."""
