"""Drawing, with pyglet. Nothing outside this package needs GL or a display."""
