"""Plain data: components, resources and events."""
