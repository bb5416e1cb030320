"""The ground's layers, colours and textures."""
