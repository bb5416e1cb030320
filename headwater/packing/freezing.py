"""The PyInstaller build of a game. It runs in PyInstaller's process, from a spec file of one line."""

import json
import re
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, is_package

from headwater.packing.notices import write_notices

# A graphics driver needs the player's own, which may be newer.
_OF_THE_SYSTEM = re.compile(r"lib(stdc\+\+|gcc_s|mvec|X\w+|xcb[\w-]*|E?GL\w*|fontconfig|freetype|openal)\.so")


def freeze(work: Path) -> None:
    """Build what `work` describes, and leave the notices in it."""
    order = json.loads((work / "order.json").read_bytes())
    hidden = [name for module in order["whole"] for name in collect_submodules(module, _is_no_test)]
    datas = [each for module in filter(is_package, order["whole"]) for each in collect_data_files(module)]
    found = Analysis([str(work / "main.py")], datas=datas, hiddenimports=hidden, excludes=order["excludes"])
    binaries = [entry for entry in found.binaries if not _OF_THE_SYSTEM.match(entry[0])]
    sources = [Path(source) for _, source, _ in (*found.pure, *binaries) if source]
    unnoticed = write_notices(sources, work / "licenses")
    (work / "unnoticed.json").write_text(json.dumps(unnoticed), encoding="utf-8")
    name, has_console = order["program"], sys.platform != "win32"
    program = EXE(PYZ(found.pure), found.scripts, exclude_binaries=True, name=name, console=has_console)
    COLLECT(program, binaries, found.datas, name="bundle")


def _is_no_test(module: str) -> bool:
    return "tests" not in module.split(".")
