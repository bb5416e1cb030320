import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from headwater.world.runtime import signatures
from tests.signatures import is_valid

CODE = """
import numpy as np
from numba.core import event
from headwater.world.runtime.precompiler import precompiling
from headwater.world.terrain.erosion.filters import transposed

with precompiling(), event.install_recorder("numba:compile") as compiled:
    print(transposed(np.array([[1.0, 2.0]])).tolist(), bool(compiled.buffer))
"""


def test_every_listed_signature_fits_its_kernel_and_survives_being_written():
    for signature in signatures.listed():
        assert is_valid(signature), f"run `python3 dev.py signatures`, since this has changed: {signature}"
        assert signatures.signature_of(signature.kernel().py_func, signature.types()) == signature


@pytest.mark.parametrize("can_write", [True, False])
def test_helpers_do_the_compiling_unless_they_cannot_hand_it_over(tmp_path, can_write):
    (tmp_path / "file").touch()
    environment = os.environ | {"HEADWATER_CACHE": str(tmp_path / ("cache" if can_write else "file/cache"))}
    printed = subprocess.check_output([sys.executable, "-c", CODE], env=environment, text=True)
    assert printed == f"[[1.0], [2.0]] {not can_write}\n"


def test_a_signature_stands_only_for_arguments_that_give_the_same_result():
    def of(*values):
        return signatures.signature_of(of, map(numba.typeof, values))

    array, fixed = np.zeros(3), np.broadcast_to(np.zeros(3), 3)
    assert signatures.joined(of(array, (1, 2.5)), of(fixed, (1.5, 2))) == of(fixed, (1.0, 2.0))
    for other in np.zeros(3, np.float32), np.zeros((3, 1)), np.zeros(6)[::2], (array,), None:
        assert signatures.joined(of(array), of(other)) is None
    assert signatures.joined(of(1.0), of(np.float32(1))) is None
