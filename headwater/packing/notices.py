"""Gather the licence notices of all that a bundle holds."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_NOTICE = re.compile(
    r"(LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|AUTHORS|THIRD.?PARTY)(?!.*\.pyc?$)", re.IGNORECASE
)
_INDEX = "README.txt"


def write_notices(sources: Iterable[Path], folder: Path) -> list[str]:
    """Write the notices for these bundled files, with an index. Return what has none."""
    left = {os.path.realpath(each) for each in sources}
    notices: dict[str, dict[str, bytes]] = {f"Python-{sys.version.split()[0]}": _python_notices()}
    for distribution in metadata.distributions():
        own = {os.path.realpath(str(each.locate())) for each in distribution.files or ()}
        if own & left or distribution.name.lower() == "pyinstaller":  # whose bootloader is the program
            notices[f"{distribution.name}-{distribution.version}"] = _distribution_notices(distribution)
            left -= own
    stdlib = os.path.realpath(sysconfig.get_path("stdlib"))
    for library in sorted(map(Path, left)):
        is_python = library.is_relative_to(stdlib) or re.match(r"(lib)?python\d", library.name, re.IGNORECASE)
        if re.search(r"\.(so|dll|dylib)\b", library.name, re.IGNORECASE) and not is_python:
            notices[library.name] = _library_notices(library)
    for owner, texts in notices.items():
        for name, text in texts.items():
            (path := folder / owner / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
    lines = [f"{owner}: {', '.join(texts) or 'no notice was found'}" for owner, texts in notices.items()]
    heading = "This game includes the software below. The notices of each are in the folder of its name.\n"
    (folder / _INDEX).write_text("\n".join([heading, *sorted(lines, key=str.lower), ""]), encoding="utf-8")
    return [owner for owner, texts in notices.items() if not texts and not owner.startswith("headwater-")]


def _distribution_notices(distribution: metadata.Distribution) -> dict[str, bytes]:
    paths = [
        each for each in distribution.files or () if _is_notice(each.parts) and os.path.isfile(each.locate())
    ]
    texts = {
        "-".join(each.parts[1:] or each.parts).removeprefix("licenses-"): each.read_binary() for each in paths
    }
    stated = [
        f"{key}: {value}\n"
        for key in ("Name", "Author", "Author-email", "License", "License-Expression", "Classifier")
        for value in distribution.metadata.get_all(key) or ()
        if key != "Classifier" or value.startswith("License")
    ]
    has_licence = any("License" in line for line in stated)
    return texts or ({"METADATA.txt": "".join(stated).encode()} if has_licence else {})


def _is_notice(parts: tuple[str, ...]) -> bool:
    return bool(_NOTICE.match(parts[-1])) or (parts[0].endswith(".dist-info") and "licenses" in parts)


def _python_notices() -> dict[str, bytes]:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return {path.name: path.read_bytes() for folder in folders for path in folder.glob("LICENSE*.txt")}


def _library_notices(library: Path) -> dict[str, bytes]:
    """Return the notices of a library that came from the system, or with a conda environment's Python."""
    folders: list[Path] = []
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if any(Path(file).name == library.name for file in package.get("files", ())):
            folders.append(Path(package.get("extracted_package_dir", ""), "info/licenses"))
    for query, root in (
        (("dpkg-query", "-S", f"*/{library.name}"), "doc"),
        (
            ("rpm", "-qf", "--qf", "%{NAME}", str(library)),
            "licenses",
        ),
    ):
        if shutil.which(query[0]) and (found := subprocess.run(query, capture_output=True, text=True).stdout):
            folders.append(Path("/usr/share", root, found.partition(":")[0]))
    paths = [path for folder in folders for path in folder.glob("*") if path.is_file()]
    return {
        path.name: path.read_bytes() for path in paths if _NOTICE.match(path.name) or "doc" not in path.parts
    }
