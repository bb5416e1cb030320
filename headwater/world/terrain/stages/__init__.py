"""The steps of the terrain pipeline. `order.py` lists them."""
