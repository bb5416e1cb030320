"""The three kinds of ground. Each implements `Mesher`."""
