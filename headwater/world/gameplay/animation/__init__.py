"""Play models' clips, and carry what is attached to them."""
