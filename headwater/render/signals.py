"""Defer the signals that end a program, so that they stop play between frames and never interrupt a save."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

if sys.platform == "win32":
    _FATAL = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK
else:
    _FATAL = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT
_GRACE = 1.0  # seconds for a frame to end, after which it is interrupted


class DeferredSignals:
    """A context in which a fatal signal is raised by `check`, and has its usual effect on leaving.

    Signals that the program ignores or handles itself are left alone. Off the main thread, it does nothing.
    """

    def __init__(self) -> None:
        self._old_handlers: dict[int, Any] = {}
        self._received, self._overdue = 0, False
        self._held = threading.Event()
        self._watchdog = threading.Thread(target=self._resend, daemon=True)

    def __enter__(self) -> Self:
        for number, handler in _handlers().items():
            if handler in (signal.SIG_DFL, signal.default_int_handler):
                self._old_handlers[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.hold()
        if self._watchdog.is_alive():
            self._watchdog.join()
        for number, handler in self._old_handlers.items():
            if signal.getsignal(number) == self._receive:  # a game may have set its own since
                signal.signal(number, handler)
        if self._received and not (self._is_interrupt and isinstance(error, KeyboardInterrupt)):
            signal.raise_signal(self._received)

    def check(self) -> None:
        """Raise `KeyboardInterrupt` or `SystemExit` if a signal has come."""
        if self._received:
            raise KeyboardInterrupt if self._is_interrupt else SystemExit(128 + self._received)

    def hold(self) -> None:
        """Let no signal interrupt anything until the context ends."""
        self._overdue = False
        self._held.set()

    @property
    def _is_interrupt(self) -> bool:
        return self._old_handlers[self._received] is signal.default_int_handler

    def _receive(self, number: int, _: object) -> None:
        if not self._received:
            self._received = number
            self._watchdog.start()
        elif self._overdue and not self._held.is_set():
            self._overdue = False
            self.check()

    def _resend(self) -> None:
        """Keep resending the signal, since a system may be stuck, or may swallow the exception."""
        while not self._held.wait(_GRACE):
            self._overdue = True
            if sys.platform == "win32":
                signal.raise_signal(self._received)
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, self._received)


@contextmanager
def handlers_restored() -> Iterator[None]:
    """Restore the handlers of the fatal signals on leaving the context."""
    before = _handlers()
    try:
        yield
    finally:
        for number, handler in before.items():
            if handler is not None and signal.getsignal(number) is not handler:
                signal.signal(number, handler)


def _handlers() -> dict[int, Any]:
    """Return the handler of each fatal signal that this thread may set."""
    on_main = threading.current_thread() is threading.main_thread()
    return {number: signal.getsignal(number) for number in _FATAL if on_main}
