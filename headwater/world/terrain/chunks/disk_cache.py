"""A folder of meshed chunks, a file each. Any number of worlds and processes may share it.

A file is named by a hash of all that decides its chunk, and begins with a hash of that name and the rest. So
one that is damaged, cut short or misplaced is simply not a hit.
"""

import contextlib
import hashlib
import os
import re
import threading
import warnings
from collections.abc import Callable
from pathlib import Path

import msgpack

from headwater.components.chunk import Block
from headwater.components.surface import Surface, WaterSurface
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.runtime.array_codec import pack_array, unpack_array
from headwater.world.terrain.edits.revision import Edit, Revision

_SUFFIX, _HASH_BYTES = ".chunk", 20
_OWN_NAME = re.compile(rf"[0-9a-f]{{{2 * _HASH_BYTES}}}{re.escape(_SUFFIX)}")
_SLACK = 0.1  # the share of the limit that is freed at a time, and filled before the folder is scanned again
_LARGEST = 2**28  # bytes of a file
_ARRAYS = "positions", "normals", "layers", "tints", "depths", "triangles", "outline", "hems"


def digest(*parts: bytes) -> bytes:
    return hashlib.blake2b(msgpack.packb(parts), digest_size=_HASH_BYTES).digest()


class DiskCache:
    """An LRU cache of surfaces on disk. It keeps within `limit` bytes, and deletes no file but its own."""

    def __init__(self, folder: Path, limit: int, land_key: bytes, edit_key: Callable[[Edit], bytes]) -> None:
        self._folder, self._limit = folder.absolute(), limit
        self._land_key, self._edit_key = land_key, edit_key
        self._lock, self._room, self._warned = threading.Lock(), 0.0, False
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._make_room(0)
        except OSError as error:
            cause = "it is a file, not a folder" if os.path.isfile(folder) else error.strerror or error
            raise HeadwaterError(f"cannot keep a disk cache in {folder}: {cause}") from None

    def get(self, block: Block, revision: Revision) -> Surface | None:
        path = self._path(block, revision)
        try:
            with path.open("rb") as file:
                checksum, payload = file.read(_HASH_BYTES), file.read(min(path.stat().st_size, _LARGEST))
            if checksum != digest(path.name.encode(), payload):
                return None
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        arrays, water, origin, numbers = msgpack.unpackb(payload)
        return Surface(
            tuple(origin),
            **(numbers | {name: unpack_array(packed) for name, packed in arrays.items()}),
            water=water and WaterSurface(unpack_array(water[0]), unpack_array(water[1]), water[2]),
            revision=revision,
        )

    def put(self, block: Block, surface: Surface) -> None:
        """Store a surface. A full disk is only a warning, since the ground can always be built again."""
        arrays = {name: pack_array(each) for name in _ARRAYS if (each := getattr(surface, name)) is not None}
        water = surface.water and [*map(pack_array, surface.water[:2]), surface.water.own]
        numbers = {name: getattr(surface, name) for name in ("own", "low", "high", "relief")}
        path = self._path(block, surface.revision)
        payload = msgpack.packb([arrays, water, surface.origin, numbers])
        data = digest(path.name.encode(), payload) + payload
        if len(data) > self._limit:
            return
        with self._lock:
            try:
                if len(data) > self._room:
                    self._make_room(len(data))
                self._room -= len(data)
                path.write_bytes(data)
            except OSError as error:
                if not self._warned:
                    self._warned = True
                    message = f"cannot write to the disk cache {self._folder}: {error.strerror or error}"
                    warnings.warn(message, HeadwaterWarning, stacklevel=2)

    def _path(self, block: Block, revision: Revision) -> Path:
        edit_keys = map(self._edit_key, revision.edits)
        name = digest(self._land_key, msgpack.packb(list(map(int, block))), *edit_keys)
        return self._folder / (name.hex() + _SUFFIX)

    def _make_room(self, needed: int) -> None:
        files = []
        for entry in os.scandir(self._folder):
            with contextlib.suppress(FileNotFoundError):  # another process has just deleted it
                if _OWN_NAME.fullmatch(entry.name) and entry.is_file():
                    files.append((entry.stat().st_mtime_ns, entry.stat().st_size, Path(entry.path)))
        self._room = max(_SLACK * self._limit, needed) if needed else 0
        excess = sum(size for _, size, _ in files) + self._room - self._limit
        for _, size, path in sorted(files):
            if excess <= 0:
                break
            path.unlink(missing_ok=True)
            excess -= size
