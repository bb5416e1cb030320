"""Who makes a bake's tiles: this process, others on this machine, or a Dask cluster."""

import concurrent.futures
import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.assembly.discovery import PLUGIN_FOLDERS
from headwater.world.export.output import File
from headwater.world.export.parent_watchdog import start_worker
from headwater.world.export.tiles import BakeSettings, BakeTile, make_tile
from headwater.world.snapshots.packed_terrain import PackedTerrain, unpack_terrain
from headwater.world.terrain.terrain import Terrain

Made = tuple[list[File], list[str]]
_AHEAD = 2  # jobs in flight for each worker, which keeps memory flat
_CONNECTING, _SILENCE = 15, 120  # seconds
_LOCK, _OPEN = threading.Lock(), dict[bytes, Terrain]()


def job(parcel: PackedTerrain, tile: BakeTile, order: BakeSettings) -> Made:
    """A worker opens the terrain for its first tile, and keeps it for the rest."""
    with _LOCK:
        if parcel.identity not in _OPEN:
            _OPEN.clear()
            _OPEN[parcel.identity] = unpack_terrain(parcel)
        terrain = _OPEN[parcel.identity]
    return make_tile(terrain, tile, order)


def in_this_process(parcel: PackedTerrain, tiles: list[BakeTile], order: BakeSettings) -> Iterator[Made]:
    terrain = unpack_terrain(parcel)
    return (make_tile(terrain, tile, order) for tile in tiles)


def on_this_machine(
    parcel: PackedTerrain, tiles: list[BakeTile], order: BakeSettings, workers: int
) -> Iterator[Made]:
    import loky

    pool = loky.ProcessPoolExecutor(
        workers, initializer=start_worker, initargs=(os.getpid(), sorted(PLUGIN_FOLDERS))
    )
    try:
        yield from _as_done(
            tiles,
            lambda tile: pool.submit(job, parcel, tile, order),
            lambda jobs: concurrent.futures.wait(jobs, return_when="FIRST_COMPLETED").done,
            lambda: workers,
        )
    except loky.BrokenProcessPool as error:
        raise HeadwaterError("a worker stopped, perhaps for want of memory. Bake again to go on.") from error
    finally:
        pool.shutdown(kill_workers=True)


def on_a_cluster(
    parcel: PackedTerrain, tiles: list[BakeTile], order: BakeSettings, address: str
) -> Iterator[Made]:
    """The parcel is a task of its own, so that the scheduler can send it again if a worker is lost."""
    try:
        import distributed
    except ImportError:
        raise HeadwaterError(
            "--scheduler needs the cluster extra: pip install 'headwater[cluster]'"
        ) from None
    try:
        client: Any = distributed.Client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeadwaterError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def threads() -> int:
        return max(sum(client.nthreads().values()), 1)

    def finished(jobs: set[Any]) -> Any:
        while True:
            with contextlib.suppress(TimeoutError), client.as_current():  # `wait` looks for the client
                return distributed.wait(jobs, _SILENCE, "FIRST_COMPLETED").done
            if not client.nthreads():
                raise HeadwaterError(
                    f"the scheduler has no workers: start some with `dask worker {address}`, and bake again"
                )

    with client:
        sent = client.submit(_deliver, parcel, pure=False)
        try:
            yield from _as_done(
                tiles, lambda tile: client.submit(job, sent, tile, order, pure=False), finished, threads
            )
        except (distributed.KilledWorker, concurrent.futures.CancelledError, OSError) as error:
            raise HeadwaterError(f"the cluster failed: {error}. Bake again to go on.") from error


def _deliver(parcel: PackedTerrain) -> PackedTerrain:
    return parcel


def _as_done(
    tiles: list[BakeTile],
    submit: Callable[[BakeTile], Any],
    finished: Callable[[set[Any]], Any],
    workers: Callable[[], int],
) -> Iterator[Made]:
    waiting, jobs = iter(tiles), set[Any]()
    while jobs := jobs | set(map(submit, itertools.islice(waiting, max(_AHEAD * workers() - len(jobs), 0)))):
        for each in finished(jobs):
            jobs.remove(each)
            yield each.result()
