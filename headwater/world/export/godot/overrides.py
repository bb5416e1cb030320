"""Read what artists have done round an export, to keep it in place and to report what has gone."""

import contextlib
import json
import os
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.export.godot.play import GENERATED, LEVEL, PROJECT
from headwater.world.runtime.input_files import read_text

_HEADING = re.compile(r"^\[(node|ext_resource) (.*)\][ \t]*$", re.MULTILINE)
_ATTRIBUTE = re.compile(r'(\w+)=(?:ExtResource\( ?)?"((?:[^"\\]|\\.)*)"')
_NUMBER = r"(-?\d{1,20}(?:\.\d*)?(?:e[-+]?\d\d?)?)"
_ORIGIN = re.compile(rf"^metadata/origin = Vector3\({_NUMBER}, (0), {_NUMBER}\)", re.MULTILINE)
_HIDDEN = re.compile(r"^hidden_props = PackedInt64Array\((.*?)\)", re.MULTILINE | re.DOTALL)
_MOST_LISTED = 30


class Generated(NamedTuple):
    """What a scene holds that came from an export."""

    paths: Collection[str]  # of its nodes, from its root, which is "."
    prop_ids: set[int] | None  # None if they are in other scenes


def origin_in(folder: Path) -> Float64Array | None:
    """Return the origin of the export that a folder holds, which its artist's transforms are relative to."""
    is_finished = all((folder / name).is_file() for name in (GENERATED, LEVEL))
    found = is_finished and _ORIGIN.search(read_text(folder / GENERATED, 2**30))
    return np.array(found.groups(), float) if found else None


def report_orphans(folder: Path, generated: Mapping[str, Callable[[], Generated]]) -> None:
    """Warn of changes to nodes and props that have gone, in any scene of the folder's project."""
    folder = folder.resolve()
    project = next((each for each in (folder, *folder.parents) if os.path.isfile(each / PROJECT)), folder)
    reader = _SceneReader(project, {folder / name: each for name, each in generated.items()})
    for file in sorted(project.rglob("*.tscn")):
        if not (file.parent == folder and file.name in generated):
            reader.read(file)
    if orphans := reader.orphans:
        listed = "\n  ".join(orphans[:_MOST_LISTED] + ["and more"] * (len(orphans) > _MOST_LISTED))
        message = f"these have gone, and saving their scene in Godot discards a node's changes:\n  {listed}"
        warnings.warn(message, HeadwaterWarning, stacklevel=5)


class _SceneReader:
    def __init__(self, project: Path, generated: Mapping[Path, Callable[[], Generated]]) -> None:
        self._project, self._generated, self._read = project, generated, dict[Path, Generated | None]()
        self.orphans = list[str]()

    def read(self, file: Path) -> Generated | None:
        """Return a scene's nodes, if it inherits or instances a generated one, and note its orphans."""
        if file not in self._read:
            self._read[file] = None
            if file in self._generated:
                self._read[file] = self._generated[file]()
            elif file.suffix == ".tscn" and file.is_relative_to(self._project):
                with contextlib.suppress(HeadwaterError, ValueError):  # Godot reports a broken scene
                    self._read[file] = self._parsed(file, read_text(file, 2**30))
        return self._read[file]

    def _parsed(self, file: Path, text: str) -> Generated | None:
        headings = [(kind, _attributes(rest)) for kind, rest in _HEADING.findall(text)]
        sources = {each.get("id"): each.get("path", "") for kind, each in headings if kind != "node"}
        known, inner, unchecked, gone = set[str](), dict[str, Generated](), set[str](), list[str]()
        for node in (each for kind, each in headings if kind == "node"):
            path = (
                PurePosixPath(node["parent"], node.get("name", "")) if "parent" in node else PurePosixPath()
            )
            above, is_added = set(map(str, path.parents)), "type" in node or "instance" in node
            needed = str(path.parent if is_added else path)
            if needed not in known and above & inner.keys() and not above & unchecked:
                gone.append(needed)
                unchecked.add(needed)
            known |= {str(path)} if is_added else set()
            if source := sources.get(node.get("instance", "")):
                base = self._project if source.startswith("res://") else file.parent
                if found := self.read(Path(os.path.normpath(base / source.removeprefix("res://")))):
                    inner[str(path)] = found
                    known |= {str(path / each) for each in found.paths}
                else:
                    unchecked.add(str(path))
        if not inner:
            return None
        sets = [each.prop_ids for each in inner.values()]
        ids = None if None in sets else set[int]().union(*filter(None, sets))
        hidden = [int(each) for found in _HIDDEN.findall(text) for each in re.findall(r"\d{1,19}", found)]
        gone += [f"the hidden prop {each}" for each in hidden if ids is not None and each not in ids]
        self.orphans += [f"{file.relative_to(self._project).as_posix()}: {each}" for each in gone]
        return Generated(known, ids)


def _attributes(heading: str) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(heading.replace("\\'", "'"))
    return {key: json.loads(f'"{value}"', strict=False) for key, value in pairs}
