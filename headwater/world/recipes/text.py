"""Read users' files: text however an editor saved it."""

import codecs
import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from headwater.errors import HeadwaterError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
on_reading: ContextVar[Callable[[Path], None] | None] = ContextVar("on_reading", default=None)
"""Is told of each file before it is read, so that a world can be rebuilt when one changes."""


@contextlib.contextmanager
def naming(where: object) -> Iterator[None]:
    """Say where any error is."""
    try:
        yield
    except HeadwaterError as error:
        raise HeadwaterError(f"{where}: {error}") from error.__cause__


def read_bytes(path: Path, most_bytes: int) -> bytes:
    if tell := on_reading.get():
        tell(path)
    try:
        with path.open("rb") as file:
            data = None if path.stat().st_size > most_bytes else file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise HeadwaterError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if data is None or len(data) > most_bytes:
        raise HeadwaterError(f"{path} is over the limit of {most_bytes:,} bytes for this kind of file")
    return data


def read_text(path: Path, most_bytes: int) -> str:
    """The file's text with plain line ends. It may be UTF-8, UTF-16, UTF-32 or Windows-1252."""
    data = read_bytes(path, most_bytes)
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    raise HeadwaterError(f"{path} is not a text file: save it as UTF-8")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    if 0 in data[:2]:
        return ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    return ["utf-8", "cp1252"]
