"""Read users' files: text however an editor saved it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from charset_normalizer import from_bytes

from headwater.errors import HeadwaterError

# Left to choose among all encodings, the library guesses wrongly on short text.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
    match = from_bytes(read_bytes(path, most_bytes), cp_isolation=_ENCODINGS).best()
    if match is None or "\0" in (text := str(match)):
        raise HeadwaterError(f"{path} is not a text file: save it as UTF-8")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
