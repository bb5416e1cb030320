"""End a bake's worker when its parent dies. This module imports little, so the watchdog starts at once."""

import os
import signal
import sys
import threading
import time


def start_worker(parent: int, plugin_folders: list[str]) -> None:
    """Let this process import its parent's plugins, and end it when the parent is killed."""
    sys.path.extend(plugin_folders)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches workers too, but is the parent's to handle
    if os.name == "posix":  # elsewhere an orphan's parent id does not change
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
