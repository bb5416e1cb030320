"""Read glTF models."""
