import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import headwater as hw


@pytest.mark.parametrize(
    ("yaw", "forward"), [(0, (0, 0, -1)), (90, (-1, 0, 0)), (-135, (0.5**0.5, 0, 0.5**0.5))]
)
def test_yaw_is_a_turn_of_the_quaternion(yaw, forward):
    transform = hw.Transform(yaw=yaw)
    np.testing.assert_allclose(Rotation.from_quat(transform.rotation).apply((0, 0, -1)), forward, atol=1e-12)
    assert hw.Transform(rotation=transform.rotation * 3).yaw == pytest.approx(yaw)


def test_a_position_is_a_checked_float64_copy():
    given = np.array([1.0, 2.0, 3.0])
    transform = hw.Transform(given)
    transform.position += 1
    assert (given.tolist(), transform.position.tolist()) == ([1, 2, 3], [2, 3, 4])
    assert hw.Transform((1, 2, 3)).position.dtype == np.float64
    with pytest.raises(hw.HeadwaterError, match="NaN"):
        transform.position = (0, np.nan, 0)
