import threading
from unittest.mock import Mock

import pytest

from headwater.world import heap

MB = 2**20


@pytest.fixture
def process(monkeypatch):
    """Its size in the tidier's eyes, which falls to 100 MB at each tidying."""
    state = {"size": 100 * MB, "tidied": 0}
    monkeypatch.setattr(heap, "_REST", 0)
    monkeypatch.setattr(heap, "_resident", lambda: state["size"])
    monkeypatch.setattr(heap, "_trim", lambda _: state.update(size=100 * MB, tidied=state["tidied"] + 1))
    return state


def on_a_worker(job):
    thread = threading.Thread(target=job)
    thread.start()
    thread.join()


def test_the_heap_is_tidied_once_the_process_has_grown(process):
    tidy = heap.Tidier()
    on_a_worker(tidy)
    for size, times in (110, 0), (130, 1), (110, 1), (130, 2):
        process["size"] = size * MB
        on_a_worker(tidy)
        assert process["tidied"] == 1 + times


def test_the_tick_leaves_tidying_to_a_worker_unless_none_comes(process):
    tidy = heap.Tidier()
    on_a_worker(tidy)
    for size, times in (200, 0), (230, 1):
        process["size"] = size * MB
        tidy()
        assert process["tidied"] == 1 + times


@pytest.mark.parametrize(
    ("name", "calls"), [("OTHER", 2), ("MALLOC_TRIM_THRESHOLD_", 0), ("GLIBC_TUNABLES", 0)]
)
def test_malloc_is_tuned_only_if_the_user_has_not_tuned_it(process, monkeypatch, name, calls):
    monkeypatch.setattr(heap, "_libc", libc := Mock())
    monkeypatch.setattr(heap.os, "environ", {name: "glibc.malloc.mmap_threshold=65536"})
    heap.keep_large_blocks_apart()
    assert libc.mallopt.call_count == calls
