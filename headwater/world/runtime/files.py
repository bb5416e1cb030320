"""Write files atomically: whole or not at all."""

import contextlib
import functools
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from headwater.arrays import ByteArray
from headwater.errors import HeadwaterError, unknown

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def as_path(path: object) -> Path:
    """Return a user's argument as a path, or raise an error that says what it should be."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
        raise HeadwaterError(f"a file is given by its path, not {path!r:.80}")
    return Path(path)


class PendingFile:
    """A hidden temporary file that replaces `path` when it is committed.

    A symlink is written through, and the new file inherits the old one's mode and owner.
    """

    def __init__(self, path: Path) -> None:
        self._target = Path(os.path.realpath(path))
        self._path = self._target.parent / f".headwater-{secrets.token_hex(6)}.part"

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the temporary file for writing. It is synced to disk when the block ends."""
        try:
            old = self._target.stat()
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            raise OSError("it is a folder" if stat.S_ISDIR(old.st_mode) else "it is not an ordinary file")
        # Nobody else may open it before it has the old file's mode.
        with open(self._path, "xb", opener=functools.partial(os.open, mode=0o600 if old else 0o666)) as file:
            if old:
                self._inherit(old)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def commit(self) -> None:
        self._path.replace(self._target)

    def discard(self) -> None:
        """Delete the temporary file, unless it has been committed."""
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _inherit(self, old: os.stat_result) -> None:
        mode = stat.S_IMODE(old.st_mode)
        if sys.platform != "win32":
            try:
                os.chown(self._path, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            except OSError:  # it stays in the writer's group, which may do only what everyone could
                mode &= ~0o070 | (mode & 0o007) << 3
        with contextlib.suppress(OSError):  # some file systems, such as FAT, have no modes
            self._path.chmod(mode)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a system error in writing `path` into a `HeadwaterError` that names it."""
    try:
        yield
    except HeadwaterError:
        raise
    except (OSError, ValueError) as error:  # a ValueError is for a name that the system cannot encode
        raise HeadwaterError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a new file that replaces `path` only once it is complete and on disk."""
    with writing(path):
        folder, pending = Path(os.path.realpath(path)).parent, PendingFile(path)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with pending.open() as file:
                yield file
            pending.commit()
            _sync_folder(folder)
        finally:
            pending.discard()


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut. Windows and some network drives cannot."""
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in PICTURE_FORMATS:
        raise HeadwaterError(f"{path}: " + unknown("picture extension", path.suffix, PICTURE_FORMATS))
    return PICTURE_FORMATS[path.suffix.lower()]


def write_picture(path: Path, pixels: ByteArray) -> None:
    """Write (height, width, 3) sRGB, in the format that the extension names."""
    from PIL import Image

    with replacing(path) as file:
        Image.fromarray(pixels).save(file, picture_format(path), quality=90)
