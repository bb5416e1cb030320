"""Write a set of files: all of them, or none."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.runtime.files import PendingFile, writing

File = tuple[str, bytes]
"""A file to write: its path within a folder, with forward slashes, and its contents."""


def as_json(document: Any, indent: int | None = 1) -> bytes:
    return json.dumps(document, indent=indent, allow_nan=False).encode() + b"\n"


def has_content(path: Path) -> bool:
    """Return whether a file exists. An empty one, such as a crash leaves, does not count."""
    return path.is_file() and path.stat().st_size > 0


def refuse_to_replace(path: Path) -> None:
    if os.path.lexists(path):
        raise HeadwaterError(
            f"{path} exists, and may have been worked on: choose another name, or replace it with --force"
        )


def write_all(folder: Path, files: Iterable[File], sources: SourceFiles, force: bool) -> list[Path]:
    """Write each file under a temporary name, and rename them only when the last is on disk."""
    drafts, made = dict[Path, PendingFile](), list[Path]()
    try:
        for name, data in files:
            with writing(path := folder / name):
                sources.protect(path)
                if not force:
                    refuse_to_replace(path)
                for parent in reversed([each for each in path.parents if not each.exists()]):
                    parent.mkdir()
                    made.append(parent)
                drafts[path] = PendingFile(path)
                with drafts[path].open() as file:
                    file.write(data)
        for path, draft in drafts.items():
            with writing(path):
                draft.commit()
        return list(drafts)
    finally:
        for draft in drafts.values():
            draft.discard()
        for parent in reversed(made):
            with contextlib.suppress(OSError):
                parent.rmdir()  # only if it is empty


def free_bytes(folder: Path) -> int:
    folder = folder.absolute()
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free
