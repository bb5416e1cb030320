"""Keep what a user's file names within the folders that it may read."""

import os
from collections.abc import Iterable
from pathlib import Path


def is_within(path: Path, folders: Iterable[Path]) -> bool:
    """Whether a path is in or under one of the folders, both as written and with its links followed.

    The written form is judged first, so that a path to another machine is never looked up.
    """
    roots = [resolve(folder) for folder in folders for resolve in (os.path.abspath, os.path.realpath)]
    return "\0" not in str(path) and all(
        any(map(Path(resolve(path)).is_relative_to, roots)) for resolve in (os.path.abspath, os.path.realpath)
    )
