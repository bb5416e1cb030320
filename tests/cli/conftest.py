import os
import subprocess
import sys

import pytest


@pytest.fixture
def headwater(tmp_path):
    def run(*arguments, first="pass"):
        command = [
            sys.executable,
            "-c",
            f"{first}; from headwater.cli import main; main()",
            *map(str, arguments),
        ]
        environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run
