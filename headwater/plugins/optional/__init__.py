"""Built-in plugins that are active only in the worlds that name them."""
