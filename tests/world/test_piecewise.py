"""Interpolation that does not depend on the CPU."""

import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import headwater as hw

NUMBERS = st.integers(-(10**9), 10**9).map(lambda n: n / 977) | st.sampled_from([0.0, 1.0, -3.5])


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="np.interp may fuse here")
@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1), st.lists(NUMBERS))
def test_it_has_the_bits_that_saved_worlds_got_from_numpy(pairs, places):
    knots, values = np.array(sorted(pairs, key=lambda pair: pair[0])).T
    x = np.concatenate([places, knots, (knots[1:] + knots[:-1]) / 2])
    assert hw.geometry.piecewise_linear(x, knots, values).tobytes() == np.interp(x, knots, values).tobytes()


def test_the_product_is_rounded_before_the_sum():
    step = 2.0**-30  # a fused multiply and add would give -2**-60
    assert hw.geometry.piecewise_linear(1 - step, [0, 2], [-1, 1 + 2 * step]) == 0
