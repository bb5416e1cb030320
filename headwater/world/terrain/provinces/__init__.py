"""An endless world as provinces, each of which is eroded and planned whole when it is first needed."""
