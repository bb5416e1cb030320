"""Rebuild something whenever a file that it was built from is saved."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, Self, TypeVar

from headwater.errors import HeadwaterError
from headwater.world.runtime.input_files import on_reading

T = TypeVar("T")
_DEBOUNCE_MS = 200  # a save counts as complete once its file has not changed for this long
FileStamp = tuple[int, int, int] | None


def file_stamp(path: Path) -> FileStamp:
    """Return a value that changes when the file is written or replaced, or None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class Watch(Generic[T]):
    """A function whose input files are watched. Close it, or use `with`.

    Calling it calls `make`, and watches the files that are read meanwhile, even if it fails.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._thread: threading.Thread | None = None
        self._stop, self._stale = threading.Event(), threading.Event()
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self) -> T:
        self.close()
        stamps: dict[Path, FileStamp] = {}

        def record(path: Path) -> None:
            stamps.setdefault(path.absolute(), file_stamp(path))

        token = on_reading.set(record)
        try:
            return self._make()
        finally:
            on_reading.reset(token)
            self._stop.clear()
            self._stale.clear()
            self._thread = threading.Thread(target=self._watch, args=[stamps], daemon=True)
            self._thread.start()

    def is_stale(self, timeout: float = 0.0) -> bool:
        """Return whether a file has been saved since the last call, waiting up to `timeout` seconds."""
        stale = self._stale.wait(timeout)
        if failure := self._failure:
            self._failure = None
            raise HeadwaterError(f"cannot watch for saves: {failure}") from failure
        return stale

    def close(self) -> None:
        """Stop watching, until the next call."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _watch(self, stamps: dict[Path, FileStamp]) -> None:
        try:
            while stamps and not (self._stop.is_set() or self._stale.is_set()):
                # A folder may go before it is watched, and watchfiles stops at a name that is not UTF-8.
                try:
                    self._await_change(stamps)
                except (FileNotFoundError, RuntimeError):
                    self._stop.wait(_DEBOUNCE_MS / 1000)
        except (OSError, ValueError) as error:
            self._failure = error

    def _await_change(self, stamps: dict[Path, FileStamp]) -> None:
        """Wait until a file is saved, or other folders need watching."""
        import watchfiles

        folders, seen = _folders_to_watch(stamps), dict[Path, FileStamp]()
        settled = False  # a file may have been saved between being read and being watched
        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_DEBOUNCE_MS,
            rust_timeout=_DEBOUNCE_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            recursive=False,
        )
        with contextlib.closing(batches):
            for changes in batches:
                if settled and not changes:
                    continue
                before, seen = seen, {path: file_stamp(path) for path in stamps}
                settled = seen == before
                if settled and seen != stamps:
                    self._stale.set()
                if self._stale.is_set() or _folders_to_watch(stamps) != folders:
                    return


def _folders_to_watch(files: Iterable[Path]) -> dict[Path, int]:
    """Return the folders in which a change to these files would show, each with its inode number.

    Files are not watched themselves, since editors save by renaming. A missing file shows in the nearest
    folder that exists, and a symlink on the way to a file shows in its own.
    """
    folders, pending, links = set[Path](), list(files), set[Path]()
    while pending:
        path = pending.pop()
        folders.add(next(filter(os.path.isdir, path.parents), path).resolve())
        for link in filter(os.path.islink, (path, *path.parents)):
            link = link.parent.resolve() / link.name
            if link not in links:
                links.add(link)
                folders.add(link.parent)
                pending.append(link.parent / link.readlink())
    return {folder: folder.stat().st_ino for folder in folders}
