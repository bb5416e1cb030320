"""Show that kernels are compiling, which happens once and takes a while."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from headwater.cli.cache_warmup import start_helper


class _Reporter(event.Listener):  # type: ignore[misc]
    """A listener that prints each kernel as it compiles. numba compiles under one lock, on a cache miss."""

    def __init__(self) -> None:
        self._depth, self._started, self._announced = 0, 0.0, False
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, compiling: Any) -> None:
        self._depth += 1
        if not self._announced:
            self._announced = True
            self.helper = start_helper()
            _write("Compiling for this machine. It can take a minute or two; each part is compiled once.\n")
        if self._depth == 1:
            function, self._started = compiling.data["dispatcher"].py_func, time.monotonic()
            name = function.__name__.strip("_").replace("_", " ")
            _write(f"  {function.__module__.rpartition('.')[2]}: {name} ")
        else:
            _write(".")

    def on_end(self, compiling: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            _write(f" {time.monotonic() - self._started:.1f} s\n")


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def compile_progress() -> Iterator[None]:
    reporter = _Reporter()
    try:
        with event.install_listener("numba:compile", reporter):
            yield
    finally:
        if reporter.helper:
            reporter.helper.kill()
            reporter.helper.wait()
