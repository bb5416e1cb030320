"""One file a system. Systems never import each other; they meet in components and resources."""
