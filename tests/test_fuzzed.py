"""What the fuzzer has found. Each case once crashed, hung or gave nonsense."""

from pathlib import Path

import pytest

from fuzz import readers

MESSAGES = {
    "raw-huge-floats-beside-gaps": "which is no height",
    "recipe-lake-with-a-stray-point": "the Lake spans 1,000 km: is the point [1000000.0, 13.0] a slip?",
    "recipe-road-with-a-stray-point": "the Road spans 1,000 km: is the point [1000000.0, 220.0] a slip?",
}


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("fuzzed/*")), ids=lambda path: path.name)
def test_it_is_refused_with_its_cause(path, tmp_path):
    assert MESSAGES[path.name] in readers.read(path.name.partition("-")[0], path.read_bytes(), tmp_path)
