#!/usr/bin/env python3
"""Run Headwater from a checkout. The first use makes `.venv` and installs into it.

python3 dev.py test [--full] [pytest arguments]
python3 dev.py lowest [...]  the tests, with the oldest release of each library that is allowed
python3 dev.py signatures [...]  the tests, listing the types that they call each kernel with
python3 dev.py lint          ruff, mypy and import-linter
python3 dev.py bench [NAME]  the benchmarks
python3 dev.py soak          play for an hour, and check that nothing grows
python3 dev.py fuzz READER   fuzz the reader of one kind of file
python3 dev.py pictures      redraw the pictures in docs/
python3 dev.py interop [HOST [PRESET ...]]  open exports in godot, and in blender, which it installs
python3 dev.py walk          this and anything else goes to the `headwater` command
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / ("python.exe" if os.name == "nt" else "python"))
EXTRAS = dict.fromkeys(("test", "signatures", "lint"), "[dev]")
EXTRAS |= {"bench": "[bench]", "soak": "[bench]", "fuzz": "[fuzz]"}


def install(extra: str) -> None:
    """Install the project and an extra, unless this pyproject.toml has been installed already."""
    stamp = VENV / f"installed{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing headwater{extra} into .venv ...", file=sys.stderr, flush=True)
    try:
        if not any(SCRIPTS.glob("pip*")):
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-e", f".{extra}"], cwd=ROOT, check=True)
    except subprocess.CalledProcessError:
        hint = " Debian and Ubuntu need the python3-venv package." if sys.platform == "linux" else ""
        sys.exit(f"The install failed; see above.{hint}")
    for covered in {stamp, VENV / "installed"}:
        covered.write_text(wanted)


def install_validator() -> None:
    """Khronos's glTF validator, for the tests. They skip it where there is no npm."""
    if (npm := shutil.which("npm")) and not (VENV / "node_modules/gltf-validator").exists():
        subprocess.call([npm, "install", "--silent", "--no-save", "--prefix", str(VENV), "gltf-validator"])


def install_blender() -> str:
    """Apart from the rest, since it pins NumPy. Returns its Python."""
    home = VENV / "blender"
    python = str(home / Path(PYTHON).relative_to(VENV))
    if not (home / "installed").exists():
        venv.create(home, with_pip=True)
        if subprocess.call([python, "-m", "pip", "install", "-q", "bpy"]):
            sys.exit("bpy did not install. Each release of it needs one particular version of Python.")
        (home / "installed").touch()
    return python


def install_lowest() -> str:
    """Make an environment with each dependency at its lower bound, and return its Python."""
    import tomllib  # not at the top, where an older Python would fail before `main` can say why

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    bounded = (
        re.match(r"(.+?)>=([\d.]+)", each)
        for each in (*project["dependencies"], *extras["gis"], *extras["cluster"])
    )
    pins = [f"{found[1]}=={found[2]}" for found in bounded if found]
    home = VENV / "lowest"
    python = str(home / Path(PYTHON).relative_to(VENV))
    if not Path(python).exists():
        venv.create(home, with_pip=True)
    if subprocess.call([python, "-m", "pip", "install", "-q", "-e", ".[dev]", *pins], cwd=ROOT):
        sys.exit("The lowest bounds did not install. They need the oldest Python that Headwater supports.")
    return python


def interop(hosts: tuple[str, ...], presets: tuple[str, ...]) -> int:
    failures = 0
    for host in hosts:
        if host not in ("godot", "blender"):
            sys.exit(f"The hosts are godot and blender, not {host}.")
        python = [install_blender()] if host == "blender" else []
        failures |= subprocess.call([PYTHON, "-m", f"interop.{host}", *python, *presets], cwd=ROOT)
    return failures


def main(command: str = "--help", *rest: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit("Headwater needs Python 3.11 or later.")
    install(EXTRAS.get(command, ""))
    if command in ("test", "lowest"):
        install_validator()
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the command too, which tidies up
    if command == "interop":
        return interop(rest[:1] or ("godot", "blender"), rest[1:])
    pytest = ["-m", "pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", *rest]
    if command == "lowest":
        return subprocess.call([install_lowest(), *pytest], cwd=ROOT)
    tasks = {
        "test": [[PYTHON, "-m", "headwater", "compile"], [PYTHON, *pytest]],
        "signatures": [[PYTHON, "-m", "tests.signatures", *pytest]],
        "bench": [[PYTHON, "-m", "benchmarks", *rest]],
        "soak": [[PYTHON, "-m", "benchmarks.soak", *rest]],
        "fuzz": [[PYTHON, "-m", "fuzz", *rest]],
        "pictures": [[PYTHON, "docs/pictures.py", *rest]],
        "lint": [
            [PYTHON, "-m", "ruff", "check", "."],
            [PYTHON, "-m", "ruff", "format", "--check", "."],
            [PYTHON, "-m", "mypy"],
            [str(SCRIPTS / "lint-imports")],
        ],
    }
    if command in tasks:
        return int(any([subprocess.call(line, cwd=ROOT) for line in tasks[command]]))  # noqa: C419 (run all)
    if command in ("--help", "-h"):
        print(__doc__, flush=True)
    return subprocess.call([str(SCRIPTS / "headwater"), command, *rest])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
