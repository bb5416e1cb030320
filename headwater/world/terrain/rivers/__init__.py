"""Plan where rivers and lakes lie, once for each world."""
