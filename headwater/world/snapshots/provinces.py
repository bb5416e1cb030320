"""The provinces that a snapshot stores, a record each. Between saves they wait in a temporary file."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from headwater.arrays import vector
from headwater.errors import HeadwaterError, cause_of, whole_number
from headwater.world.assembly.registry import Registry
from headwater.world.runtime.array_codec import expect
from headwater.world.snapshots import container
from headwater.world.snapshots.erosion import pack_eroded, unpack_eroded
from headwater.world.snapshots.shapes import pack_shapes, unpack_shapes
from headwater.world.snapshots.water_plan import pack_plan, unpack_plan
from headwater.world.terrain.provinces.province import Province, Solution
from headwater.world.terrain.shapes.kinds import Landmark
from headwater.world.terrain.territory import Key

_MOST_SPARE = 100  # records
_FARTHEST = 2**18  # provinces from the origin


class _Entry(NamedTuple):
    offset: int
    length: int
    digest: bytes


class _RecordFile:
    """Records by key, in a temporary file."""

    def __init__(self) -> None:
        self.entries: dict[Key, _Entry] = {}
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, key: Key) -> bytes | None:
        if not (entry := self.entries.get(key)):
            return None
        with self._lock:
            assert self._file
            self._file.seek(entry.offset)
            record = self._file.read(entry.length)
        if hashlib.sha256(record).digest() != entry.digest:
            raise HeadwaterError(f"the temporary file that holds the province {key} has been altered")
        return record

    def append(self, key: Key, record: bytes) -> None:
        with self._lock:
            try:
                if not self._file:
                    self._file = tempfile.TemporaryFile(prefix="headwater-")  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                offset = self._file.seek(0, os.SEEK_END)
                self._file.write(record)
                self._file.flush()
            except OSError as error:
                raise HeadwaterError(f"cannot keep a province in a temporary file: {error}") from None
            self.entries[key] = _Entry(offset, len(record), hashlib.sha256(record).digest())


class ProvinceArchive:
    """The records of the provinces that a snapshot will store. Any thread may use it.

    It also has spare ones of recent provinces, which are far quicker to read than to solve again.
    """

    def __init__(self) -> None:
        self.registry: Registry  # whose shapes the records hold; it is set before any is read
        self.meshes: set[str] = set()  # those that their landmarks use
        self.loaded = hashlib.sha256()  # of the records that came from outside
        self._kept, self._spare = _RecordFile(), _RecordFile()

    def __contains__(self, key: Key) -> bool:
        return key in self._kept.entries

    def get(self, key: Key) -> Solution | None:
        if (record := self._kept.read(key) or self._spare.read(key)) is None:
            return None
        try:
            packed = container.unpack_record(record)
            shapes = tuple(unpack_shapes(packed["shapes"], self.registry.shapes).values())
            start: Any = packed["start"] and tuple(vector("start", packed["start"], 3).tolist())
            return Solution(unpack_eroded(packed["eroded"]), unpack_plan(packed["plan"]), shapes, start)
        except Exception as error:
            raise HeadwaterError(f"the stored province {key} cannot be read: {cause_of(error)}") from error

    def prepare(self, province: Province) -> None:
        """Make a province's spare record, which is the slow part of `keep` too."""
        if province.key not in self and province.key not in self._spare.entries:
            if len(self._spare.entries) >= _MOST_SPARE:
                self._spare = _RecordFile()
            self._spare.append(province.key, self.encode(province.solution))

    def keep(self, province: Province) -> None:
        if province.key not in self:
            self._kept.append(province.key, self._spare.read(province.key) or self.encode(province.solution))
            self.meshes |= {each.mesh for each in province.shapes if isinstance(each, Landmark)}

    def encode(self, solution: Solution) -> bytes:
        return container.pack_record(
            {
                "eroded": pack_eroded(solution.land),
                "plan": pack_plan(solution.plan),
                "shapes": pack_shapes(dict(enumerate(solution.shapes)), self.registry.shapes),
                "start": solution.start and [float(each) for each in solution.start],
            }
        )

    def add(self, name: Any, record: bytes) -> None:
        """Take in a record from a snapshot or from another process."""
        i, j = (whole_number("a province", each, -_FARTHEST, _FARTHEST) for each in expect(list(name), list))
        if (i, j) not in self:
            self._kept.append((i, j), record)
            self.loaded.update(self._kept.entries[i, j].digest)

    def index(self) -> list[list[Any]]:
        """Return each record's name, length and SHA-256, in the order of `records`."""
        return [[list(key), each.length, each.digest] for key, each in sorted(self._kept.entries.items())]

    def records(self, index: list[list[Any]]) -> Iterator[bytes]:
        return (self.record((i, j)) for (i, j), _, _ in index)

    def record(self, key: Key) -> bytes:
        return self._kept.read(key) or b""
