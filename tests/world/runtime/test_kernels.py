import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import headwater

CODE = """
import headwater as hw, headwater.world.fields.grids as grids
from headwater.cli.progress import compile_progress
with compile_progress():
    print(hw.__file__, grids.sample_points(grids.Samples(1.0, 0.0, 0.0, 0.0, 3, 4, 1, 1), 0).tolist())
"""


def test_compiling_shows_progress_and_is_cached_until_an_imported_file_changes(tmp_path):
    package = shutil.copytree(Path(headwater.__file__).parent, tmp_path / "headwater")

    def compiles():
        environment = os.environ | {"HEADWATER_CACHE": str(tmp_path / "cache")}
        result = subprocess.run(
            [sys.executable, "-c", CODE], cwd=tmp_path, env=environment, capture_output=True
        )
        assert str(tmp_path).encode() in result.stdout
        assert b"[[3.0], [4.0]]" in result.stdout
        return b"Compiling" in result.stderr

    assert [compiles(), compiles()] == [True, False]
    with (package / "world/fields/simplex.py").open("a") as file:
        file.write("# changed\n")
    assert compiles()
    assert not list(package.rglob("*.nbi"))


@pytest.mark.parametrize(
    "statement",
    [
        "import headwater.world.callee as other",
        "from headwater.world.callee import A",
        "from headwater.world import callee",
        "from headwater.world import (\n    fields,\n    callee as other,\n)",
        "if True:\n    from headwater.world import callee",
    ],
)
def test_the_cache_follows_a_module_however_it_is_imported(tmp_path, statement):
    package = shutil.copytree(Path(headwater.__file__).parent, tmp_path / "headwater")
    (package / "caller.py").write_text(statement + "\n")
    code = "import headwater.world.runtime.compile_cache as c; print(c._folder_name('headwater.caller'))"
    environment = os.environ | {"HEADWATER_CACHE": str(tmp_path / "cache")}

    def folder(source):
        (package / "world/callee.py").write_text(source)
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)

    assert folder("A = 1") == folder("A = 1") != folder("A = 2")


def test_a_users_own_numba_code_can_share_routines_with_kernels_that_were_just_compiled(tmp_path):
    code = """
import numba, numpy as np
from headwater.world.runtime.kernels import allocating, kernel

@allocating
def long_sum(unused, values, count):
    return np.sort(values)[:count].sum() + np.median(values) + np.cumsum(values)[-1]

ours = kernel(lambda values: long_sum(0.0, values, 2) + long_sum(1.0, values + 1, 2))
theirs = numba.njit(lambda values: long_sum(0.0, values, 2) + long_sum(1.0, values + 1, 2))
print(ours(np.arange(5.0)), theirs(np.arange(5.0)))
"""
    environment = os.environ | {"HEADWATER_CACHE": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"34.0"] * 2


def test_no_references_are_counted_in_a_loop_that_passes_arrays_to_a_routine(tmp_path):
    code = """
import numpy as np, re
from headwater.world.runtime.kernels import inline, kernel

first = inline(lambda arrays, n: arrays[n])

@kernel
def total(arrays):
    found = 0.0
    for n in range(len(arrays[0])):
        if arrays[0][n] > 0:
            found += first(arrays[1], n)
    return found

total((np.ones(3), np.ones(3)))
body = total.inspect_llvm(total.signatures[0]).split("define")[1]
print("fadd" in body, len(re.findall("call.*NRT_incref", body)))
"""
    environment = os.environ | {"HEADWATER_CACHE": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"True", b"0"]


def begin(cache, folder=None):
    environment = os.environ | {"HEADWATER_CACHE": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", CODE], cwd=folder, env=environment, **pipes)


def compiled(process):
    out, errors = process.communicate()
    assert b"[[3.0], [4.0]]" in out, errors
    return b"Compiling" in errors


@pytest.mark.full
def test_first_runs_at_once_leave_a_cache_that_works(tmp_path):
    assert any([compiled(each) for each in [begin(tmp_path) for _ in range(3)]])  # noqa: C419 (wait for all)
    assert not compiled(begin(tmp_path))
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1


def test_a_damaged_cache_is_compiled_again(tmp_path):
    assert compiled(begin(tmp_path))
    (path,) = tmp_path.rglob("*.bin")
    data = path.read_bytes()
    for damaged in (b"", data[:999], data[:3000] + bytes(500) + data[3500:]):
        path.write_bytes(damaged)
        assert compiled(begin(tmp_path))
    assert not compiled(begin(tmp_path))


def test_the_cache_can_be_deleted_while_a_program_runs(tmp_path):
    code = """
import os, shutil, numba
from headwater.world.fields.grids import Samples, sample_points
samples = Samples(1.0, 0.0, 0.0, 0.0, 3, 4, 1, 1)
sample_points(samples, 0)
shutil.rmtree(os.environ["HEADWATER_CACHE"])
print(numba.njit(lambda samples, spare: sample_points(samples, spare).sum())(samples, 0))
"""
    assert compiled(begin(tmp_path / "cache"))
    environment = os.environ | {"HEADWATER_CACHE": str(tmp_path / "cache")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"7.0"]


def test_it_runs_with_nowhere_to_write_and_writes_nothing_beside_its_source(tmp_path, monkeypatch):
    package = shutil.copytree(Path(headwater.__file__).parent, tmp_path / "headwater")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "file").touch()  # unlike a mode, this stops root too
    before = set(package.rglob("*"))
    assert compiled(begin(tmp_path / "file/cache", tmp_path))
    assert set(package.rglob("*")) == before


@pytest.mark.parametrize(
    "change",
    [
        "import numba.core.compiler as c; del c.CompileResult._reduce",
        "import numba; numba.version_info = numba.version_info._replace(short=(0, 99)); "
        "import numba.core.compiler as c; del c.CompileResult._rebuild",
    ],
    ids=["no way to store", "a later version with no way to load"],
)
@pytest.mark.few("no way to store")
def test_it_runs_on_a_numba_whose_internals_differ(tmp_path, change):
    for _ in range(2 if "_rebuild" in change else 1):
        environment = os.environ | {"HEADWATER_CACHE": str(tmp_path)}
        result = subprocess.run([sys.executable, "-c", change + CODE], env=environment, capture_output=True)
        assert b"[[3.0], [4.0]]" in result.stdout, result.stderr
