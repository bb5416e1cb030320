"""Route roads and their bridges."""
