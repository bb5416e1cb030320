"""What `hw.run` does to the process while it runs."""

import platform
import subprocess
import sys

import pytest

HOLES = """
import threading, time
from headwater.render.process_tuning import _resident_bytes, heap_trimmed

blocks = [bytearray(b"x") * 50_000 for _ in range(4000)]
del blocks[::2]
before = _resident_bytes()
with heap_trimmed():
    for _ in range(600):
        if _resident_bytes() < before - 50e6:
            print("trimmed")
            break
        time.sleep(0.05)
print(threading.active_count())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is trimmed")
def test_holes_in_the_heap_are_given_back_and_no_thread_is_left():
    assert subprocess.check_output([sys.executable, "-c", HOLES], text=True).split() == ["trimmed", "1"]
