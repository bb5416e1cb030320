"""The threads that build chunks."""

import concurrent.futures
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from headwater.world.heap import tidy_if_grown

T = TypeVar("T")


class Workers:
    """A resource: a pool of threads. With none, jobs wait until `wait` runs them on the calling thread."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "headwater-worker") if count else None
        self._jobs: dict[Future[Any], Callable[[], Any]] = {}
        self._held: list[tuple[Future[Any], Callable[[], Any]]] | None = None

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs[future] = job
        future.add_done_callback(self._jobs.pop)
        if self._held is not None:
            self._held.append((future, job))
        elif self._pool:
            self._pool.submit(_run, future, job)
        return future

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Jobs start only when this ends. A worker that started at once would take the GIL from the tick."""
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for future, job in held:
                if self._pool and not future.cancelled():
                    self._pool.submit(_run, future, job)

    @property
    def pending(self) -> int:
        return len(self._jobs)

    def wait(self, timeout: float) -> None:
        """Wait for the jobs submitted so far, or for `timeout` seconds."""
        jobs = self._jobs.copy()
        if self._pool:
            concurrent.futures.wait(jobs, timeout)
            return
        for future, job in jobs.items():
            _run(future, job)

    def close(self) -> None:
        """Drop the jobs that have not begun, and wait for the threads to end."""
        for future in self._jobs.copy():
            future.cancel()
        if self._pool:
            self._pool.shutdown()


def _run(future: Future[T], job: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)
            if not isinstance(error, Exception):
                raise
        tidy_if_grown()
