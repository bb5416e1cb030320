"""Choose a numbered name for a new file, without replacing any that exists."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from headwater.errors import HeadwaterError


@contextlib.contextmanager
def numbered_file(path: Path, digits: int = 1) -> Iterator[Path]:
    """Reserve the first free name among `name-1.ext`, `name-2.ext` and so on, while it is written.

    A lock file keeps two programs from taking the same name, such as two windows that are ended together.
    """
    for number in itertools.count(1):
        numbered = path.with_stem(f"{path.stem}-{number:0{digits}}")
        if os.path.lexists(numbered):
            continue
        lock = numbered.with_name(f".{numbered.name}.lock")
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise HeadwaterError(f"cannot write {numbered}: {error.strerror}") from None
        try:
            if not os.path.lexists(numbered):  # the lock's last holder may have just written it
                yield numbered
                return
        finally:
            with contextlib.suppress(OSError):
                lock.unlink()
