"""Show that kernels are compiling, which happens once and takes a while."""

import contextlib
import sys
import threading
from collections.abc import Iterator

from headwater.world.runtime import progress

_STEPS = 10


@contextlib.contextmanager
def compile_progress() -> Iterator[None]:
    """Print a line when compiling begins, and at each tenth of the work."""
    shown, lock = -1, threading.Lock()

    def show(step: str, done: float | None) -> None:
        nonlocal shown
        with lock:
            if step == progress.COMPILING and (steps := int((done or 0) * _STEPS)) > shown:
                print(f"{step}." if shown < 0 else f"  {steps / _STEPS:.0%}", file=sys.stderr, flush=True)
                shown = steps

    with progress.listening(show):
        yield
