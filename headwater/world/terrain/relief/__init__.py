"""The land's height before water and shapes: the recipe's fields, cut into terraces."""
