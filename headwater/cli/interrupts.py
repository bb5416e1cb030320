"""Make Ctrl+C end a command promptly, with status 130 and no traceback."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator

_STATUS = 130
_GRACE = 2.0  # seconds for tidying up. A worker that is compiling could otherwise hold on for ten.


@contextlib.contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """Exit soon after Ctrl+C, even if a library swallows the interrupt or turns it into another error."""
    timer = threading.Timer(_GRACE, os._exit, [_STATUS])
    timer.daemon = True

    def interrupt(*_: object) -> None:
        if not timer.ident:
            sys.unraisablehook = lambda _: None
            timer.start()
            raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:  # a shell's background job ignores it
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if timer.ident:
            sys.exit(_STATUS)
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def default_interrupts() -> Iterator[None]:
    """Within `exit_on_interrupt`, give Ctrl+C back to Python, so that a save after it has no time limit.

    The limit begins when the `KeyboardInterrupt` leaves this context.
    """
    prompt = signal.getsignal(signal.SIGINT)
    if not callable(prompt):
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        prompt(signal.SIGINT, None)
        raise
    finally:
        signal.signal(signal.SIGINT, prompt)
