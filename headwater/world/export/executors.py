"""The executors that make a bake's tiles: this process, a local process pool, or a Dask cluster."""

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

TileResult = tuple[list[File], list[str]]
_DEPTH = 2  # of the queue: jobs in flight for each worker, which keeps memory flat
_CONNECT_TIMEOUT, _WAIT_TIMEOUT = 15, 120  # seconds
_LOCK, _TERRAIN_CACHE = threading.Lock(), dict[bytes, Terrain]()


def _tile_job(packed: PackedTerrain, tile: BakeTile, settings: BakeSettings) -> TileResult:
    """Make a tile on a worker, which unpacks the terrain for its first tile and caches it for the rest."""
    with _LOCK:
        if packed.identity not in _TERRAIN_CACHE:
            _TERRAIN_CACHE.clear()
            _TERRAIN_CACHE[packed.identity] = unpack_terrain(packed)
        terrain = _TERRAIN_CACHE[packed.identity]
    return make_tile(terrain, tile, settings)


def in_this_process(
    packed: PackedTerrain, tiles: list[BakeTile], settings: BakeSettings
) -> Iterator[TileResult]:
    terrain = unpack_terrain(packed)
    return (make_tile(terrain, tile, settings) for tile in tiles)


def on_this_machine(
    packed: PackedTerrain, tiles: list[BakeTile], settings: BakeSettings, workers: int
) -> Iterator[TileResult]:
    import loky

    pool = loky.ProcessPoolExecutor(
        workers, initializer=start_worker, initargs=(os.getpid(), sorted(PLUGIN_FOLDERS))
    )
    try:
        yield from _as_completed(
            tiles,
            lambda tile: pool.submit(_tile_job, packed, tile, settings),
            lambda jobs: concurrent.futures.wait(jobs, return_when="FIRST_COMPLETED").done,
            lambda: workers,
        )
    except loky.BrokenProcessPool as error:
        raise HeadwaterError("a worker stopped, perhaps for want of memory. Bake again to go on.") from error
    finally:
        pool.shutdown(kill_workers=True)


def on_a_cluster(
    packed: PackedTerrain, tiles: list[BakeTile], settings: BakeSettings, address: str
) -> Iterator[TileResult]:
    """Make tiles on Dask. The terrain is a task of its own, so it can be resent if a worker is lost."""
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

    def submit(tile: BakeTile) -> Any:
        return client.submit(_tile_job, sent, tile, settings, pure=False)

    with client:
        sent = client.submit(_identity, packed, pure=False)
        try:
            yield from _as_completed(tiles, submit, finished, threads)
        except (distributed.KilledWorker, concurrent.futures.CancelledError, OSError) as error:
            raise HeadwaterError(f"the cluster failed: {error}. Bake again to go on.") from error


def _identity(packed: PackedTerrain) -> PackedTerrain:
    return packed


def _as_completed(
    tiles: list[BakeTile],
    submit: Callable[[BakeTile], Any],
    finished: Callable[[set[Any]], Any],
    workers: Callable[[], int],
) -> Iterator[TileResult]:
    waiting, jobs = iter(tiles), set[Any]()
    while jobs := jobs | set(map(submit, itertools.islice(waiting, max(_DEPTH * workers() - len(jobs), 0)))):
        for each in finished(jobs):
            jobs.remove(each)
            yield each.result()
