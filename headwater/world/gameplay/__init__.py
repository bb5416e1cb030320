"""Input, walking, navigation and crowds."""
