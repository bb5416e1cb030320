"""Tell whether a file has changed, without reading it."""

from pathlib import Path

FileStamp = tuple[int, int, int] | None


def file_stamp(path: Path) -> FileStamp:
    """A value that differs once the file is written or replaced. It is None if there is no file."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return None
    return facts.st_mtime_ns, facts.st_size, facts.st_ino
