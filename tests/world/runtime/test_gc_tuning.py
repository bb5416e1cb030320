import gc

from headwater.world.runtime.gc_tuning import gc_young_only


def test_uses_that_overlap_leave_the_collector_as_it_was():
    before, opening, compiling = gc.get_threshold(), gc_young_only(), gc_young_only()
    opening.__enter__()
    compiling.__enter__()
    opening.__exit__(None, None, None)
    assert gc.get_threshold()[1] > before[1]
    compiling.__exit__(None, None, None)
    assert gc.get_threshold() == before
