"""What the fuzzer has found. Each case once crashed, hung or gave nonsense."""

from pathlib import Path

import pytest

from fuzz import readers, seeds

MESSAGES = {
    "grid-npy-with-an-open-bracket": "is not a NumPy array",
    "svg-rect-of-endless-height": "far too large",
    "scene-origin-that-is-no-number": None,
    "raw-huge-floats-beside-gaps": "which is no height",
    "recipe-lake-with-a-stray-point": "the Lake spans 1,000 km: is the point [1000000.0, 13.0] a slip?",
    "recipe-road-with-a-stray-point": "the Road spans 1,000 km: is the point [1000000.0, 220.0] a slip?",
}


@pytest.mark.parametrize("name", ["province", "grid", "survey", "svg", "geojson", "osm", "model", "scene"])
def test_fuzzing_starts_from_cases_that_are_accepted(name, tmp_path):
    assert {readers.read(name, case, tmp_path) for case in getattr(seeds, name)()} == {None}


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("fuzzed/*")), ids=lambda path: path.name)
def test_it_is_read_or_refused_with_its_cause(path, tmp_path):
    message = readers.read(path.name.partition("-")[0], path.read_bytes(), tmp_path)
    assert MESSAGES[path.name] in message if MESSAGES[path.name] else message is None
