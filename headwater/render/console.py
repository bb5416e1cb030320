"""Messages for the terminal, which may have closed."""

import contextlib
import sys


def print_error(message: str) -> None:
    """Print to stderr, ignoring the error if it has closed."""
    with contextlib.suppress(OSError, ValueError):
        print(message, file=sys.stderr, flush=True)
