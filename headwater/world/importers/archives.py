"""Unpack a zip, gzip or bzip2 file into a folder that lasts for a block."""

import bz2
import contextlib
import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from headwater.errors import HeadwaterError
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import on_reading, open_binary

MAX_UNPACKED, MAX_MEMBERS = 2**30, 10_000
_TOO_LARGE = (
    f"unpacks to over the limit of {MAX_UNPACKED:,} bytes or {MAX_MEMBERS:,} files: unpack it yourself"
)
_STREAMS = {".gz": gzip.open, ".bz2": bz2.open}


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in suffixes.ARCHIVES


def names_in(path: Path) -> list[str]:
    if path.suffix.lower() in _STREAMS:
        return [path.stem]
    with _errors_of(path), open_binary(path) as file, zipfile.ZipFile(file) as archive:
        return _wanted(archive)


@contextlib.contextmanager
def unpacked(path: Path, extensions: Collection[str]) -> Iterator[list[Path]]:
    """Yield an archive's files that have these extensions, beside the rest; or else just the path."""
    if not is_archive(path):
        yield [path]
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with _errors_of(path), open_binary(path) as file:
            _unpack(path, file, Path(folder))
        everything = sorted(Path(folder).rglob("*.*"))
        if not (found := [each for each in everything if each.suffix.lower() in extensions]):
            names = ", ".join(each.name for each in everything[:6]) or "nothing"
            raise HeadwaterError(f"{path} has no file of a format that is read here: it holds {names}")
        notify = on_reading.get() or (lambda _: None)
        token = on_reading.set(lambda each: None if each.is_relative_to(folder) else notify(each))
        try:
            yield found
        except HeadwaterError as error:
            raise type(error)(str(error).replace(folder, str(path))) from None
        finally:
            on_reading.reset(token)


def _unpack(path: Path, file: io.BufferedReader, folder: Path) -> None:
    if opener := _STREAMS.get(path.suffix.lower()):
        with opener(file) as stream, (folder / path.stem).open("wb") as out:  # type: ignore[operator]
            while out.write(stream.read(2**24)):
                if out.tell() > MAX_UNPACKED:
                    raise HeadwaterError(f"{path} {_TOO_LARGE}")
        return
    with zipfile.ZipFile(file) as archive:  # which reads no more than each file's declared size
        members = archive.infolist()
        if len(members) > MAX_MEMBERS or sum(each.file_size for each in members) > MAX_UNPACKED:
            raise HeadwaterError(f"{path} {_TOO_LARGE}")
        archive.extractall(folder, _wanted(archive))


def _wanted(archive: zipfile.ZipFile) -> list[str]:
    """Return the members' names, less the hidden copies that macOS adds."""
    return [name for name in archive.namelist() if not Path(name).name.startswith("._")]


@contextlib.contextmanager
def _errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except HeadwaterError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise HeadwaterError(f"{path} cannot be unpacked: {error!s:.120}") from None
