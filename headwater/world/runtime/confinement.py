"""Confine the paths that a user's file refers to within the folders that it may read."""

import os
from collections.abc import Iterable
from pathlib import Path


def is_within(path: Path, folders: Iterable[Path]) -> bool:
    """Return whether a path is in or under one of the folders, both as written and with symlinks followed.

    The written form is checked first, so that a path to another machine is never looked up.
    """
    forms = os.path.abspath, os.path.realpath
    roots = [form(folder) for folder in folders for form in forms]
    return "\0" not in str(path) and all(any(map(Path(form(path)).is_relative_to, roots)) for form in forms)
