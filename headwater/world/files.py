"""Write files whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from headwater.arrays import ByteArray
from headwater.errors import HeadwaterError, unknown

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk."""
    path = Path(os.path.realpath(path)) if path.is_symlink() else path
    draft = path.parent / f".headwater-{secrets.token_hex(6)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise HeadwaterError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    """Make the new name last through a power cut. Windows, and some network drives, have no way to."""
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
