"""Callbacks for when native code ends the process with `exit`, where Python runs no `finally` block."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_quit_callbacks: list[Callable[[], None]] = []


@contextmanager
def before_cocoa_quits(callback: Callable[[], None]) -> Iterator[None]:
    """Call back on Cmd+Q, the Dock's Quit or logging out, on macOS.

    Each sends `terminate:` to the application, which closes no window and tells pyglet's users nothing.
    """
    from pyglet.libs.darwin import cocoapy

    center = cocoapy.ObjCClass("NSNotificationCenter").defaultCenter()
    observer = _observer_class()[1].alloc().init()
    _quit_callbacks.append(callback)
    name = cocoapy.get_NSString("NSApplicationWillTerminateNotification")
    center.addObserver_selector_name_object_(observer, cocoapy.get_selector("willTerminate:"), name, None)
    try:
        yield
    finally:
        center.removeObserver_(observer)
        observer.release()
        _quit_callbacks.pop()


@functools.cache
def _observer_class() -> tuple[Any, Any]:
    """Register the observer once. Return pyglet's subclass, which keeps its method alive, and the class."""
    from pyglet.libs.darwin import cocoapy

    def willTerminate_(observer: object, notification: object) -> None:
        for callback in _quit_callbacks:
            callback()

    subclass = cocoapy.ObjCSubclass("NSObject", "HeadwaterQuitObserver")
    subclass.method("v@")(willTerminate_)
    return subclass, cocoapy.ObjCClass("HeadwaterQuitObserver")


@contextmanager
def before_xlib_exits(callback: Callable[[], None]) -> Iterator[None]:
    """Call back when the connection to the X server is lost, as at logging out or after `xkill`."""
    from pyglet.libs.x11 import xlib

    def on_lost(display: Any) -> Any:
        callback()
        return before(display)

    handler = xlib.XIOErrorHandler(on_lost)
    before = xlib.XSetIOErrorHandler(handler)
    try:
        yield
    finally:
        xlib.XSetIOErrorHandler(before)


@contextmanager
def before_native_exit(on_quit: Callable[[], None], on_display_lost: Callable[[], None]) -> Iterator[None]:
    """Call back before this platform's window system ends the process."""
    if sys.platform == "darwin":
        with before_cocoa_quits(on_quit):
            yield
    elif sys.platform == "win32":
        yield
    else:
        with before_xlib_exits(on_display_lost):
            yield
