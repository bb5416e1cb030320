"""The threads that build chunks."""

import concurrent.futures
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Workers:
    """A resource: a pool of threads. With none, jobs wait until `wait` runs them on the calling thread."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "headwater-worker") if count else None
        self._jobs: dict[Future[Any], Callable[[], Any]] = {}

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = self._pool.submit(job) if self._pool else Future()
        self._jobs[future] = job
        future.add_done_callback(self._jobs.pop)
        return future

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
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    def close(self) -> None:
        """Drop the jobs that have not begun, and wait for the threads to end."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._jobs.clear()
