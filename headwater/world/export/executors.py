"""The executors that run a bake's tasks: this process, a local process pool, or a Dask cluster.

In a world of provinces, each province is solved by one job, whose record goes to the tasks that need it.
"""

import collections
import concurrent.futures
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from headwater.errors import HeadwaterError
from headwater.world.assembly.discovery import PLUGIN_FOLDERS
from headwater.world.export.parent_watchdog import start_worker
from headwater.world.snapshots.blueprint import archive_of
from headwater.world.snapshots.packed_terrain import PackedTerrain, unpack_terrain
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.terrain import Terrain
from headwater.world.terrain.territory import Key

Stored = Callable[[Key], bytes | None]
"""A function for the record of a province that the world has stored, if it has."""

_DEPTH = 2  # of the queue: jobs in flight for each worker, which keeps memory flat
_CONNECT_TIMEOUT, _WAIT_TIMEOUT = 15, 120  # seconds

_LOCK, _TERRAIN_CACHE = threading.Lock(), dict[bytes, Terrain]()


class Task(NamedTuple):
    """Work for any process, and the provinces that it reads."""

    work: Callable[[Terrain], Any]
    provinces: tuple[Key, ...] = ()


def _terrain_of(packed: PackedTerrain) -> Terrain:
    """Return a worker's terrain, which it unpacks for its first job and keeps for the rest."""
    with _LOCK:
        if packed.identity not in _TERRAIN_CACHE:
            _TERRAIN_CACHE.clear()
            _TERRAIN_CACHE[packed.identity] = unpack_terrain(packed)
        return _TERRAIN_CACHE[packed.identity]


def _record_of(terrain: Terrain, key: Key) -> bytes:
    archive = cast(ProvinceArchive, archive_of(terrain.parts[Blueprint]))
    if key not in archive and terrain.provider.provinces:
        archive.keep(terrain.provider.provinces.get(key))
    return archive.record(key)


def _run(terrain: Terrain, task: Task, *records: bytes) -> Any:
    for key, record in zip(task.provinces, records, strict=True):
        cast(ProvinceArchive, archive_of(terrain.parts[Blueprint])).add(key, record)
    return task.work(terrain)


def _province_job(packed: PackedTerrain, key: Key) -> bytes:
    return _record_of(_terrain_of(packed), key)


def _task_job(packed: PackedTerrain, task: Task, *records: bytes) -> Any:
    return _run(_terrain_of(packed), task, *records)


def in_this_process(packed: PackedTerrain, tasks: list[Task], stored: Stored) -> Iterator[Any]:
    terrain = unpack_terrain(packed)
    for task in tasks:
        yield _run(terrain, task, *(stored(key) or _record_of(terrain, key) for key in task.provinces))


def on_this_machine(packed: PackedTerrain, tasks: list[Task], stored: Stored, workers: int) -> Iterator[Any]:
    import loky

    pool = loky.ProcessPoolExecutor(
        workers, initializer=start_worker, initargs=(os.getpid(), sorted(PLUGIN_FOLDERS))
    )

    def submit(job: Callable[..., Any], first: Any, *inputs: Any) -> Any:
        values = (each if isinstance(each, bytes) else each.result() for each in inputs)
        return pool.submit(job, packed, first, *values)

    try:
        yield from _as_completed(
            tasks,
            stored,
            submit,
            lambda jobs: concurrent.futures.wait(jobs, return_when="FIRST_COMPLETED").done,
            lambda: workers,
        )
    except loky.BrokenProcessPool as error:
        raise HeadwaterError("a worker stopped, perhaps for want of memory. Bake again to go on.") from error
    finally:
        pool.shutdown(kill_workers=True)


def on_a_cluster(packed: PackedTerrain, tasks: list[Task], stored: Stored, address: str) -> Iterator[Any]:
    """Run tasks on Dask. The terrain is a task of its own, so it can be resent if a worker is lost."""
    try:
        import distributed
    except ImportError:
        raise HeadwaterError(
            "--scheduler needs the cluster extra: pip install 'headwater[cluster]'"
        ) from None
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeadwaterError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def threads() -> int:
        return max(sum(client.nthreads().values()), 1)

    def finished(jobs: set[Any]) -> Any:
        while True:
            with contextlib.suppress(TimeoutError), client.as_current():  # `wait` looks for the client
                return distributed.wait(jobs, _WAIT_TIMEOUT, "FIRST_COMPLETED").done
            if not client.nthreads():
                raise HeadwaterError(
                    f"the scheduler has no workers: start some with `dask worker {address}`, and bake again"
                )

    def submit(job: Callable[..., Any], first: Any, *inputs: Any) -> Any:
        return client.submit(functools.partial(_reordered, job, first), sent, *inputs, pure=False)

    with client:
        sent = client.submit(_identity, packed, pure=False)
        try:
            yield from _as_completed(tasks, stored, submit, finished, threads)
        except (distributed.KilledWorker, concurrent.futures.CancelledError, OSError) as error:
            raise HeadwaterError(f"the cluster failed: {error}. Bake again to go on.") from error


def _reordered(job: Callable[..., Any], first: Any, packed: PackedTerrain, *records: bytes) -> Any:
    """Run a job whose task is bound to it, out of the sight of Dask, which takes tuples for its own."""
    return job(packed, first, *records)


def _identity(packed: PackedTerrain) -> PackedTerrain:
    return packed


def _as_completed(
    tasks: list[Task],
    stored: Stored,
    submit: Callable[..., Any],
    finished: Callable[[set[Any]], Any],
    workers: Callable[[], int],
) -> Iterator[Any]:
    """Yield the tasks' results. Provinces are solved a few ahead of them, and dropped after their last."""
    uses = collections.Counter(key for task in tasks for key in task.provinces)  # in the order of first use
    waiting, unsolved = collections.deque(tasks), collections.deque(uses)
    records, unused, solving, running = dict[Key, Any](), set[Key](), set[Any](), set[Any]()
    while waiting or running:
        count = workers()
        while waiting and len(running) < _DEPTH * count:
            needs = waiting[0].provinces
            while unsolved and (len(unused) < count or unsolved[0] in needs):
                unused.add(key := unsolved.popleft())
                records[key] = stored(key) or submit(_province_job, key)
                solving |= set() if isinstance(records[key], bytes) else {records[key]}
            if not solving.isdisjoint(inputs := [records[key] for key in needs]):
                break
            running.add(submit(_task_job, waiting.popleft(), *inputs))
            unused -= set(needs)
            uses.subtract(needs)
            for key in (key for key in needs if not uses[key]):
                del records[key]
        for each in finished(running | solving):
            solving.discard(each)
            if each in running:
                running.remove(each)
                yield each.result()
