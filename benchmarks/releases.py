"""The last release, which some benchmarks run beside this checkout."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAST_RELEASE = "ed544ad"


@contextlib.contextmanager
def last_release():
    """A folder that has its package."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", LAST_RELEASE, "headwater"], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        yield folder
