"""Many walkers at once, in arrays."""
