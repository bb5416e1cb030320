"""A process that compiles kernels into the cache. It reads a signature a line, and answers each."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from headwater.world.runtime.compile_cache import BUNDLED, is_compiled
from headwater.world.runtime.signatures import Signature

FLAG = "--compile-headwater-kernels"
"""The argument that makes a packed game's program into a helper."""
_NICENESS = 5


def start(environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """Start a helper, with a low priority and more variables. It ends when its input is closed."""

    if (is_frozen := getattr(sys, "frozen", False)) and not BUNDLED.is_dir():
        raise OSError("this program was frozen without Headwater's hook, so it would only start again")
    home = str(Path(__file__).parents[3])
    code = f"import sys; sys.path[0] = {home!r}; from {__name__} import serve; serve()"
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [sys.executable, *([FLAG] if is_frozen else ["-c", code])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env={**os.environ, **environment},
        creationflags=flags,
    )


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches helpers too, but is the parent's to handle
    if sys.platform != "win32":
        os.nice(_NICENESS)

    with open(0, "rb", buffering=0) as requests:  # a windowed program has no `sys.stdin`
        for line in requests:
            signature = Signature(*json.loads(line))
            with contextlib.suppress(Exception):  # whoever calls the kernel gets the error
                signature.kernel().compile(signature.types())
                if not is_compiled(signature):  # the cache cannot be written
                    break
            os.write(1, b"\n")
    os._exit(0)
