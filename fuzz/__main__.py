"""`python3 dev.py fuzz snapshot|recipe|raw [SECONDS]`, with atheris, under a memory cap.

A case that fails is written to `tests/fuzzed`, where the tests read it.
"""

import inspect
import os
import random
import re
import sys
import tempfile
import zlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_MB = 2000
os.environ["NUMBA_BOUNDSCHECK"] = "1"  # so that a kernel's stray index is an error, and not luck

import atheris  # noqa: E402

from fuzz import readers  # noqa: E402

NUMBERS = (
    b"0",
    b"-1",
    b"1e-9",
    b"0.001",
    b"3",
    b"49999",
    b"1e6",
    b"999999999",
    b"1e308",
    b"nan",
    b"-inf",
    b"[]",
)


def instrument():
    """Plain functions alone. A kernel is not one, and must not be touched, since numba reads its bytecode."""
    for title, module in list(sys.modules.items()):
        own = (
            [each for each in vars(module).values() if getattr(each, "__module__", None) == title]
            if title.startswith("headwater.world")
            else []
        )
        for each in own + [member for cls in own if inspect.isclass(cls) for member in vars(cls).values()]:
            if inspect.isfunction(each) and each.__code__.co_filename == module.__file__:
                atheris.instrument_func(each)


def first_cases(name):
    if name == "snapshot":
        small = ("blank", "island", "valley", "arches")
        return [
            zlib.decompress((ROOT / f"tests/world/snapshots/format-2/{each}.hws").read_bytes()[64:])
            for each in small
        ]
    if name == "raw":
        return [bytes([choice, 4, 4, *range(size)]) for choice in range(0, 128, 5) for size in (16, 32, 64)]
    manual = b"".join(page.read_bytes() for page in ROOT.glob("docs/*.md"))
    presets = [path.read_bytes() for path in ROOT.glob("headwater/plugins/presets/*.toml")]
    return [*re.findall(rb"```toml\n(.*?)```", manual, re.DOTALL), *presets]


def mutate(data, most, seed):
    if name == "snapshot":
        return readers.mutate_document(data, seed, atheris.Mutate)
    chance, numbers = random.Random(seed), [*re.finditer(rb"-?\b[0-9][0-9.e]*", data)]
    if name == "recipe" and numbers and chance.random() < 0.5:
        start, end = chance.choice(numbers).span()
        return data[:start] + chance.choice(NUMBERS) + data[end:]
    return atheris.Mutate(data, most)


def attempt(data):
    message = readers.read(name, data, Path(folder))
    assert "index is out of bounds" not in (message or ""), message  # as numba words it


name, seconds = [*sys.argv[1:], "600"][:2] if sys.argv[1:] else (None, None)
if name not in readers.READERS:
    sys.exit(__doc__)
with tempfile.TemporaryDirectory() as folder:
    (corpus := Path(folder, "corpus")).mkdir()
    for number, case in enumerate(first_cases(name)):
        (corpus / str(number)).write_bytes(case)
        attempt(case)  # compiles, which is neither a hang nor a leak
    instrument()
    limits = (
        f"-rss_limit_mb={MOST_MB}",
        f"-malloc_limit_mb={MOST_MB}",
        "-timeout=60",
        "-report_slow_units=60",
        "-max_len=1000000",
    )
    flags = (
        f"-max_total_time={seconds}",
        f"-artifact_prefix={ROOT}/tests/fuzzed/{name}-",
        "-print_final_stats=1",
    )
    atheris.Setup([sys.argv[0], str(corpus), *limits, *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()
