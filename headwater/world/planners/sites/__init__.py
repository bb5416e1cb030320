"""Find level, dry and free ground to build on."""
