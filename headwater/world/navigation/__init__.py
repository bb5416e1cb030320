"""Where a walker can go, read from the real surface."""
