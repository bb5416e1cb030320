"""Read what artists have done in an export's folder, to keep it in place and to report what has gone."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.world.export.godot.play import GENERATED, LEVEL
from headwater.world.runtime.input_files import read_text

_HEADING = re.compile(r"^\[(node|ext_resource) (.*)\]$", re.MULTILINE)
_ATTRIBUTE = re.compile(r'(\w+)=(?:ExtResource\( ?)?"((?:[^"\\]|\\.)*)"')
_ORIGIN = re.compile(r"^metadata/origin = Vector3\(([-+.e\d]+), (0), ([-+.e\d]+)\)", re.MULTILINE)
_HIDDEN = re.compile(r"^hidden_props = PackedInt64Array\((.*?)\)", re.MULTILINE | re.DOTALL)


def origin_in(folder: Path) -> Float64Array | None:
    """Return the origin of the export that a folder holds, which its artist's transforms are relative to."""
    is_finished = all((folder / name).is_file() for name in (GENERATED, LEVEL))
    found = is_finished and _ORIGIN.search(read_text(folder / GENERATED, 2**30))
    return np.array(found.groups(), float) if found else None


def orphans_in(folder: Path, paths: Collection[str], prop_ids: Any) -> Iterator[str]:
    """Describe each, in the folder's scenes that inherit the generated one. `paths` are that one's nodes."""
    for file in sorted(folder.glob("*.tscn")):
        text = "" if file.name == GENERATED else read_text(file, 2**30)
        headings = [(kind, _attributes(rest)) for kind, rest in _HEADING.findall(text)]
        bases = {each.get("id") for _, each in headings if Path(each.get("path", "")).name == GENERATED}
        root, *nodes = [each for kind, each in headings if kind == "node"] or [{}]
        if not bases or root.get("instance") not in bases:
            continue
        own, gone = set[str](), set[str]()
        for node in nodes:
            parent = node.get("parent", ".")
            path = f"{parent}/{node.get('name')}".removeprefix("./")
            is_added, above = (
                "type" in node or "instance" in node,
                {path, *map(Path.as_posix, Path(path).parents)},
            )
            if (needed := parent if is_added else path) not in paths and not above & (own | gone):
                gone.add(needed)
                yield f"{file.name}: {needed}"
            own |= {path} if is_added else set()
        hidden = [int(each) for found in _HIDDEN.findall(text) for each in re.findall(r"-?\d{1,19}", found)]
        yield from (f"{file.name}: the hidden prop {each}" for each in hidden if not np.any(prop_ids == each))


def _attributes(heading: str) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(heading.replace("\\'", "'"))
    return {key: json.loads(f'"{value}"', strict=False) for key, value in pairs}
