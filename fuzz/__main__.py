"""`python3 dev.py fuzz READER [SECONDS]`, with atheris, under a memory cap.

The readers are snapshot, province, recipe, raw, grid, survey, svg, geojson, osm, model and scene.
A case that fails is written to `tests/fuzzed`, where the tests read it.
"""

import contextlib
import inspect
import json
import os
import random
import re
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_MB = 2000
os.environ["NUMBA_BOUNDSCHECK"] = "1"  # so that a kernel's stray index is an error, and not luck

import atheris  # noqa: E402
import msgpack  # noqa: E402

from fuzz import readers, seeds  # noqa: E402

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


def mutate(data, most, seed):
    chance, numbers = random.Random(seed), [*re.finditer(rb"-?\b[0-9][0-9.e]*", data[:50_000])]
    if name in ("snapshot", "province"):
        document = msgpack.unpackb(data, strict_map_key=False)
        return msgpack.packb(readers.mutate_document(document, chance, atheris.Mutate))
    if name in ("geojson", "model") and chance.random() < 0.7:
        with contextlib.suppress(ValueError, IndexError):  # it is not JSON, or is empty
            document = readers.mutate_document(json.loads(data), chance, atheris.Mutate)
            return json.dumps(document, default=str).encode()
    if name not in ("raw", "survey") and numbers and chance.random() < 0.5:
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
    for number, case in enumerate(getattr(seeds, name)()):
        (corpus / str(number)).write_bytes(case)
        attempt(case)  # compiles, which is neither a hang nor a leak
    instrument()
    limits = (
        f"-rss_limit_mb={MOST_MB}",
        f"-malloc_limit_mb={MOST_MB}",
        "-timeout=60",
        "-report_slow_units=60",
        "-max_len=10000000",
    )
    flags = (
        f"-max_total_time={seconds}",
        f"-artifact_prefix={ROOT}/tests/fuzzed/{name}-",
        "-print_final_stats=1",
    )
    atheris.Setup([sys.argv[0], str(corpus), *limits, *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()
