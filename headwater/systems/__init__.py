"""The built-in systems, one to a file. They share components and resources, but never import each other."""
