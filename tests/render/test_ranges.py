from hypothesis import given
from hypothesis import strategies as st

from headwater.render.ranges import RangeAllocator


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 30)), max_size=60))
def test_ranges_never_overlap_and_all_come_back(steps):
    ranges, held = RangeAllocator(), []
    for taking, number in steps:
        if taking or not held:
            held.append(ranges.take(number))
            assert len(held[-1]) == number
        else:
            ranges.free_rows(held.pop(number % len(held)))
        rows = [row for each in held for row in each]
        assert len(set(rows)) == len(rows)
    for each in held:
        ranges.free_rows(each)
    assert ranges.take(ranges.end + 1).start == 0
