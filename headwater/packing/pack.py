"""Pack a game: find its files, freeze Headwater and its libraries, and put the two together."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from headwater.errors import HeadwaterError
from headwater.packing import launcher, llvm_archive
from headwater.packing.game_files import PACKED_MARK, GameFiles, find_game_files
from headwater.world.runtime.files import writing

_GENERIC = "game", "main", "app", "run", "play", "__main__"
_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .'&+-]{0,62}\w)?", re.IGNORECASE)
_MAIN = """\
import multiprocessing, pathlib, sys
from headwater.packing.launcher import launch

if not sys.argv:  # never: these are here for PyInstaller to find
    import headwater
{imports}
multiprocessing.freeze_support()
launch(pathlib.Path(sys._MEIPASS))
"""


class Packed(NamedTuple):
    program: Path
    name: str  # of the player's data folder
    game: GameFiles
    unnoticed: list[str]  # what is bundled, but has no licence notice on this machine
    missing: list[str]  # the modules that the game imports, but are not installed


def pack_game(
    script: Path,
    output: Path,
    name: str | None = None,
    exclude: Sequence[str] = (),
    keep: Sequence[str] = (),
    modules: Sequence[str] = (),
) -> Packed:
    """Make a folder in `output`, in the place of any that an earlier call made."""
    if not os.path.isfile(script) or script.suffix.lower() not in (".py", ".pyw"):
        raise HeadwaterError(f"{script} is not a Python script: give the file that starts the game")
    script = script.absolute()
    program = script.stem if name is None else name
    if name is None:
        name = script.parent.resolve().name if script.stem.lower() in _GENERIC else script.stem
    for each in (program, name):
        if not _NAME.fullmatch(each):
            raise HeadwaterError(f"{each!r} cannot name a folder on every system: choose another with --name")
    target = output / program
    if os.path.lexists(target) and not _is_only_a_packed_game(target):
        raise HeadwaterError(
            f"{target} exists, and has files that were not packed: move it, or use another -o"
        )
    for module in modules:
        if not re.fullmatch(r"\w+(\.\w+)*", module) or not importlib.util.find_spec(module.partition(".")[0]):
            raise HeadwaterError(f"--module {module!r} is not installed")
    game = find_game_files(script, output, exclude, keep)
    if not importlib.util.find_spec("PyInstaller"):
        raise HeadwaterError("packing needs the pack extra: pip install 'headwater[pack]'")
    with writing(target):
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".headwater-", dir=output) as temporary:
            work = Path(temporary).absolute()
            bundle = _frozen(work, program, game, modules)
            _add_game(bundle / "_internal", script, name, game.files)
            (work / "licenses").rename(bundle / "licenses")
            if os.path.lexists(target):
                target.rename(work / "earlier")
            bundle.rename(target)
            unnoticed = json.loads((work / "unnoticed.json").read_bytes())
    missing = [each for each in sorted(_top_levels(game.imports)) if not importlib.util.find_spec(each)]
    return Packed(target / (program + ".exe" * (sys.platform == "win32")), name, game, unnoticed, missing)


def _top_levels(imports: list[str]) -> set[str]:
    return {statement.split()[1].partition(".")[0] for statement in imports} - {"__main__"}


def _is_only_a_packed_game(folder: Path) -> bool:
    own = {"_internal", "licenses", folder.name, f"{folder.name}.exe"}
    return os.path.isfile(folder / PACKED_MARK) and own.issuperset(each.name for each in folder.iterdir())


def _frozen(work: Path, program: str, game: GameFiles, modules: Sequence[str]) -> Path:
    from headwater.packing.contents import portable_kernels
    from headwater.packing.libraries import readers_of, unneeded_modules

    portable_kernels()  # here, where its progress shows
    readers = readers_of({file.suffix.lower() for file in game.files})
    imports = [*game.imports, *(f"import {module}" for module in (*modules, *readers))]
    order = {
        "program": program,
        "excludes": unneeded_modules(_top_levels(imports)),
        "whole": [*modules, *readers],
    }
    (work / "order.json").write_text(json.dumps(order), encoding="utf-8")
    main = _MAIN.format(imports="".join(f"    {statement}\n" for statement in imports))
    (work / "main.py").write_text(main, encoding="utf-8")
    spec = "import pathlib, headwater.packing.freezing as f; f.freeze(pathlib.Path(SPECPATH))"
    (work / "game.spec").write_text(spec, encoding="utf-8")
    command = [sys.executable, "-m", "PyInstaller", "--distpath", ".", "--log-level", "WARN", "game.spec"]
    result = subprocess.run(command, cwd=work, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise HeadwaterError(f"PyInstaller failed:\n{result.stderr.decode(errors='replace')[-3000:]}")
    for record in work.glob("bundle/_internal/*.dist-info/direct_url.json"):  # it has a path of this machine
        record.unlink()
    _strip_libraries(work / "bundle")
    llvm_archive.compress(work / "bundle/_internal")
    return work / "bundle"


def _strip_libraries(folder: Path) -> None:
    """Remove debugging symbols, on Linux. `strip` can damage the libraries that wheels carry in `.libs`."""
    if sys.platform == "linux" and shutil.which("strip"):
        for path in folder.rglob("*.so*"):
            if path.is_file() and not path.is_symlink() and path.parent.suffix != ".libs":
                subprocess.run(["strip", "--strip-unneeded", str(path)], capture_output=True, check=False)


def _add_game(bundle: Path, script: Path, name: str, files: list[PurePath]) -> None:
    digests = {}
    for file in files:
        (copy := bundle / launcher.FILES / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(script.parent / file, copy)
        digests[file.as_posix()] = launcher.digest_of(copy)
    description = {"name": name, "script": script.name, "files": digests}
    (bundle / launcher.DESCRIPTION).write_text(json.dumps(description, indent=1), encoding="utf-8")
