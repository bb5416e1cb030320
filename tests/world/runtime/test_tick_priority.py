"""Workers pause for a tick, but never for so long that it could wait for them for ever."""

import threading

from headwater.world.runtime import tick_priority
from headwater.world.runtime.workers import Workers


def start_job(workers):
    """Returns the event that lets the job reach `give_way`, and the one that it sets afterwards."""
    began, go, passed = (threading.Event() for _ in range(3))
    workers.submit(lambda: (began.set(), go.wait(), tick_priority.give_way(), passed.set()))
    assert began.wait(60)
    return go, passed


def test_a_running_job_pauses_until_the_tick_ends(monkeypatch):
    monkeypatch.setattr(tick_priority, "_LONGEST_PAUSE", 600)
    go, passed = start_job(workers := Workers(1))
    with workers.deferring_jobs():
        tick_priority.give_way()  # the tick's own thread never pauses
        go.set()
        assert not passed.wait(0.2)
    assert passed.wait(60)
    workers.close()


def test_a_tick_may_wait_for_a_paused_job():
    go, passed = start_job(workers := Workers(1))
    with workers.deferring_jobs():
        go.set()
        assert passed.wait(60)
    workers.close()


def test_ticks_with_no_gap_between_them_do_not_starve_a_job(monkeypatch):
    monkeypatch.setattr(tick_priority, "_LONGEST_PAUSE", 600)
    go, passed = start_job(workers := Workers(1))
    with workers.deferring_jobs():
        pass
    with workers.deferring_jobs():
        go.set()
        assert passed.wait(60)
    workers.close()
