"""The snapshot file: a header with checksums, a compressed msgpack document, and the records of provinces."""

import contextlib
import hashlib
import io
import itertools
import struct
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, cast

import msgpack

from headwater.errors import HeadwaterError, whole_number
from headwater.world.runtime.array_codec import expect
from headwater.world.runtime.files import as_path, replacing
from headwater.world.snapshots.migrations import upgraded

QUICK_SAVE = "quicksave.hws"
MAGIC = b"\x89HWS\r\n\x1a\n"
FORMAT_VERSION = 2
MAX_BYTES = 512 * 2**20
"""The largest size of the unpacked document."""
MAX_VALUES = 50_000_000
"""The most values in all of the document's lists and maps together. An array's bytes are one value."""

_HEADER = struct.Struct("<8sIQQ32s")  # magic, version, stored bytes, unpacked bytes, SHA-256 of the stored
_CRC = struct.Struct("<I")  # the header's CRC-32
_HEADER_BYTES = _HEADER.size + _CRC.size
_UNICODE_ERRORS = "surrogatepass"  # so that any Python string comes back as it was


SnapshotFile = Path | BinaryIO


def as_snapshot_file(file: object, method: str) -> SnapshotFile:
    """Return a user's argument as a path, or as a binary file object that has `method`."""
    if isinstance(file, io.TextIOBase):
        raise HeadwaterError('a snapshot is binary: open its file with "rb" or "wb"')
    return cast(BinaryIO, file) if hasattr(file, method) else as_path(file)


def name_of(file: SnapshotFile) -> str:
    return str(file if isinstance(file, Path) else getattr(file, "name", "the snapshot"))


def write(file: SnapshotFile, document: dict[str, Any], records: Iterable[bytes] = ()) -> None:
    """Write a document, and then the records that it lists as a name, a length and a SHA-256 each."""
    payload = msgpack.packb(document, unicode_errors=_UNICODE_ERRORS)
    if len(payload) > MAX_BYTES:
        raise HeadwaterError(f"it would unpack to {len(payload):,} bytes, over the limit of {MAX_BYTES:,}")
    if len(payload) > MAX_VALUES:  # only then can it have too many
        _unpacked(payload)
    try:
        with replacing(file) if isinstance(file, Path) else contextlib.nullcontext(file) as stream:
            for data in itertools.chain([with_header(payload)], records):
                while data:  # an unbuffered stream may take only a part
                    written: int | None = stream.write(data)
                    data = b"" if written is None else data[written:]
            stream.flush()
    except (OSError, ValueError) as error:
        raise HeadwaterError(str(error)) from None


def with_header(payload: bytes, version: int = FORMAT_VERSION) -> bytes:
    """Return a file's bytes: the header, its CRC, and the compressed payload."""
    stored = zlib.compress(payload, 6 if len(payload) < 2**22 else 1)
    header = _HEADER.pack(MAGIC, version, len(stored), len(payload), hashlib.sha256(stored).digest())
    return header + _CRC.pack(zlib.crc32(header)) + stored


def read(file: SnapshotFile, take: Callable[[Any, bytes], None] = lambda *_: None) -> dict[str, Any]:
    """Return a file's document, migrated to the current format. Errors do not name the file.

    `take` is given each record's name and bytes. A file object is read as far as the snapshot's end and no
    further, so it may be a socket's.
    """
    try:
        with file.open("rb") if isinstance(file, Path) else contextlib.nullcontext(file) as stream:
            version, length, size, digest = _checked_header(_read_fully(stream, _HEADER_BYTES))
            end = _HEADER_BYTES + length
            document = _unpacked(_inflated(_read_checked(stream, length, digest, end), size, size))
            for name, length, digest in expect(document.get("records", []), list):
                end += whole_number("a record's length", length, 1, MAX_BYTES)
                take(name, _read_checked(stream, length, digest, end))
            if isinstance(file, Path) and (actual := file.stat().st_size) != end:
                raise HeadwaterError(f"it has been altered: it has {actual:,} bytes of {end:,}")
    except OSError as error:
        raise HeadwaterError(error.strerror or str(error)) from None
    return upgraded(document, version) | {"format": version}


def pack_record(document: dict[str, Any]) -> bytes:
    return zlib.compress(msgpack.packb(document, unicode_errors=_UNICODE_ERRORS), 2)


def unpack_record(record: bytes) -> dict[str, Any]:
    return _unpacked(_inflated(record, 0, MAX_BYTES))


def _read_checked(stream: BinaryIO, length: int, digest: bytes, end: int) -> bytes:
    """Read a part of a file, which ends `end` bytes in."""
    if len(data := _read_fully(stream, length)) < length:
        raise HeadwaterError(f"it is truncated: it has {end - length + len(data):,} bytes of {end:,}")
    if hashlib.sha256(data).digest() != digest:
        raise HeadwaterError("it has been altered or damaged: its checksum does not match")
    return data


def _inflated(stored: bytes, least: int, most: int) -> bytes:
    inflater = zlib.decompressobj()
    payload = inflater.decompress(stored, most + 1)
    if not (least <= len(payload) <= most and inflater.eof):
        raise ValueError("it does not unpack to the size that its header gives")
    return payload


def is_snapshot(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except (OSError, ValueError):
        return False


def _read_fully(stream: BinaryIO, count: int) -> bytes:
    parts = []
    while count and (part := stream.read(min(count, 2**24))):
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def _checked_header(header: bytes) -> tuple[int, int, int, bytes]:
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise HeadwaterError("it is not a Headwater snapshot")
    if len(header) < _HEADER_BYTES:
        raise HeadwaterError(f"it is truncated: it has only {len(header)} bytes")
    if _CRC.unpack(header[_HEADER.size :])[0] != zlib.crc32(header[: _HEADER.size]):
        raise HeadwaterError("it has been altered or damaged: its header's checksum does not match")
    _, version, length, size, digest = _HEADER.unpack(header[: _HEADER.size])
    if version > FORMAT_VERSION:
        raise HeadwaterError(
            f"it is from a newer Headwater: its format is {version}, and this reads up to {FORMAT_VERSION}"
        )
    if size > MAX_BYTES or length > 2 * MAX_BYTES:
        raise HeadwaterError(f"it holds {max(size, length):,} bytes, over the limit of {MAX_BYTES:,}")
    return version, length, size, digest


def _unpacked(payload: bytes) -> dict[str, Any]:
    values = 0

    def counted(container: Any) -> Any:
        nonlocal values
        values += len(container)
        if values > MAX_VALUES:
            raise HeadwaterError(f"it holds more than the limit of {MAX_VALUES:,} values")
        return container

    def refuse(code: int, _: bytes) -> None:
        raise ValueError(f"it has the msgpack extension {code}")

    # Skipping allocates nothing, and shows that each list really has the length that it claims.
    validator = msgpack.Unpacker(max_buffer_size=len(payload) + 1)
    validator.feed(payload)
    validator.skip()
    hooks = {"list_hook": counted, "object_hook": counted} if len(payload) > MAX_VALUES else {}
    limits = {"max_array_len": MAX_VALUES, "max_map_len": MAX_VALUES}
    document = msgpack.unpackb(payload, unicode_errors=_UNICODE_ERRORS, ext_hook=refuse, **hooks, **limits)
    return expect(document, dict)  # type: ignore[no-any-return]
