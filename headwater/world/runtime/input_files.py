"""Read users' files with a size limit, and text in whichever encoding an editor saved it."""

import contextlib
import io
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from charset_normalizer import from_bytes

from headwater.errors import HeadwaterError

# The encodings that are read, by rank. The library's own first choice misreads short UTF-8, such as "€5".
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}
on_reading: ContextVar[Callable[[Path], None] | None] = ContextVar("on_reading", default=None)
"""A callback for each file that is about to be read, so that a world can be rebuilt when one changes."""


@contextlib.contextmanager
def error_context(where: object) -> Iterator[None]:
    """Prefix `where` to the message of any `HeadwaterError` that the block raises. A path is named once."""
    try:
        yield
    except HeadwaterError as error:
        if isinstance(where, Path) and str(where) in str(error):
            raise
        raise HeadwaterError(f"{where}: {error}") from error.__cause__


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise HeadwaterError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def open_binary(path: Path) -> io.BufferedReader:
    if notify := on_reading.get():
        notify(path)
    with _reading(path):
        return path.open("rb")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with open_binary(path) as file, _reading(path):
        data = None if path.stat().st_size > max_bytes else file.read(max_bytes + 1)
    if data is None or len(data) > max_bytes:
        raise HeadwaterError(f"{path} is over the limit of {max_bytes:,} bytes for this kind of file")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    return decoded_text(read_bytes(path, max_bytes), path)


def decoded_text(data: bytes, name: object) -> str:
    """Return a file's text with LF line ends. It may be UTF-8, UTF-16, UTF-32 or Windows-1252."""
    matches = from_bytes(data, cp_isolation=[*_ENCODINGS], threshold=math.inf, preemptive_behaviour=False)
    texts = [match for match in matches if "\0" not in str(match)]
    if not texts:
        raise HeadwaterError(f"{name} is not a text file: save it as UTF-8")
    text = str(min(texts, key=lambda match: _ENCODINGS[match.encoding]))
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
