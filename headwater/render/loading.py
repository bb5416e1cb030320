"""What the window shows until the world's first frame."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Self, TypeVar

import pyglet

from headwater.render.context import gl
from headwater.render.fonts import SANS
from headwater.render.screen import Screen
from headwater.world.runtime import progress

T = TypeVar("T")
_BACKGROUND = 0.055, 0.08, 0.11, 1.0
_INK, _FAINT, _TRACK, _WATER = (236, 240, 242), (150, 166, 178), (38, 52, 66), (96, 170, 214)
_BAR_SIZE = 360, 4  # points
_SWEEP_SHARE = 0.25  # of the bar that is lit, for work with no known end
_SWEEP_SECONDS = 1.6  # for that to cross the bar
_FRAME = 0.1  # seconds
_GRACE = 1.0  # seconds that cancelled work is given to end


class Closed(BaseException):
    """The player closed the window before play began."""


class LoadingScreen:
    """A title, the step that is being done, and a bar. Without `show`, it appears only if kernels compile."""

    def __init__(self, screen: Screen, show: bool) -> None:
        self._window, self._title, self._show = screen.window, screen.title, show
        self._step: tuple[str, float | None] = "Starting", None
        self._threads = [threading.current_thread()]
        self._cleanup, self._closed = contextlib.ExitStack(), False
        self._batch, self._parts = pyglet.graphics.Batch(), list[pyglet.text.Label]()

    def __enter__(self) -> Self:
        self._window.push_handlers(on_close=self._on_close)
        self._cleanup.callback(self._window.remove_handler, "on_close", self._on_close)
        self._cleanup.enter_context(progress.listening(self._hear))
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def wait_for(self, work: Callable[[contextlib.ExitStack], T], cleanup: contextlib.ExitStack) -> T:
        """Run `work` on another thread, and return its result. What it leaves on its stack joins `cleanup`.

        If the window is closed first, that raises `Closed`, and the work ends at its next step.
        """
        outcome, abandoned, own = Future[T](), threading.Event(), contextlib.ExitStack()

        def attempt() -> None:
            def cancel(*_: object) -> None:
                if abandoned.is_set() and threading.current_thread() is thread:
                    raise Closed

            try:
                with progress.listening(cancel):
                    outcome.set_result(work(own))
            except BaseException as error:
                outcome.set_exception(error)

        thread = threading.Thread(target=attempt, name="headwater-loader", daemon=True)
        self._threads.append(thread)
        self._refresh()
        thread.start()
        try:
            while not wait([outcome], _FRAME).done:
                self._refresh()
        except BaseException:
            abandoned.set()
            self._window.set_visible(False)
            outcome.add_done_callback(lambda _: own.close())
            thread.join(_GRACE)
            raise
        cleanup.push(own)
        result = outcome.result()
        self._refresh()
        return result

    def _hear(self, step: str, done: float | None) -> None:
        if threading.current_thread() in self._threads:
            self._step = step, done
            self._show |= step == progress.COMPILING
        if threading.current_thread() is self._threads[0]:
            self._refresh()

    def _on_close(self) -> object:
        self._closed = True
        return pyglet.event.EVENT_HANDLED

    def _refresh(self) -> None:
        if not self._show:
            return
        self._window.switch_to()
        if not self._window.visible:
            self._window.set_visible()
        self._window.dispatch_events()
        if self._closed:
            raise Closed
        self._draw()
        self._window.flip()

    def _draw(self) -> None:
        (width, height), scale = self._window.get_framebuffer_size(), self._window.get_pixel_ratio()
        if not self._parts:
            style = {"font_name": SANS, "anchor_x": "center", "batch": self._batch}
            self._parts = [
                pyglet.text.Label(self._title, font_size=26 * scale, color=_INK, **style),
                pyglet.text.Label(font_size=11 * scale, color=_FAINT, **style),
                *(pyglet.shapes.Rectangle(0, 0, 0, 0, ink, batch=self._batch) for ink in (_TRACK, _WATER)),
            ]
            for part in self._parts:
                self._cleanup.callback(part.delete)
        (step, done), (title, status, track, bar) = self._step, self._parts
        if status.text != (text := step if done is None else f"{step}: {done:.0%}"):
            status.text = text
        for label, rise in (title, 28), (status, -30):
            if label.position != (position := (width // 2, height // 2 + round(rise * scale), 0)):
                label.position = position
        front = time.monotonic() / _SWEEP_SECONDS % 1 * (1 + _SWEEP_SHARE)
        lit = (max(front - _SWEEP_SHARE, 0), min(front, 1)) if done is None else (0, done)
        length = min(_BAR_SIZE[0] * scale, 0.8 * width)
        for shape, (start, end) in (track, (0, 1)), (bar, lit):
            shape.position = (width - length) / 2 + start * length, height // 2
            shape.width, shape.height = (end - start) * length, _BAR_SIZE[1] * scale
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
        gl.glViewport(0, 0, width, height)
        gl.glClearColor(*_BACKGROUND)
        self._window.clear()
        self._batch.draw()
