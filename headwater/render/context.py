"""Set up pyglet, and open GL contexts. Import `gl` and `key` from here, so that the setup comes first."""

import ctypes
import ctypes.util
import os
import sys
from typing import Any

import pyglet

from headwater.errors import HeadwaterError
from headwater.render.signals import handlers_restored

_ADVICE = {
    "linux": "On Debian or Ubuntu, install libgl1, libegl1 and libgl1-mesa-dri; on Fedora, mesa-libGL, "
    "mesa-libEGL and mesa-dri-drivers.",
    "win32": "Install your graphics card's driver.",
}


def _has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    library = os.environ.get("DISPLAY") and ctypes.util.find_library("X11")
    if not library:
        return False
    xlib = ctypes.CDLL(library)
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    xlib.XInitThreads()  # pyglet calls it too, but it must come before any other call
    display = xlib.XOpenDisplay(None)
    if display:
        xlib.XCloseDisplay(ctypes.c_void_p(display))
    return bool(display)


def _no_gl(error: BaseException) -> HeadwaterError:
    return HeadwaterError(
        f"drawing needs OpenGL 3.3, which could not be started ({type(error).__name__}: {error}). "
        f"{_ADVICE.get(sys.platform, '')} The map and query commands need no GL."
    )


if "pyglet.gl" not in sys.modules:  # otherwise a host game has made its own choices
    pyglet.options["shadow_window"] = pyglet.options["debug_gl"] = False
    pyglet.options["headless"] = pyglet.options["headless"] or not _has_display()
HEADLESS: bool = pyglet.options["headless"]

try:
    with handlers_restored():  # on macOS, pyglet would have Ctrl+C and SIGTERM end the process at once
        import pyglet.app
        import pyglet.gl
        import pyglet.window
except Exception as error:
    raise _no_gl(error) from error

gl: Any = pyglet.gl
key: Any = pyglet.window.key


def open_window(size: tuple[int, int], title: str = "Headwater", visible: bool = False) -> Any:
    """Open a pyglet window with a current OpenGL 3.3 context."""
    try:
        config = gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)
        return pyglet.window.Window(*size, title, resizable=True, visible=visible, config=config)
    except Exception as error:
        raise _no_gl(error) from error


def backing_scale(window: Any) -> float:
    """Return a window's pixels to a point. Only macOS gives it more pixels than were asked for."""
    return float(window.scale) if sys.platform == "darwin" else 1.0


def renderer_name() -> str:
    return str(gl.gl_info.get_renderer())


def generate(function: Any) -> int:
    """Create one GL object with a function such as `glGenBuffers`, and return its name."""
    name = gl.GLuint()
    function(1, name)
    return int(name.value)


def delete(function: Any, *names: int) -> None:
    function(len(names), (gl.GLuint * len(names))(*names))


def limit(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return int(value.value)
