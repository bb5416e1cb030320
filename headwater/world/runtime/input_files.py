"""Read users' files: text however an editor saved it."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from charset_normalizer import from_bytes

from headwater.errors import HeadwaterError

# The encodings that are read, by rank. The library's own first choice misreads short UTF-8, such as "€5".
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}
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
    matches = from_bytes(data, cp_isolation=[*_ENCODINGS], threshold=math.inf, preemptive_behaviour=False)
    texts = [match for match in matches if "\0" not in str(match)]
    if not texts:
        raise HeadwaterError(f"{path} is not a text file: save it as UTF-8")
    text = str(min(texts, key=lambda match: _ENCODINGS[match.encoding]))
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
