"""Compile kernels on every core, in helper processes, before they are needed.

The helpers share only the cache with this process. It compiles for itself whatever they fail to.
"""

import contextlib
import json
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from headwater.errors import HeadwaterError
from headwater.world.runtime import compile_helper, progress
from headwater.world.runtime.compile_cache import is_compiled, user_cache
from headwater.world.runtime.signatures import Signature, listed

Has = Callable[[Signature], bool]
_MOST_HELPERS = 8  # each takes about 400 MB
_IDLE_SECONDS = 5.0  # after which a helper ends
_REPORT_EVERY = 0.1  # seconds


class Precompiler:
    """A queue of kernels to compile. The `likely` lists join it, in turn, when any kernel proves missing.

    The helpers get the variables of `environment`, and `has` says whether a kernel is compiled already.
    """

    def __init__(
        self,
        likely: Iterable[Sequence[Signature]] = (),
        environment: Mapping[str, str] | None = None,
        has: Has = is_compiled,
    ) -> None:
        self._likely, self._environment, self._has = list(likely), environment or {}, has
        self._queues: list[deque[Signature]] = [deque()]  # the first is for what a thread is waiting for
        self._unfinished: set[Signature] = set()
        self._finished = 0
        self._helpers: dict[int, subprocess.Popen[bytes]] = {}
        self._changed, self._stopped, self.pid = threading.Condition(), False, os.getpid()

    def add(self, signatures: Iterable[Signature]) -> None:
        """Compile these too, after all that is queued."""
        missing = [each for each in signatures if not self._has(each)]
        with self._changed:
            self._queues.append(deque(each for each in missing if each not in self._unfinished))
            self._unfinished.update(missing)
            self._start_helpers()

    def require(self, signatures: Collection[Signature]) -> None:
        """Compile these next, and wait for them."""
        if not (missing := [each for each in signatures if not self._has(each)]):
            return
        with self._changed:
            likely, self._likely = self._likely, []
            for group in (*likely, missing):
                self.add(group)
            for queue in self._queues[1:]:
                for each in [each for each in queue if each in missing]:
                    queue.remove(each)
                    self._queues[0].append(each)
        while self._wait(missing):
            progress.report(progress.COMPILING, self._finished / (self._finished + len(self._unfinished)))

    def close(self) -> None:
        with self._changed:
            self._stopped, helpers = True, list(self._helpers.values())
            self._changed.notify_all()
        for helper in helpers:
            helper.kill()
            helper.wait()

    def _wait(self, signatures: Iterable[Signature]) -> bool:
        """Wait for a moment, and return whether to go on waiting."""
        with self._changed:
            return not self._changed.wait_for(
                lambda: self._stopped or self._unfinished.isdisjoint(signatures), _REPORT_EVERY
            )

    def _start_helpers(self) -> None:
        self._changed.notify_all()
        for index in range(min(os.cpu_count() or 1, _MOST_HELPERS, len(self._unfinished))):
            if index not in self._helpers and not self._stopped:
                try:
                    self._helpers[index] = helper = compile_helper.start(self._environment)
                except OSError:
                    self._stopped = True
                    return
                threading.Thread(target=self._feed, args=(index, helper), daemon=True).start()

    def _feed(self, index: int, helper: "subprocess.Popen[bytes]") -> None:
        assert helper.stdin
        assert helper.stdout
        with contextlib.suppress(OSError), helper:
            while signature := self._next(index):
                answer = b""
                try:
                    helper.stdin.write(json.dumps(signature).encode() + b"\n")
                    answer = helper.stdout.read(1)
                finally:
                    with self._changed:
                        self._stopped |= not answer
                        self._finished += 1
                        self._unfinished.discard(signature)
                        self._changed.notify_all()

    def _next(self, index: int) -> Signature | None:
        """Return a helper's next kernel, or None if it should end.

        Half of them work from the back of a queue. Neighbours call the same routines, and a helper compiles
        each routine only once.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or any(self._queues), _IDLE_SECONDS)
            if queue := None if self._stopped else next(filter(None, self._queues), None):
                return queue.pop() if index % 2 else queue.popleft()
            del self._helpers[index]
            return None


def compile_all(environment: Mapping[str, str] | None = None, has: Has = is_compiled) -> None:
    """Compile every listed kernel that is missing, or raise an error."""
    with contextlib.closing(Precompiler((), environment, has)) as precompiler:
        precompiler.require(listed())
    if missing := [f"{each.module}.{each.name}" for each in listed() if not has(each)]:
        raise HeadwaterError(
            f"{len(missing)} kernels, such as {missing[0]}, could not be compiled into {user_cache()}. "
            "If that cannot be written, set HEADWATER_CACHE to another folder."
        )


_active: list[Precompiler] = []


@contextlib.contextmanager
def precompiling(*likely: Sequence[Signature]) -> Iterator[Precompiler]:
    """Have helpers compile the listed kernels that this process misses. The outermost context's are used."""
    if _active and _active[0].pid == os.getpid():
        yield _active[0]
        return
    with contextlib.closing(Precompiler(likely)) as precompiler:
        _active[:] = [precompiler]
        try:
            yield precompiler
        finally:
            _active.clear()


def require(signatures: Collection[Signature]) -> None:
    """Within `precompiling`, wait until these are compiled."""
    for precompiler in _active.copy():
        if precompiler.pid == os.getpid():  # a forked child has none of its threads
            precompiler.require(signatures)
