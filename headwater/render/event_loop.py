"""Run one window on pyglet's event loop, which also ticks pyglet's clock and devices."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyglet

from headwater.render.context import gl

_SHORTEST_FRAME = 1 / 240  # in case the driver ignores vsync


class EventLoop:
    """A loop that sends a window's events to the `on_...` methods of `handlers`; `on_refresh` is a frame."""

    def __init__(self, window: Any, handlers: object) -> None:
        self._window = window
        self._running = self._stopped = False
        self._error: BaseException | None = None
        self.listen(handlers)

    def listen(self, handlers: object) -> None:
        names = (name for name in self._window.event_types if hasattr(handlers, name))
        self._window.push_handlers(**{name: self.guarded(getattr(handlers, name)) for name in names})

    def run(self) -> None:
        """Run until `stop` is called, or raise what a handler raised."""
        loop = pyglet.app.event_loop
        outer = loop.is_running, loop.has_exit  # a host's menu may call this from within the loop
        pyglet.clock.schedule_interval(self._window.draw, _SHORTEST_FRAME)
        try:
            if not self._stopped:
                self._running = True
                pyglet.app.run(None)
        finally:
            self._running, self._stopped = False, True
            pyglet.clock.unschedule(self._window.draw)
            loop.is_running, loop.has_exit = outer
        if self._error:
            raise self._error

    def stop(self) -> None:
        """End the loop. No handler is called after the present one."""
        self._stopped = True
        if self._running:
            pyglet.app.exit()

    def guarded(self, handler: Callable[..., object]) -> Callable[..., Any]:
        """Return a handler that has this window's context, and whose error ends the loop."""
        return partial(self._handle, handler)

    def _handle(self, handler: Callable[..., object], *arguments: object) -> object:
        """Call a handler. Its exception is kept, since on macOS and Windows native code would drop it."""
        try:
            if not self._stopped:
                if gl.current_context is not self._window.context:
                    self._window.switch_to()
                return handler(*arguments)
        except BaseException as error:
            self._error = error
            self.stop()
        return pyglet.event.EVENT_HANDLED
