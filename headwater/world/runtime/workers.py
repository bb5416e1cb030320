"""The threads that build chunks."""

import concurrent.futures
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from headwater.world.runtime.tick_priority import TickPriority, give_way

T = TypeVar("T")
_RETRY_DELAY = 0.5  # seconds, so that work which always fails leaves room for the rest


class Job(Future[T], Generic[T]):
    """A future with the work that will complete it."""

    def __init__(self, work: Callable[[], T], errors_raised: int) -> None:
        super().__init__()
        self.work: Callable[[], T] | None = work
        self.errors_raised = errors_raised  # by `Workers.failed`, before this was submitted


class Workers:
    """The resource that runs jobs on a thread pool. It keeps working in a forked child.

    With no threads, jobs stay queued until `wait` runs them on the calling thread.
    """

    def __init__(self, count: int) -> None:
        self.count, self._priority = count, TickPriority()
        self._pool, self._pid = self._new_pool(), os.getpid()
        self._jobs: dict[Future[Any], Job[Any]] = {}  # those that have not ended, in order
        self._held: list[Job[Any]] | None = None
        self._retries: list[Callable[[], object]] = []
        self._errors_raised, self._until_retry = 0, 0.0

    def submit(self, work: Callable[[], T]) -> Job[T]:
        self._recover_from_fork()
        job = Job(work, self._errors_raised)
        self._jobs[job] = job
        job.add_done_callback(self._jobs.pop)
        if self._held is not None:
            self._held.append(job)
        elif self._pool:
            self._pool.submit(_run, job)
        return job

    @contextmanager
    def deferring_jobs(self) -> Iterator[None]:
        """Hold new jobs back and pause running ones, so that no worker takes the GIL from the tick."""
        self._held = []
        try:
            with self._priority.ticking():
                yield
        finally:
            self._recover_from_fork()
            held, self._held = self._held, None
            for job in held:
                if self._pool and not job.cancelled():
                    self._pool.submit(_run, job)
            if self._pool and self._jobs:
                self._priority.let_workers_in()

    @property
    def pending(self) -> int:
        """The number of jobs that are unfinished, or have failed and are still to be retried."""
        return len(self._jobs) + len(self._retries)

    def failed(self, job: Job[Any], retry: Callable[[], object]) -> bool:
        """Return whether a finished job failed. If so, `retry` is called soon to resubmit the work.

        Its error is raised, unless another has been raised since it was submitted. One cause often fails
        many jobs; if it is still there, their retries will raise it.
        """
        if (error := job.exception()) is None:
            return False
        if not self._retries:
            self._until_retry = _RETRY_DELAY
        self._retries.append(retry)
        if job.errors_raised == self._errors_raised and isinstance(error, Exception):
            self._errors_raised += 1
            raise error
        return True

    def retry_failed(self, dt: float) -> None:
        """Call the retries that are due after `dt` more seconds; with 0, as in `settle`, all of them."""
        self._until_retry -= dt
        while self._retries and (self._until_retry <= 0 or not dt):
            self._retries.pop()()

    def wait(self, timeout: float) -> None:
        """Wait for the jobs submitted so far, or for `timeout` seconds."""
        self._recover_from_fork()
        jobs = self._jobs.copy()
        if self._pool:
            concurrent.futures.wait(jobs, timeout)
            return
        for job in jobs.values():
            _run(job)

    def close(self) -> None:
        """Drop the jobs that have not begun, and wait for the threads to end."""
        for job in self._jobs.copy():
            job.cancel()
        if self._pool and self._pid == os.getpid():
            self._pool.shutdown()

    def _new_pool(self) -> ThreadPoolExecutor | None:
        if not self.count:
            return None
        return ThreadPoolExecutor(self.count, "headwater-worker", self._priority.bind_thread)

    def _recover_from_fork(self) -> None:
        """Restart the pool and resubmit the queued jobs in a forked child, which inherits no threads."""
        if self._pid != os.getpid():
            self._pool, self._pid = self._new_pool(), os.getpid()
            for job in self._jobs.copy().values():
                if self._pool and job not in (self._held or ()):
                    self._pool.submit(_run, job)


class _ForkGate:
    """A barrier that makes a fork wait for running jobs, whose locks a child would otherwise inherit."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._reset)

    @contextmanager
    def running_job(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._forking)
            self._running.add(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                self._running.discard(threading.get_ident())
                self._changed.notify_all()

    def _reset(self) -> None:
        self._changed, self._running, self._forking = threading.Condition(), set[int](), set[int]()

    def _close(self) -> None:
        with self._changed:
            self._forking.add(threading.get_ident())  # a job may fork too, and is not waited for
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._running <= self._forking)

    def _open(self) -> None:
        with self._changed:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()


_GATE = _ForkGate()


def _run(job: Job[T]) -> None:
    give_way()
    with _GATE.running_job():
        work, job.work = job.work, None  # a finished job must not keep what its work refers to
        if work and job.set_running_or_notify_cancel():
            try:
                job.set_result(work())
            except BaseException as error:
                job.set_exception(error)
                if not isinstance(error, Exception):
                    raise
